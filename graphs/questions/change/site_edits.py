"""A copy of a site's graph with some edits. They are made to its hyperlinks, which are then ranked as a crawl's are.

So an edit may name any URL that counts as a page, and acts on nofollow and outside links too.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.assembly import assembled
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.questions.change.edits import Edits
from crawlrank.graphs.questions.change.site_redirects import add_redirects
from crawlrank.graphs.questions.change.site_removal import Removal, nodes_named
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import EXISTS, LINKED, OUTSIDE
from crawlrank.graphs.web.crawl import NOWHERE
from crawlrank.graphs.web.positions import CONTENT
from crawlrank.graphs.web.urls import normalized


def edited_site(solution: Solution, site: Site, edits: Edits) -> tuple[BlockGraph, Counter[str]]:
    """The copy, and the numbers of hyperlinks that were `removed` and `fixed`."""
    graph = solution.graph
    label_index = graph.label_index
    removed_pages = label_index.pages(edits.remove_pages)
    if len(np.unique(removed_pages)) == len(graph) and not edits.added_labels:
        raise InputError("that would remove every page")
    is_removed = np.isin(site.nodes, removed_pages)
    old_urls = pa.concat_arrays(list(site.urls.parts))
    labels = [*edits.added_labels, *edits.redirects.sources]
    parts = [old_urls, narrowed(_as_crawled(site, label_index.names_of(labels)))]
    urls, (new_numbers, label_urls) = number(parts, TEXT if old_urls.type == TEXT else common_type(parts))
    counts = [len(edits.add_links.sources)] * 2 + [len(edits.add_pages), len(edits.redirects.sources)]
    sources, targets, added_pages, destinations, redirected = np.split(label_urls, np.cumsum(counts))
    facts = site.facts.renumbered(new_numbers, len(urls))
    facts.unmark(EXISTS | LINKED, new_numbers[is_removed])
    nodes_named(solution, site, edits.redirects.sources)  # each must be known
    holders = add_redirects(facts, redirected, destinations, edits.redirects.sources)[new_numbers]
    holders[is_removed] = DROPPED

    weights = edits.add_links.weights
    is_weighted = site.hyperlinks[0].weights is not None or bool((weights != 1).any())
    marks = np.full(len(sources), CONTENT if site.is_crawl else 0, np.uint8)
    added = Hyperlinks(sources, targets, marks, weights if is_weighted else None)
    removal = Removal(solution, site, edits)

    def remaining(rows: Hyperlinks) -> Hyperlinks:
        rows, goes = removal.edited(rows)
        rows = rows.at(~goes & (holders[rows.sources] != DROPPED) & ~is_removed[rows.targets]).with_weights(is_weighted)
        rows = rows._replace(sources=holders[rows.sources], targets=new_numbers[rows.targets])
        return Hyperlinks(**site.allocator.kept(rows._asdict()))

    batches = [*Threads(site.threads)(remaining, list(site.slices())), added]
    removal.check()
    facts.add_links(added, site.settings)
    if removal.fixes is not None:
        facts.canonicals[new_numbers[removal.fixes.loses_canonical]] = NOWHERE
        # A page that a fix has unlinked stays only if some other link has it at an end.
        is_unlinked = np.isin(site.nodes, site.nodes[removal.fixes.unlinked])
        facts.unmark(EXISTS | LINKED, new_numbers[is_unlinked])
        for rows in batches:
            facts.add_links(rows, site.settings)
    facts.mark(EXISTS, added_pages)

    settings = site.settings
    if site.start is not None and (is_removed[site.start] or len(redirected)):
        settings = settings.model_copy(update={"start": None})
    changed = assembled(urls, facts, site.titles, batches, settings, site.is_crawl, graph.threads, graph.allocator)
    changed.crawl_settings = graph.crawl_settings
    changed.label_index = replace(changed.label_index, is_text=label_index.is_text)
    _refuse_outside(edits, facts.has(OUTSIDE, label_urls), changed)
    return changed, sum(removal.counts, Counter[str]())


def _as_crawled(site: Site, names: pa.Array) -> pa.Array:
    """Names that the site knows, as it spells them; and the others as they were given."""
    if not site.is_crawl:
        return names
    spelled = names.to_pylist()
    unknown = np.flatnonzero(site.urls.find(names) < 0).tolist()
    for row, standard in zip(unknown, normalized(texts([spelled[row] for row in unknown])).to_pylist(), strict=True):
        spelled[row] = standard
    return texts(spelled)


def _refuse_outside(edits: Edits, is_outside: Array, changed: BlockGraph) -> None:
    """An added link may lead out of the site, unless such links are dropped. No page or source can be added outside."""
    settings = changed.label_index.settings
    if settings.outside == "keep" and not settings.site:
        return
    count = len(edits.add_links.sources)
    is_outside = is_outside[: 2 * count + len(edits.add_pages)]
    if settings.outside != "drop":
        is_outside[count : 2 * count] = False
    if is_outside.any():
        raise InputError(f"{shown(edits.added_labels[is_outside.argmax()])} lies outside this graph's site")
