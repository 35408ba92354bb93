"""One page's line of the PageRank equation: its score is what its in-links bring, plus what teleports to it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.errors import shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.questions.flow.flows import evaporated_flows, link_flows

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
    """The rank that passes along a page's in-links or out-links, by the page at their other end."""

    pages: Array
    links: Array
    ranks: Array


class Explanation(Answer):
    """Why a page ranks as it does, as `explain` returns it.

    Attributes
    ----------
    summary : dict
        The page's row of the ranks table, with `position`, `rank`, degrees, `component` and `region`. Also `pages`,
        the number in the graph; its component's `component_size`, `period` and whether it is `closed`; and
        `teleport`, the rank that reaches the page other than by a link.
    sources : DataFrame
        Where its rank comes from: a row for each page that links to it, largest first, and one for teleports.
        The columns are `by` (the kind of row), `node`, `links`, `rank` and `share`. `rank` totals the page's score.
    destinations : DataFrame
        Where its rank goes, in the same form. Nofollow and outside links, whose share evaporates, have one row.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> why = ranking.explain("a")
    >>> why.summary["period"], why.destinations["share"].round(2).tolist()
    (2, [0.85, 0.15])
    """

    MAIN = "sources"

    def __init__(self, solution: Solution, node: Any) -> None:
        self._solution = solution
        self._graph = solution.graph
        label_index = self._graph.label_index
        self._page = int(label_index.pages([node])[0])
        self._score = float(solution.scores[self._page])
        self._name = label_index.printable(np.array([self._page]))[0].as_py()
        self._aliases = label_index.counted_as([node])
        if label_index.objects is None:
            node = str(self._name) if label_index.is_text else self._name
        row = solution.page_row(self._page)
        self._component = solution.component_facts(row["component"])  # None if the page lies on no cycle
        component: dict[str, Any] = self._component or {"size": 1, "period": None, "closed": False}
        _, other_sources = self._arriving
        self.summary = row | {
            "node": node,
            "pages": len(solution.scores),
            "component_size": component["size"],
            "period": component["period"],
            "closed": component["closed"],
            "teleport": other_sources["teleport"],
        }

    @table
    def sources(self, limit: int | None) -> Columns:
        """Where its rank comes from"""
        return self._columns(*self._arriving, limit)

    @table
    def destinations(self, limit: int | None) -> Columns:
        """Where its rank goes"""
        targets = []
        weights = []
        for block in self._graph.blocks:  # links are stored by target, so this reads them all
            links = np.flatnonzero(block.sources == self._page)
            targets.append(block.first + np.searchsorted(block.offsets, links.astype(np.uint64), "right") - 1)
            weights.append(np.ones(len(links)) if block.weights is None else block.weights[links])
        ends = np.concatenate(targets)
        flows = self._flows(ends, np.full(len(ends), self._page), np.concatenate(weights))
        evaporated = float(evaporated_flows(self._solution)[self._page])
        others = {"nofollow and outside links": evaporated} if evaporated else {}
        return self._columns(flows, others | {"teleport": self._score - flows.ranks.sum() - evaporated}, limit)

    def sentences(self) -> list[str]:
        facts = self.summary
        component = self._component
        if component is None:
            cycle = "It lies on no cycle."
        else:
            cycle = (
                f"Its component, number {facts['component']:,}, has {counted(component['size'], 'page')} and period "
                f"{component['period']}, and holds {percent(component['rank_mass'])} of the rank."
            )
            if component["closed"]:
                cycle += " No link leaves it: it is a trap."
        if self._score:
            share = percent(facts["teleport"] / self._score)
            origin = f"{share} of its rank teleports to it, and the rest comes by links."
        else:
            origin = "No rank reaches it."
        return [
            *self._aliases,
            f"{self._name} is at position {facts['position']:,} of {facts['pages']:,}, with rank {self._score:.4g}: "
            f"{self._score * facts['pages']:,.2f} times the average.",
            f"It has {counted(facts['in_degree'], 'in-link')} and {counted(facts['out_degree'], 'out-link')}. {origin}",
            f"It is in {_REGIONS[facts['region']]}. {cycle}",
            *self._about_the_page(),
        ]

    def _about_the_page(self) -> list[str]:
        """What a crawl or a joined table knows of it."""
        facts = self.summary
        parts = []
        if facts.get("title"):
            parts.append(f"its title is {shown(facts['title'])}")
        if facts.get("status"):
            parts.append(f"its status is {facts['status']}")
        if facts.get("indexable") is not None:
            parts.append("it is indexable" if facts["indexable"] else "it is not indexable")
        if facts.get("depth") is not None:
            parts.append(f"it is {counted(facts['depth'], 'click')} deep")
        if self._graph.is_crawl:
            parts.append(f"its score is {facts['score']:.0f} of 100")
        text = "; ".join(parts)
        return [f"{text[0].upper()}{text[1:]}."] if parts else []

    @cached_property
    def _arriving(self) -> tuple[_Flows, dict[str, float]]:
        """The rank that arrives by links, and the rest by kind. Together they total the page's score."""
        block = self._graph.blocks[self._page // BLOCK]
        row = self._page % BLOCK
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
        """Total some links by their other end. The arrays are by link."""
        rank_by_link = link_flows(self._solution, sources, weights)
        pages, which, links = np.unique(others, return_inverse=True, return_counts=True)
        return _Flows(pages, links, np.bincount(which, rank_by_link, len(pages)))

    def _columns(self, flows: _Flows, other_ranks: dict[str, float], limit: int | None) -> Columns:
        """Links past the limit share a row, so that the table still adds up."""
        rows = largest(flows.ranks, limit)
        rest = np.delete(np.arange(len(flows.pages)), rows)
        last_rows = [(kind, 0, rank) for kind, rank in other_ranks.items()]
        if len(rest):
            last_rows.insert(0, ("other links", flows.links[rest].sum(), flows.ranks[rest].sum()))
        kinds, links, ranks = zip(*last_rows, strict=True)
        amounts = np.append(flows.ranks[rows], ranks)
        return {
            "by": ["link"] * len(rows) + list(kinds),
            "node": PageColumn(self._graph.label_index, np.append(flows.pages[rows], [-1] * len(kinds))),
            "links": np.append(flows.links[rows], links),
            "rank": amounts,
            "share": amounts / self._score if self._score else amounts,
        }
