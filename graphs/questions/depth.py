"""Click depth from start pages, and orphans: pages that no other page links to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.page_details import depth_column
from crawlrank.graphs.model.plain_site import site_of
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, percent, table
from crawlrank.graphs.questions.orphans import Orphans, linking_pages
from crawlrank.graphs.structure.distances import UNREACHED, Distances
from crawlrank.graphs.structure.distances_by_blocks import distances_by_blocks


class Depths(Answer):
    """The fewest clicks from the start pages to each page, and the orphans, as `depth` returns them.

    Attributes
    ----------
    summary : dict
        The numbers of pages `reached` and `unreached`, the `deepest` depth, the `unreached_rank`, and the number
        of `orphans`.
    pages : DataFrame
        Nearest first: `node`, `depth`, `rank`, and `via`, the page before it on a shortest path. A page that no
        clicks lead to has no depth.
    levels : DataFrame
        For each `depth`, its number of `pages` and their `rank`.
    orphans : DataFrame
        Pages that no other page links to, except start pages: `node`, `rank`, `in_graph` and the `reason`.
        `in_graph` is False for a name that was listed in `nodes`, and counts as no page.

    Examples
    --------
    >>> depths = crawlrank.pagerank({"source": ["a", "x"], "target": ["b", "b"]}).depth("a")
    >>> depths.summary["deepest"], depths.orphans["node"].tolist()
    (1, ['x'])
    """

    def __init__(self, solution: Solution, start: Sequence[Any], nodes: Sequence[Any]) -> None:
        graph = solution.graph
        self._label_index = self._via_index = graph.label_index
        self._scores = solution.scores
        self._is_start_given = bool(start)
        self._start = list(start or [_home_page(graph)])
        self._listed = nodes
        starts = graph.label_index.pages(self._start)
        settings = graph.label_index.settings
        if graph.site is None or settings.reverse or settings.undirected:
            self._depth, self._via = _page_distances(graph, starts)
        else:
            self._depth, self._via = graph.site.distances(graph.site.find(graph.label_index.names_of(self._start)))
            self._via_index = graph.label_index.of_urls(graph.site)
        absent_rows = np.flatnonzero(graph.label_index.find(nodes) < 0)
        absent = texts(sorted({str(nodes[row]) for row in absent_rows.tolist()}))
        self._orphans = Orphans(solution, np.setdiff1d(np.flatnonzero(linking_pages(graph) == 0), starts), absent)
        reached = self._depth != UNREACHED
        self.summary = {
            "reached": int(reached.sum()),
            "unreached": int((~reached).sum()),
            "deepest": int(self._depth[reached].max()),
            "unreached_rank": float(self._scores[~reached].sum()),
            "orphans": self._orphans.total,
        }

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, nearest first, each with the page before it on a shortest path"""
        pages = np.lexsort((-self._scores, self._depth))[:limit]
        return {
            "node": PageColumn(self._label_index, pages),
            "depth": depth_column(self._depth[pages]),
            "rank": self._scores[pages],
            "via": PageColumn(self._via_index, self._via[pages]),
        }

    @table
    def levels(self, limit: int | None) -> Columns:
        """Pages and rank at each depth"""
        reached = self._depth != UNREACHED
        pages = np.bincount(self._depth[reached])[:limit]
        ranks = np.bincount(self._depth[reached], self._scores[reached])[:limit]
        return {"depth": np.arange(len(pages)), "pages": pages, "rank": ranks}

    @table
    def orphans(self, limit: int | None) -> Columns:
        """Orphans, which no other page links to"""
        return self._orphans.columns(limit)

    def sentences(self) -> list[str]:
        facts = self.summary
        lines = [] if self._is_start_given else [f"Clicks are counted from {self._start[0]}."]
        lines += self._label_index.counted_as([*self._start, *self._listed])
        lines.append(
            f"{counted(facts['reached'], 'page')} can be reached, in at most {counted(facts['deepest'], 'click')}. "
            f"{facts['unreached']:,} cannot, with {percent(facts['unreached_rank'])} of the rank. "
            f"Orphans: {facts['orphans']:,}."
        )
        if absent := len(self._orphans.absent):
            lines.append(f"Listed pages that are not in the graph: {absent:,}.")
        return lines


def _home_page(graph: BlockGraph) -> int | str:
    site = site_of(graph)
    if site.start is None or graph.label_index.objects is not None:
        raise InputError("click depth needs at least one start page. Name one after the run, as in: depth RUN PAGE")
    return site.urls.name(site.start)


def _page_distances(graph: BlockGraph, starts: Array) -> Distances:
    run = Threads(graph.threads)
    return distances_by_blocks(graph.blocks, graph.outflow.degree, starts, graph.allocator.array, run)
