"""One page's line of the PageRank equation: its score is what its in-links bring, plus what teleports to it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, Named, counted, largest, percent, table

# The equation holds only to within the error bound. A smaller gap than this share of the score is spread over
# the parts. A larger one, as after a few fixed iterations, gets a row of its own.
NEGLIGIBLE = 1e-6

_REGIONS = {
    "core": "the core",
    "in": "the region 'in', which leads to the core",
    "out": "the region 'out', which the core leads to",
    "tube": "a tube, which leads from 'in' to 'out' past the core",
    "tendril": "a tendril, which neither leads to the core nor is reached from it",
    "disconnected": "a part that is disconnected from the core",
}


class _Flows(NamedTuple):
    """By the page at the links' other end."""

    pages: Array
    links: Array
    ranks: Array


class Explanation(Answer):
    """`summary` places the page. The `rank` columns of `sources` and of `destinations` each total its score."""

    MAIN = "sources"

    def __init__(self, solution: Solution, node: Any) -> None:
        self._solution, self._graph, scores = solution, solution.graph, solution.scores
        self._page = page = int(self._graph.label_index.pages([node])[0])
        self._score = float(scores[page])
        row = solution.page_row(page)
        self._component = solution.component_facts(row["component"])
        self._name = self._graph.label_index.printable(np.array([page]))[0].as_py()
        label_index = self._graph.label_index
        self.summary = row | {
            "node": node if label_index.objects is not None else str(self._name) if label_index.is_text else self._name,
            "pages": len(scores),
            "component_size": self._component["size"] if self._component else 1,
            "period": self._component and self._component["period"],
            "closed": bool(self._component and self._component["closed"]),
            "teleport": self._arriving[1]["teleport"],
        }

    @table
    def sources(self, limit: int | None) -> Columns:
        """Where its rank comes from"""
        return self._columns(*self._arriving, limit)

    @table
    def destinations(self, limit: int | None) -> Columns:
        """Where its rank goes"""
        targets, weights = [], []
        for block in self._graph.blocks:  # links are stored by target, so this reads them all
            links = np.flatnonzero(block.sources == self._page)
            targets.append(block.first + np.searchsorted(block.offsets, links.astype(np.uint64), "right") - 1)
            weights.append(np.ones(len(links)) if block.weights is None else block.weights[links])
        ends = np.concatenate(targets)
        flows = self._flows(ends, np.full(len(ends), self._page), np.concatenate(weights))
        return self._columns(flows, {"teleport": self._score - flows.ranks.sum()}, limit)

    def sentences(self) -> list[str]:
        facts, component = self.summary, self._component
        if component is None:
            cycle = "It lies on no cycle."
        else:
            cycle = (
                f"Its component, number {facts['component']:,}, has {counted(component['size'], 'page')} and period "
                f"{component['period']}, and holds {percent(component['rank_mass'])} of the rank."
                + " No link leaves it: it is a trap."
                * component["closed"]
            )
        origin = (
            f"{percent(facts['teleport'] / self._score)} of its rank teleports to it, and the rest comes by links."
            if self._score
            else "No rank reaches it."
        )
        return [
            f"{self._name} is at position {facts['position']:,} of {facts['pages']:,}, with rank {self._score:.4g}: "
            f"{self._score * facts['pages']:,.2f} times the average.",
            f"It has {counted(facts['in_degree'], 'in-link')} and {counted(facts['out_degree'], 'out-link')}. {origin}",
            f"It is in {_REGIONS[facts['region']]}. {cycle}",
        ]

    @cached_property
    def _arriving(self) -> tuple[_Flows, dict[str, float]]:
        block, row = self._graph.blocks[self._page // BLOCK], self._page % BLOCK
        links = slice(*block.offsets[row : row + 2].tolist())
        sources = block.sources[links].astype(np.int64)
        flows = self._flows(sources, sources, np.ones(len(sources)) if block.weights is None else block.weights[links])
        teleport = self._solution.jumps.jump(self._solution.unlinked, slice(self._page, self._page + 1))[0]
        total = flows.ranks.sum() + teleport
        if abs(self._score - total) > NEGLIGIBLE * self._score:
            return flows, {"teleport": float(teleport), "iteration error": self._score - total}
        scale = self._score / total if total else 0.0
        return flows._replace(ranks=flows.ranks * scale), {"teleport": float(teleport * scale)}

    def _flows(self, others: Array, sources: Array, weights: Array) -> _Flows:
        outflow = self._graph.outflow
        relative = weights if outflow.heaviest is None else weights / outflow.heaviest[sources]
        along = self._solution.settings.damping * self._solution.scores[sources] * relative / outflow.total(sources)
        pages, which, links = np.unique(others, return_inverse=True, return_counts=True)
        return _Flows(pages, links, np.bincount(which, along, len(pages)))

    def _columns(self, flows: _Flows, jumps: dict[str, float], limit: int | None) -> Columns:
        """Links past the limit share a row, so that the table still adds up."""
        rows = largest(flows.ranks, limit)
        rest = np.delete(np.arange(len(flows.pages)), rows)
        tail = [("other links", flows.links[rest].sum(), flows.ranks[rest].sum())] * bool(len(rest))
        kinds, links, ranks = zip(*tail, *((kind, 0, rank) for kind, rank in jumps.items()), strict=True)
        amounts = np.append(flows.ranks[rows], ranks)
        return {
            "by": ["link"] * len(rows) + list(kinds),
            "node": Named(self._graph.label_index, np.append(flows.pages[rows], [-1] * len(kinds))),
            "links": np.append(flows.links[rows], links),
            "rank": amounts,
            "share": amounts / (self._score or 1),
        }
