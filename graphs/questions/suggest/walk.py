"""The surfer's walk on a graph with a few added links, and its PageRank. The graph's blocks are never rebuilt.

The walk's matrix G has a row for each page: the shares of its links, and those that jump because they evaporate or
the page is dangling. Weights are in units of their source's heaviest link, as in `Outflow`.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.suggest.linked_ranks import AddedLinks, LinkedRanks

LOOSEST_TOL = 1e-9  # a link's gain is often far below a loose `tol`, so the ranks are then solved again
HEAVIEST_WEIGHT = 1e150  # such a link already takes its source's whole share, and totals stay finite


class InLinks(NamedTuple):
    """Of a block. Weights are relative, and None if all are 1."""

    first: int
    offsets: Array
    sources: Array
    weights: Array | None


class Walk:
    """Arrays are by page, but for those of the added links."""

    def __init__(self, solution: Solution) -> None:
        graph = solution.graph
        jumps = solution.jumps
        every_page = slice(0, len(graph))
        self._outflow = outflow = graph.outflow
        self.damping = solution.settings.damping
        self.tol = min(solution.settings.tol, LOOSEST_TOL)
        self.blocks = [
            InLinks(block.first, block.offsets, block.sources, outflow.relative_weights(block, graph.allocator.array))
            for block in map(graph.block_to_keep, range(len(graph.blocks)))
        ]
        self.threads = Threads(graph.threads)
        self.teleport = jumps.shares(jumps.teleport, every_page)
        self.dangling_jump = self.teleport if jumps.jumps_alike else jumps.shares(jumps.dangling, every_page)

        self.out_weight = np.array(outflow.total(every_page))
        self.is_dangling = self.out_weight == 0
        divisor = np.where(self.is_dangling, np.inf, self.out_weight)
        self.unit_share = self.damping / divisor  # of a page's rank, that a link of weight 1 passes on
        self.evaporating_share = np.zeros(len(graph)) if outflow.evaporating is None else outflow.evaporating / divisor

        self.added_sources = np.empty(0, np.int64)
        self.added_targets = np.empty(0, np.int64)
        self.added_weights = np.empty(0)
        self._ranks = LinkedRanks(solution, self.tol)
        self._solve()

    def relative(self, weights: Array | float, sources: Array) -> Array:
        """Weights of links from these pages, in each page's own unit."""
        if self._outflow.heaviest is None:
            return np.broadcast_to(weights, len(sources))
        with np.errstate(over="ignore"):
            return np.minimum(weights / self._outflow.heaviest[sources], HEAVIEST_WEIGHT)

    def add(self, source: int, target: int, weight: float, replaced: float) -> None:
        """Add a link in the place of so much evaporating weight, and rank again."""
        evaporating = max(self.evaporating_share[source] * self.out_weight[source] - replaced, 0)
        self.out_weight[source] = self.out_weight[source] - replaced + weight
        self.unit_share[source] = self.damping / self.out_weight[source]
        self.evaporating_share[source] = evaporating / self.out_weight[source]
        self.added_sources = np.append(self.added_sources, source)
        self.added_targets = np.append(self.added_targets, target)
        self.added_weights = np.append(self.added_weights, weight)
        self._solve()

    def _solve(self) -> None:
        """The scores are replaced, and not overwritten."""
        sources = self.added_sources
        totals = self.out_weight[sources]
        links = AddedLinks(
            sources, self.added_targets, self.added_weights / totals, self._outflow.total(sources) / totals
        )
        self.scores = self._ranks.scores(links, self.evaporating_share, self.is_dangling)
