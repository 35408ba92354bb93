"""Orphans: pages that no other page links to, each with the reason."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Columns, PageColumn, largest, rows_at
from crawlrank.graphs.site.hyperlinks import NOFOLLOW
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import FETCHED, OUTSIDE

REASONS = (
    "no links",
    "only links from itself or its duplicates",
    "only nofollow links",
    "only links that weigh 0",
    "not in the crawl",
    "outside the site",
)
_NO_LINKS, _OWN_LINKS, _NOFOLLOW, _WEIGHTLESS, _ABSENT, _OUTSIDE = range(len(REASONS))


class Orphans(NamedTuple):
    solution: Solution
    pages: Array
    absent: pa.Array  # names that were expected, and count as no page

    @property
    def total(self) -> int:
        return len(self.pages) + len(self.absent)

    @property
    def by_rank(self) -> Array:
        return self.pages[largest(self.solution.scores[self.pages], None)]

    def columns(self, limit: int | None) -> Columns:
        """Pages by falling rank, and then the absent names in their given order."""
        return self.columns_at(np.arange(self.total)[:limit])

    def columns_at(self, rows: Array) -> Columns:
        """Some of those rows, in any order."""
        in_order = np.sort(rows)
        pages = self.by_rank[in_order[in_order < len(self.pages)]]
        absent = self.absent.take(to_arrow(in_order[len(pages) :] - len(self.pages)))
        return rows_at(self._columns(pages, absent), np.searchsorted(in_order, rows))

    def _columns(self, pages: Array, absent: pa.Array) -> Columns:
        graph = self.solution.graph
        scores = self.solution.scores
        in_graph = np.arange(len(pages) + len(absent)) < len(pages)
        named = PageColumn(graph.label_index, pages)
        return {
            "node": pa.concat_arrays([pc.cast(named.arrow(), TEXT), absent]) if len(absent) else named,
            "rank": to_arrow(np.append(scores[pages], np.zeros(len(absent))), in_graph),
            "in_graph": in_graph,
            "reason": texts(REASONS).take(to_arrow(_reasons(graph, pages, absent))),
        }


def linking_pages(graph: BlockGraph) -> Array:
    """By page, the number of other pages that link to it."""
    counts = np.empty(len(graph), np.int32)
    for block in graph.blocks:
        _count_sources(block.offsets, block.sources, block.first, counts[block.pages])
    return counts


def _reasons(graph: BlockGraph, pages: Array, absent: pa.Array) -> Array:
    site = graph.site
    of_absent = np.full(len(absent), _ABSENT)
    if site is None:
        return np.append(np.where(graph.structure.in_degree[pages] > 0, _OWN_LINKS, _NO_LINKS), of_absent)
    urls = site.find(graph.label_index.names_of(absent.to_pylist()))
    is_known = urls >= 0
    of_absent[is_known & site.facts.has(FETCHED, urls)] = _NO_LINKS
    is_linked = is_known & (site.nodes[urls] != DROPPED)
    nodes = np.append(pages, site.nodes[urls[is_linked]])
    by_node = _by_hyperlinks(site, nodes)
    of_absent[is_linked] = by_node[nodes[len(pages) :]]
    of_absent[is_known & site.facts.has(OUTSIDE, urls)] = _OUTSIDE
    return np.append(by_node[pages], of_absent)


def _by_hyperlinks(site: Site, nodes: Array) -> Array:
    """By node, the reason for these nodes. Each hyperlink to one has not counted; the most telling reason is last."""
    reasons = np.full(len(site.table.node_urls), _NO_LINKS, np.uint8)
    is_wanted = np.isin(site.nodes, nodes)
    for rows in site.slices() if len(nodes) else ():
        rows = rows.at(np.flatnonzero(is_wanted[rows.targets]))
        targets = site.nodes[rows.targets]
        by_row = np.where(rows.is_marked(NOFOLLOW) & (site.settings.nofollow != "keep"), _NOFOLLOW, _WEIGHTLESS)
        by_row[site.nodes[rows.sources] == targets] = _OWN_LINKS
        np.maximum.at(reasons, targets, by_row.astype(np.uint8))
    return reasons


@kernel
def _count_sources(offsets: Array, sources: Array, first: int, counts: Array) -> None:
    """A page's sources are sorted, so repeats are neighbours."""
    for row in range(len(counts)):
        count = 0
        last = -1
        for link in range(offsets[row], offsets[row + 1]):
            count += sources[link] != last and sources[link] != first + row
            last = sources[link]
        counts[row] = count
