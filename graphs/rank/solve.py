"""The convergence loop.

Accelerated rounds solve the linear system of the pages that have out-links. They only propose
scores. Plain steps follow until the bound of `bound` is within `tol`: one step as a rule, and
as many as it takes where the rounds stalled. Textbook power iteration is the plain steps alone.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.rank.anderson import Anderson
from crawlrank.graphs.rank.bound import check_reachable, error_bound, steps_needed
from crawlrank.graphs.rank.surfer import Stranded
from crawlrank.graphs.rank.team import Member, Team
from crawlrank.graphs.settings import RankSettings


class Iteration(NamedTuple):
    iteration: int
    residual: float  # the L1 change of the scores
    seconds: float  # that this iteration took


class Convergence(NamedTuple):
    iterations: list[Iteration]
    error_bound: float


class _Log:
    def __init__(self, watch: Callable[[Iteration], None]) -> None:
        self.iterations: list[Iteration] = []
        self.watch, self.clock = watch, time.perf_counter()

    def add(self, residual: float) -> None:
        started, self.clock = self.clock, time.perf_counter()
        self.iterations.append(Iteration(len(self.iterations) + 1, residual, self.clock - started))
        self.watch(self.iterations[-1])


def solve(team: Team, settings: RankSettings, watch: Callable[[Iteration], None] = lambda _: None) -> Convergence:
    """Bring the team's scores within `tol` of PageRank, or raise `ConvergenceError`."""
    damping, log = settings.damping, _Log(watch)
    needed = steps_needed(settings.tol, damping)
    cap = settings.iterations or settings.max_iterations or 2 * needed + 10
    if settings.iterations is None:
        check_reachable(settings.tol, damping, team.links)

    stranded = Stranded(*team.all(Member.start))
    if settings.method == "accelerated" and min(needed, cap) > 1:
        stranded = _accelerate(team, stranded, settings, min(needed, cap - 1), log)
    while True:
        change, _ = team.all(Member.pull, stranded)
        log.add(change)
        bound, spent = error_bound(change, damping, team.links), len(log.iterations) == cap
        if spent if settings.iterations else bound <= settings.tol:
            return Convergence(log.iterations, bound)
        if spent:
            raise ConvergenceError(
                f"no convergence in {cap:,} iterations: the error bound is {bound:.2e}, and tol is {settings.tol:g}. "
                "Raise max_iterations or tol"
            )
        stranded = Stranded(*team.all(Member.spread, 1.0))


def _accelerate(team: Team, stranded: Stranded, settings: RankSettings, most: int, log: _Log) -> Stranded:
    """Publish scores that one plain step is likely to prove, and return what is stranded of them."""
    damping, anderson = settings.damping, Anderson()
    best, best_round = math.inf, 0
    patience = 10 + math.log(0.5) / math.log(damping)  # plain steps would halve the residual in this time
    (returning,) = team.all(Member.begin_rounds)
    while True:
        residual, mass, square, *products = team.all(Member.sweep, stranded, anderson.newest)
        # What jumps in equals what leaves, which gives the mass of the dangling pages without visiting them.
        residual /= max(mass, damping * mass + 1 - damping + damping * sum(stranded))
        log.add(residual)
        shares = anderson.shares(residual, square, products)
        team.all(Member.mix, shares, anderson.newest)
        if not team.surfer.jumps_alike:
            # Where both jumps land alike, a wrong dangling mass only scales the answer. Here it must be solved for.
            _, arriving = team.all(Member.pull, stranded._replace(dangling=0.0), True)
            stranded = stranded._replace(dangling=arriving / (1 - damping * returning))
        if residual < best:
            best, best_round = residual, anderson.rounds
        close = error_bound(residual, damping, team.links) <= settings.tol
        if close or anderson.rounds >= min(most, best_round + patience):
            break
    (total,) = team.all(Member.end_rounds, stranded)
    return Stranded(*team.all(Member.spread, 1 / total))
