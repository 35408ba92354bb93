"""The ranks of a graph with a few added links, by Woodbury's formula, from rankings of the graph as it is.

Let P hold the links' shares, with nothing for what jumps, and let L[s] = s (I - dP)^-1: the visits to each page from a
start s, up to the first jump. PageRank is L[teleport], scaled to total 1. New links from u change row u of P, and so
add to each L a multiple of

    (W / W' - 1) (L[u] - u) + d (sum of a L[t]) / W'

where u's out-weight goes from W to W', and a is the weight of a new link to t. The multiple is the new L's own entry
at u, which gives one small linear system. Each L[u] and L[t] comes from a seeded ranking. That is scaled by a link's
flow, so it can have a loose `tol`.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.rank.bound import rounding
from crawlrank.graphs.rank.jumps import Seeds

LOOSEST = 1e-3
SHARES_OF_TOL = 20  # each ranking's error may take this part of `tol`, or less if there are more of them
TARGET_MARGIN = 8  # a target's ranking is made this much finer than needed, since further links will lead to it


class _Visits(NamedTuple):
    """L[s] for one page s."""

    by_page: Array
    error: float  # in L1


class AddedLinks(NamedTuple):
    sources: Array
    targets: Array
    shares: Array  # of the source's new out-weight
    old_shares: Array  # W / W' of the source


class LinkedRanks:
    def __init__(self, solution: Solution, tol: float) -> None:
        self._graph = solution.graph
        self._settings = solution.settings.model_copy(update={"dangling": "teleport", "max_iterations": None})
        self._damping = solution.settings.damping
        self._tol = tol
        self._least_tol = 4 * rounding(int(self._graph.outflow.degree.sum())) / (1 - self._damping)
        self._visits: dict[int, _Visits] = {}
        jumps = solution.jumps
        if jumps.jumps_alike and solution.error_bound <= tol:
            self._from_jumps = [solution.visits_between_jumps()]
        else:
            starts = [jumps.teleport] if jumps.jumps_alike else [jumps.teleport, jumps.dangling]
            self._from_jumps = [self._solved(start, tol / 4).visits_between_jumps() for start in starts]

    def scores(self, links: AddedLinks, evaporating_shares: Array, is_dangling: Array) -> Array:
        """The shares that evaporate are by page, with these links added."""
        visits = [self._with_links(each, links) for each in self._from_jumps]
        if len(visits) == 1:
            return visits[0] / visits[0].sum()
        # Dangling pages jump otherwise than the rest. The rank that enters each kind of jump settles how the two mix.
        entering = [
            [(each * evaporating_shares).sum() for each in visits],
            [each[is_dangling].sum() for each in visits],
        ]
        teleported, from_dangling = np.linalg.solve(np.eye(2) - self._damping * np.array(entering), [1.0, 0.0])
        scores = teleported * visits[0] + from_dangling * visits[1]
        return scores / scores.sum()

    def _with_links(self, visits: Array, links: AddedLinks) -> Array:
        sources, first, source_of = np.unique(links.sources, return_index=True, return_inverse=True)
        starts = np.union1d(sources, links.targets)
        lost = links.old_shares[first] - 1
        # Row i has the multiples of L[start] that the links from source i add.
        multiples = np.zeros((len(sources), len(starts)))
        multiples[np.arange(len(sources)), starts.searchsorted(sources)] = lost
        np.add.at(multiples, (source_of, starts.searchsorted(links.targets)), self._damping * links.shares)

        at_sources = visits[sources]
        is_refined = True
        while is_refined:  # what each ranking counts for is first estimated, and then known
            is_refined = self._refine(starts, np.abs(at_sources @ multiples) / visits.sum(), links.targets)
            between = np.array([self._visits[start].by_page[sources] for start in starts.tolist()])
            system = np.eye(len(sources)) - multiples @ between.reshape(len(starts), len(sources)) + np.diag(lost)
            at_sources = np.linalg.solve(system.T, visits[sources])

        changed = visits.copy()
        for start, multiple in zip(starts.tolist(), at_sources @ multiples, strict=True):
            changed += multiple * self._visits[start].by_page
        changed[sources] -= lost * at_sources
        return np.maximum(changed, 0)

    def _refine(self, starts: Array, multiples: Array, targets: Array) -> bool:
        """Rank from each start whose error, times its multiple, is too large. Return whether there was any."""
        parts = SHARES_OF_TOL
        while parts < len(starts):  # in large steps, so that the earlier rankings are seldom made again
            parts *= 8
        allowed = self._tol / parts
        is_refined = False
        for start, multiple in zip(starts.tolist(), multiples.tolist(), strict=True):
            known = self._visits.get(start)
            if known is not None and known.error * multiple <= allowed:
                continue
            # L[s] totals at most 1 / (1 - d), where the ranking totals 1.
            margin = TARGET_MARGIN if start in targets else 1.5
            tol = min(allowed * (1 - self._damping) / (margin * multiple), LOOSEST) if multiple else LOOSEST
            solution = self._solved(Seeds(np.array([start]), np.ones(1)), tol)
            by_page = self._graph.allocator.kept({"visits": solution.visits_between_jumps()})["visits"]
            is_finest = tol <= self._least_tol
            self._visits[start] = _Visits(by_page, 0.0 if is_finest else solution.error_bound * by_page.sum())
            is_refined = True
        return is_refined

    def _solved(self, start: Seeds | None, tol: float) -> Solution:
        return solve_graph(self._graph, self._settings.model_copy(update={"tol": max(tol, self._least_tol)}), start)
