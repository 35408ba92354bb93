"""Which of a site's hyperlinks a what-if removes or fixes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import link_keys
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.change.applied_fixes import AppliedFixes
from crawlrank.graphs.questions.change.edits import Edits
from crawlrank.graphs.questions.patterns import matching_pages
from crawlrank.graphs.site.hyperlinks import POSITION_BITS, SITEWIDE, Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.web.positions import POSITIONS


class Removal:
    """Tells which hyperlinks go or are fixed, a slice at a time and on any thread."""

    def __init__(self, solution: Solution, site: Site, edits: Edits) -> None:
        self._site = site
        self._edits = edits
        sources = nodes_named(solution, site, edits.remove_links.sources)
        targets = nodes_named(solution, site, edits.remove_links.targets)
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


def nodes_named(solution: Solution, site: Site, labels: Sequence[Any]) -> Array:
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
