"""The surfer's walk on a graph with a few added links, and its PageRank. The graph's blocks are never rebuilt.

The walk's matrix G has a row for each page: the shares of its links, and those that jump because they evaporate or
the page is dangling. Weights are in units of their source's heaviest link, as in `Outflow`.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.suggest import sweeps
from crawlrank.graphs.questions.suggest.sweeps import InLinks
from crawlrank.graphs.rank.anderson import DEPTH, Anderson
from crawlrank.graphs.rank.bound import steps_needed

RANGE_PAGES = 1 << 14  # that one thread sweeps at a time
LOOSEST_TOL = 1e-9  # a link's gain is often far below a loose `tol`, so the ranks are then solved again
LEAST_CHANGE = 1e-14  # rounding may keep a sweep from changing the scores by less
HEAVIEST_WEIGHT = 1e150  # such a link already takes its source's whole share, and totals stay finite


class Walk:
    """Arrays are by page, but for those of the added links."""

    def __init__(self, solution: Solution) -> None:
        graph = solution.graph
        jumps = solution.jumps
        every_page = slice(0, len(graph))
        self._outflow = outflow = graph.outflow
        self.damping = solution.settings.damping
        self.tol = min(solution.settings.tol, LOOSEST_TOL)
        self.ranges = list(_ranges(graph))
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
        self.scores = np.array(solution.scores)
        if solution.error_bound > self.tol:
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
        """Iterate from the present scores, which are replaced and not overwritten.

        Teleporting is in proportion to the scores' total, so an error in that total costs no sweeps. The residual
        after a sweep is at most its L1 change, and so the error is at most that change over 1 - damping.
        """
        enough = max(self.tol * (1 - self.damping), LEAST_CHANGE)
        plain_steps = steps_needed(self.tol, self.damping)
        most_sweeps = 4 * plain_steps + 10
        state = _SolverState(self)
        anderson = Anderson()
        coefficients = np.zeros(DEPTH)
        for count in range(most_sweeps):
            total, evaporated, dangling = self._total(partial(state.mix, coefficients, anderson.newest))
            teleported = (1 - self.damping) * total + self.damping * evaporated
            sweep = partial(state.sweep, teleported, self.damping * dangling, anderson.newest)
            change, square, *products = self._total(sweep)
            if change <= enough * total:
                self.scores = state.scores / state.scores.sum()
                return
            coefficients = anderson.update(change / total, square, products)
            if count >= plain_steps:  # mixing has stalled, and sweeps alone are sure to converge
                coefficients[:] = 0
        raise ConvergenceError(f"no convergence in {most_sweeps:,} iterations with the new links. Raise tol", change)

    def _total(self, function: Callable[[InLinks], Any]) -> list[float]:
        return [math.fsum(terms) for terms in zip(*self.threads(function, self.ranges), strict=True)]


class _SolverState:
    """The arrays of one solve, by page."""

    def __init__(self, walk: Walk) -> None:
        pages = len(walk.scores)
        self._walk = walk
        self.scores = walk.scores.copy()
        self._passed = np.empty(2 * pages)
        self._changes = np.zeros((pages, DEPTH), np.float32)
        self._steps = np.zeros((pages, DEPTH), np.float32)

    def mix(self, coefficients: Array, next_place: int, in_links: InLinks) -> Array:
        walk = self._walk
        pages = in_links.pages
        sweeps.mix(self.scores[pages], self._steps[pages], coefficients, next_place)
        shares = walk.unit_share[pages], walk.evaporating_share[pages], walk.is_dangling[pages]
        return sweeps.publish(self.scores[pages], *shares, self._passed[pages], self._passed[len(self.scores) :][pages])

    def sweep(self, teleported: float, from_dangling: float, newest: int, in_links: InLinks) -> tuple[float, ...]:
        walk = self._walk
        pages = in_links.pages
        if walk.dangling_jump is walk.teleport:
            unlinked = (teleported + from_dangling) * walk.teleport[pages]
        else:
            unlinked = teleported * walk.teleport[pages] + from_dangling * walk.dangling_jump[pages]
        for source, target, weight in zip(walk.added_sources, walk.added_targets, walk.added_weights, strict=True):
            if pages.start <= target < pages.stop:
                unlinked[target - pages.start] += self._passed[source] * weight
        change = np.empty(len(unlinked))
        sweeps.sweep(*in_links, unlinked, walk.unit_share[pages], self.scores[pages], self._passed, change)
        return sweeps.record(change, self._changes[pages], self._steps[pages], newest)


def _ranges(graph: BlockGraph) -> Iterator[InLinks]:
    for block in graph.blocks:
        weights = graph.outflow.relative_weights(block, graph.allocator.array)
        for row in range(0, len(block.offsets) - 1, RANGE_PAGES):
            yield InLinks(block.first + row, block.offsets[row : row + RANGE_PAGES + 1], block.sources, weights)
