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
from crawlrank.graphs.questions.answer import Answer, Columns, Named, counted, largest, percent, table
from crawlrank.graphs.structure.adjacency import Adjacency

UNREACHED = np.iinfo(np.int32).max


class Depths(Answer):
    """A page that no clicks lead to has no depth. A start page is never an orphan."""

    def __init__(self, solution: Solution, start: Sequence[Any], nodes: Sequence[Any]) -> None:
        if not start:
            raise InputError("click depth needs at least one start page")
        graph = solution.graph
        self._label_index, self._scores, starts = (
            graph.label_index,
            solution.scores,
            np.unique(graph.label_index.pages(start)),
        )
        inward = Adjacency.inward(graph.blocks, graph.allocator.array, run := Threads(graph.threads))
        self._depth, self._via = _search(*inward.reversed(graph.outflow.degree, graph.allocator.array, run), starts)
        self._orphans = np.flatnonzero(_unlinked(*inward) & (self._depth != 0))
        self._absent = sorted({str(nodes[row]) for row in np.flatnonzero(graph.label_index.find(nodes) < 0).tolist()})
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
            "node": Named(self._label_index, pages),
            "depth": to_arrow(self._depth[pages], self._depth[pages] != UNREACHED),
            "rank": self._scores[pages],
            "via": Named(self._label_index, self._via[pages]),
        }

    @table
    def levels(self, limit: int | None) -> Columns:
        """Pages and rank at each depth"""
        reached = self._depth != UNREACHED
        pages, ranks = (np.bincount(self._depth[reached], by)[:limit] for by in (None, self._scores[reached]))
        return {"depth": np.arange(len(pages)), "pages": pages, "rank": ranks}

    @table
    def orphans(self, limit: int | None) -> Columns:
        """Orphans, which no other page links to"""
        pages = self._orphans[largest(self._scores[self._orphans], limit)]
        absent = self._absent[: None if limit is None else limit - len(pages)]
        in_graph = np.arange(len(pages) + len(absent)) < len(pages)
        named = Named(self._label_index, pages)
        return {
            "node": [*pc.cast(named.arrow(), TEXT).to_pylist(), *absent] if absent else named,
            "rank": to_arrow(np.append(self._scores[pages], np.zeros(len(absent))), in_graph),
            "in_graph": in_graph,
        }

    def sentences(self) -> list[str]:
        facts = self.summary
        absent = (
            f"Listed pages that are not in the graph: {len(self._absent):,}. "
            "Nothing links to them, or only nofollow links do, or they redirect."
        )
        return [
            f"{counted(facts['reached'], 'page')} can be reached, in at most {counted(facts['deepest'], 'click')}. "
            f"{facts['unreached']:,} cannot, with {percent(facts['unreached_rank'])} of the rank. "
            f"Orphans: {facts['orphans']:,}.",
            *[absent] * bool(self._absent),
        ]


@kernel
def _search(offsets: Array, targets: Array, starts: Array) -> tuple[Array, Array]:
    pages, count, done = len(offsets) - 1, len(starts), 0
    depth, via, queue = np.full(pages, UNREACHED, np.int32), np.full(pages, -1, np.int32), np.empty(pages, np.uint32)
    for place, page in enumerate(starts):
        depth[page], queue[place] = 0, page
    while done < count:
        page = queue[done]
        done += 1
        for link in range(offsets[page], offsets[page + 1]):
            other = targets[link]
            if depth[other] == UNREACHED:
                depth[other], via[other], queue[count] = depth[page] + 1, page, other
                count += 1
    return depth, via


@kernel
def _unlinked(offsets: Array, sources: Array) -> Array:
    """Whether each page has no in-link but from itself. Its sources are sorted, so the outermost two tell."""
    unlinked = np.empty(len(offsets) - 1, np.bool_)
    for page in range(len(unlinked)):
        own = sources[offsets[page] : offsets[page + 1]]
        unlinked[page] = len(own) == 0 or own[0] == own[-1] == page
    return unlinked
