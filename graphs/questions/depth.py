"""Click depth from start pages, and orphans: pages that no other page links to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.structure.adjacency import Adjacency

UNREACHED = np.iinfo(np.int32).max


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
        Pages that no other page links to, except start pages: `node`, `rank` and `in_graph`. The last is False
        for a page that was listed in `nodes` but is not in the graph.

    Examples
    --------
    >>> depths = crawlrank.pagerank({"source": ["a", "x"], "target": ["b", "b"]}).depth("a")
    >>> depths.summary["deepest"], depths.orphans["node"].tolist()
    (1, ['x'])
    """

    def __init__(self, solution: Solution, start: Sequence[Any], nodes: Sequence[Any]) -> None:
        if not start:
            raise InputError("click depth needs at least one start page")
        graph = solution.graph
        self._label_index = graph.label_index
        self._scores = solution.scores
        starts = np.unique(graph.label_index.pages(start))
        run = Threads(graph.threads)
        inward = Adjacency.inward(graph.blocks, graph.allocator.array, run)
        self._depth, self._via = _search(*inward.reversed(graph.outflow.degree, graph.allocator.array, run), starts)
        self._orphans = np.flatnonzero(_unlinked(*inward) & (self._depth != 0))
        absent_rows = np.flatnonzero(graph.label_index.find(nodes) < 0)
        self._absent = sorted({str(nodes[row]) for row in absent_rows.tolist()})
        reached = self._depth != UNREACHED
        self.summary = {
            "reached": int(reached.sum()),
            "unreached": int((~reached).sum()),
            "deepest": int(self._depth[reached].max()),
            "unreached_rank": float(self._scores[~reached].sum()),
            "orphans": len(self._orphans) + len(self._absent),
        }

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, nearest first, each with the page before it on a shortest path"""
        pages = np.lexsort((-self._scores, self._depth))[:limit]
        return {
            "node": PageColumn(self._label_index, pages),
            "depth": to_arrow(self._depth[pages], self._depth[pages] != UNREACHED),
            "rank": self._scores[pages],
            "via": PageColumn(self._label_index, self._via[pages]),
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
        pages = self._orphans[largest(self._scores[self._orphans], limit)]
        absent = self._absent if limit is None else self._absent[: limit - len(pages)]
        in_graph = np.arange(len(pages) + len(absent)) < len(pages)
        named = PageColumn(self._label_index, pages)
        return {
            "node": [*pc.cast(named.arrow(), TEXT).to_pylist(), *absent] if absent else named,
            "rank": to_arrow(np.append(self._scores[pages], np.zeros(len(absent))), in_graph),
            "in_graph": in_graph,
        }

    def sentences(self) -> list[str]:
        facts = self.summary
        lines = [
            f"{counted(facts['reached'], 'page')} can be reached, in at most {counted(facts['deepest'], 'click')}. "
            f"{facts['unreached']:,} cannot, with {percent(facts['unreached_rank'])} of the rank. "
            f"Orphans: {facts['orphans']:,}.",
        ]
        if self._absent:
            lines.append(
                f"Listed pages that are not in the graph: {len(self._absent):,}. "
                "Nothing links to them, or only nofollow links do, or they redirect."
            )
        return lines


@kernel
def _search(offsets: Array, targets: Array, starts: Array) -> tuple[Array, Array]:
    """A breadth-first search. Return each page's depth, and the page from which it was reached, or -1."""
    pages = len(offsets) - 1
    depth = np.full(pages, UNREACHED, np.int32)
    via = np.full(pages, -1, np.int32)
    queue = np.empty(pages, np.uint32)
    for place, page in enumerate(starts):
        depth[page] = 0
        queue[place] = page
    count = len(starts)
    done = 0
    while done < count:
        page = queue[done]
        done += 1
        for link in range(offsets[page], offsets[page + 1]):
            other = targets[link]
            if depth[other] == UNREACHED:
                depth[other] = depth[page] + 1
                via[other] = page
                queue[count] = other
                count += 1
    return depth, via


@kernel
def _unlinked(offsets: Array, sources: Array) -> Array:
    """Whether each page has no in-link but from itself. Its sources are sorted, so the first and last tell."""
    unlinked = np.empty(len(offsets) - 1, np.bool_)
    for page in range(len(unlinked)):
        own = sources[offsets[page] : offsets[page + 1]]
        unlinked[page] = len(own) == 0 or own[0] == own[-1] == page
    return unlinked
