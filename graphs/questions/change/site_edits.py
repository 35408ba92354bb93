"""A copy of a site's graph with some edits. They are made to its hyperlinks, which are then ranked as a crawl's are.

So an edit may name any URL that counts as a page, and acts on nofollow and outside links too.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import link_keys
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.assembly import assembled
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.questions.change.applied_fixes import AppliedFixes
from crawlrank.graphs.questions.change.edits import Edits
from crawlrank.graphs.questions.patterns import matching_pages
from crawlrank.graphs.site.hyperlinks import POSITION_BITS, SITEWIDE, Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import EXISTS, HAS_LINKS, LINKED, OUTSIDE, RESPELLED, UrlFacts
from crawlrank.graphs.web.crawl import NOWHERE, follow_chains
from crawlrank.graphs.web.positions import CONTENT, POSITIONS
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
    _nodes(solution, site, edits.redirects.sources)  # each must be known
    holders = _redirect(facts, redirected, destinations, edits)[new_numbers]
    holders[is_removed] = DROPPED

    weights = edits.add_links.weights
    is_weighted = site.hyperlinks[0].weights is not None or bool((weights != 1).any())
    marks = np.full(len(sources), CONTENT if site.is_crawl else 0, np.uint8)
    added = Hyperlinks(sources, targets, marks, weights if is_weighted else None)
    removal = _Removal(solution, site, edits)

    def remaining(rows: Hyperlinks) -> Hyperlinks:
        rows, goes = removal.edited(rows)
        rows = rows.at(~goes & (holders[rows.sources] != DROPPED) & ~is_removed[rows.targets]).with_weights(is_weighted)
        rows = rows._replace(sources=holders[rows.sources], targets=new_numbers[rows.targets])
        return Hyperlinks(**site.allocator.kept(rows._asdict()))

    batches = [*Threads(site.threads)(remaining, list(site.slices())), added]
    removal.check()
    if removal.fixes is not None:
        is_unlinked = np.isin(site.nodes, site.nodes[removal.fixes.unlinked])
        facts.unmark(EXISTS | LINKED, new_numbers[is_unlinked])
    for rows in batches if removal.fixes is not None else [added]:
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


def _redirect(facts: UrlFacts, urls: Array, destinations: Array, edits: Edits) -> Array:
    """Enter the redirects. Return, by URL, the URL that holds its links from now on, or `DROPPED`.

    A page that is redirected to a URL that the crawl does not know as a page has moved there, with its links.
    If several move to one URL, the first does. Any other page loses its links, since it is no longer served.
    """
    holders = np.arange(len(facts.flags), dtype=np.uint32)
    is_redirected = np.zeros(len(holders), bool)
    is_redirected[urls] = True
    # A redirect that is reversed, or that leads to a URL which redirects back, replaces the old one.
    facts.redirects[
        destinations[is_redirected[follow_chains(facts.redirects)[0][destinations]] & ~is_redirected[destinations]]
    ] = NOWHERE
    facts.redirects[urls] = destinations
    if (facts.redirects[urls] != destinations).any():
        label = edits.redirects.sources[(facts.redirects[urls] != destinations).argmax()]
        raise InputError(f"{shown(label)} is given two redirects")
    landings, is_on_loop = follow_chains(facts.redirects)
    if is_on_loop[urls].any():
        raise InputError(f"the redirect of {shown(edits.redirects.sources[is_on_loop[urls].argmax()])} makes a loop")
    ends = landings[urls]
    is_new = ~facts.has(HAS_LINKS, ends) & facts.has(HAS_LINKS, urls) & (facts.statuses[ends] // 100 != 2)
    new_ends, first = np.unique(ends[is_new & ~facts.has(OUTSIDE, ends)], return_index=True)
    moving = urls[is_new & ~facts.has(OUTSIDE, ends)][first]
    holders[urls] = DROPPED
    holders[moving] = new_ends
    for column in facts.flags, facts.canonicals, facts.statuses, facts.title_rows:
        column[new_ends] = column[moving]
    facts.unmark(RESPELLED | HAS_LINKS, urls)
    facts.canonicals[urls] = NOWHERE
    facts.statuses[urls] = 301
    return holders


class _Removal:
    """Tells which hyperlinks go or are fixed, a slice at a time and on any thread."""

    def __init__(self, solution: Solution, site: Site, edits: Edits) -> None:
        self._site = site
        self._edits = edits
        sources = _nodes(solution, site, edits.remove_links.sources)
        targets = _nodes(solution, site, edits.remove_links.targets)
        self._keys = [link_keys(sources, targets)]
        self._patterns = [
            (_matching_urls(solution, site, a), _matching_urls(solution, site, b)) for a, b in edits.link_patterns
        ]
        if site.settings.undirected:
            self._keys.append(link_keys(targets, sources))
        self._was_found = np.zeros(len(sources) + len(self._patterns), bool)
        self.fixes = AppliedFixes(solution, site, edits.fixes) if edits.fixes else None
        self.counts: list[Counter[str]] = []

    def edited(self, rows: Hyperlinks) -> tuple[Hyperlinks, Array]:
        """The rows as the fixes leave them, and a mask of those that go."""
        is_in_place = self._is_in_place(rows)
        goes = np.zeros(len(rows.sources), bool)
        if len(self._keys[0]):
            row_keys = link_keys(self._site.nodes[rows.sources], self._site.nodes[rows.targets])
            goes = np.isin(row_keys, self._keys) & is_in_place
            self._was_found[np.flatnonzero(np.isin(self._keys, row_keys[goes]).any(axis=0))] = True
        for place, (is_source, is_target) in enumerate(self._patterns, len(self._keys[0])):
            is_match = is_source[rows.sources] & is_target[rows.targets] & is_in_place
            if self._site.settings.undirected:
                is_match |= is_source[rows.targets] & is_target[rows.sources] & is_in_place
            if is_match.any():
                self._was_found[place] = True
            goes |= is_match
        self.counts.append(Counter(removed=int(np.count_nonzero(goes))))
        if self.fixes is None:
            return rows, goes
        rows, is_cut, is_fixed = self.fixes.applied(rows)
        self.counts.append(Counter(fixed=int(np.count_nonzero(is_fixed & ~goes))))
        return rows, goes | is_cut

    def _is_in_place(self, rows: Hyperlinks) -> Array:
        positions = self._edits.positions
        if not positions:
            return np.ones(len(rows.marks), bool)
        codes = [POSITIONS.index(name) for name in positions if name in POSITIONS]
        return np.isin(rows.marks & POSITION_BITS, codes) | (rows.is_marked(SITEWIDE) & ("sitewide" in positions))

    def check(self) -> None:
        """Each link that was to be removed must have been there."""
        edits = self._edits
        if not self._was_found.all():
            pairs = [*zip(edits.remove_links.sources, edits.remove_links.targets, strict=True), *edits.link_patterns]
            source, target = pairs[self._was_found.argmin()]
            link = f"{' or '.join(edits.positions)} link" if edits.positions else "link"
            ends = "" if (source, target) == ("*", "*") else f" from {shown(source)} to {shown(target)}"
            raise InputError(f"there is no {link}{ends}")


def _as_crawled(site: Site, names: pa.Array) -> pa.Array:
    """Names that the site knows, as it spells them; and the others as they were given."""
    if not site.is_crawl:
        return names
    spelled = names.to_pylist()
    unknown = np.flatnonzero(site.urls.find(names) < 0).tolist()
    for row, standard in zip(unknown, normalized(texts([spelled[row] for row in unknown])).to_pylist(), strict=True):
        spelled[row] = standard
    return texts(spelled)


def _nodes(solution: Solution, site: Site, labels: Sequence[Any]) -> Array:
    label_index = solution.graph.label_index
    urls = site.find(label_index.names_of(labels))
    nodes = site.nodes[urls]
    unknown = np.flatnonzero((urls < 0) | (nodes == DROPPED))
    label_index.pages([labels[row] for row in unknown[:1]])  # raises the usual error for a name that is no page
    return nodes


def _matching_urls(solution: Solution, site: Site, pattern: Any) -> Array:
    """A mask of the URLs that match, and of all that count as the same page as one that does."""
    url_index = solution.graph.label_index.of_urls(site)
    return np.isin(site.nodes, site.nodes[matching_pages(url_index, [pattern])])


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
