"""A copy of a site's graph with some edits. They are made to its hyperlinks, which are then ranked as a crawl's are.

So an edit may name any URL that counts as a page, and acts on nofollow and outside links too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Links, link_keys
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.assembly import assembled
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import EXISTS, LINKED, OUTSIDE
from crawlrank.graphs.web.positions import CONTENT
from crawlrank.graphs.web.urls import normalized


class Edits(NamedTuple):
    add_links: LinkLists
    remove_links: LinkLists
    add_pages: Sequence[Any]
    remove_pages: Sequence[Any]

    @property
    def added_labels(self) -> list[Any]:
        """The sources of the added links, their targets, and the added pages."""
        return [*self.add_links.sources, *self.add_links.targets, *self.add_pages]


def edited_site(graph: BlockGraph, site: Site, edits: Edits) -> BlockGraph:
    label_index = graph.label_index
    removed_pages = label_index.pages(edits.remove_pages)
    if len(np.unique(removed_pages)) == len(graph) and not edits.added_labels:
        raise InputError("that would remove every page")
    is_removed = np.isin(site.nodes, removed_pages)
    old_urls = pa.concat_arrays(list(site.urls.parts))
    parts = [old_urls, narrowed(_as_crawled(site, label_index.names_of(edits.added_labels)))]
    urls, (new_numbers, label_urls) = number(parts, TEXT if old_urls.type == TEXT else common_type(parts))
    facts = site.facts.renumbered(new_numbers, len(urls))
    facts.unmark(EXISTS | LINKED, new_numbers[is_removed])

    count = len(edits.add_links.sources)
    weights = edits.add_links.weights
    is_weighted = site.hyperlinks[0].weights is not None or bool((weights != 1).any())
    marks = np.full(count, CONTENT if site.is_crawl else 0, np.uint8)
    added = Hyperlinks(label_urls[:count], label_urls[count : 2 * count], marks, weights if is_weighted else None)
    facts.add_links(added, site.settings)
    facts.mark(EXISTS, label_urls[2 * count :])
    batches = _remaining(label_index, site, edits.remove_links, is_removed, new_numbers, is_weighted)

    settings = site.settings
    if site.start is not None and is_removed[site.start]:
        settings = settings.model_copy(update={"start": None})
    changed = assembled(
        urls, facts, site.titles, [*batches, added], settings, site.is_crawl, graph.threads, graph.allocator
    )
    changed.crawl_settings = graph.crawl_settings
    _refuse_outside(edits, facts.has(OUTSIDE, label_urls), changed)
    return changed


def _as_crawled(site: Site, names: pa.Array) -> pa.Array:
    """Names that the site knows, as it spells them; and the others as they were given."""
    if not site.is_crawl:
        return names
    is_known = (site.urls.find(names) >= 0).tolist()
    pairs = zip(is_known, names.to_pylist(), normalized(names).to_pylist(), strict=True)
    return texts([given if known else standard for known, given, standard in pairs])


def _remaining(
    label_index: LabelIndex, site: Site, links: LinkLists, is_removed: Array, new_numbers: Array, is_weighted: bool
) -> list[Hyperlinks]:
    """The hyperlinks that stay, between the new numbers of their URLs. `is_removed` is by old number."""
    sources = _nodes(label_index, site, links.sources)
    targets = _nodes(label_index, site, links.targets)
    keys = [link_keys(sources, targets)]
    if site.settings.undirected:
        keys.append(link_keys(targets, sources))
    was_found = np.zeros(len(sources), bool)

    def remaining(rows: Hyperlinks) -> Hyperlinks:
        stays = ~(is_removed[rows.sources] | is_removed[rows.targets])
        if len(sources):
            row_keys = link_keys(site.nodes[rows.sources], site.nodes[rows.targets])
            is_named = np.isin(row_keys, keys)
            was_found[np.isin(keys, row_keys[is_named]).any(axis=0)] = True
            stays &= ~is_named
        rows = rows.at(stays).with_weights(is_weighted)
        renumbered = Links(rows.sources, rows.targets).renumbered(new_numbers)
        rows = rows._replace(sources=renumbered.sources, targets=renumbered.targets)
        return Hyperlinks(**site.allocator.kept(rows._asdict()))

    batches = Threads(site.threads)(remaining, list(site.slices()))
    if not was_found.all():
        row = int(was_found.argmin())
        raise InputError(f"there is no link from {shown(links.sources[row])} to {shown(links.targets[row])}")
    return batches


def _nodes(label_index: LabelIndex, site: Site, labels: Sequence[Any]) -> Array:
    urls = site.find(label_index.names_of(labels))
    nodes = site.nodes[urls]
    unknown = np.flatnonzero((urls < 0) | (nodes == DROPPED))
    label_index.pages([labels[row] for row in unknown[:1]])  # raises the usual error for a name that is no page
    return nodes


def _refuse_outside(edits: Edits, is_outside: Array, changed: BlockGraph) -> None:
    """An added link may lead out of the site, unless such links are dropped. Nothing else can be added outside."""
    settings = changed.label_index.settings
    if settings.outside == "keep" and not settings.site:
        return
    count = len(edits.add_links.sources)
    if settings.outside != "drop":
        is_outside[count : 2 * count] = False
    if is_outside.any():
        raise InputError(f"{shown(edits.added_labels[is_outside.argmax()])} lies outside this graph's site")
