"""The convergence loop.

Accelerated rounds solve the linear system of the pages that have out-links. They only propose
scores. Plain steps follow until the bound of `bound` is within `tol`: one step as a rule, and
as many as it takes where the rounds stalled. Textbook power iteration is the plain steps alone.
"""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.rank.anderson import Anderson
from crawlrank.graphs.rank.block_state import BlockState, Sums
from crawlrank.graphs.rank.bound import carried_change, check_reachable, error_bound, steps_needed
from crawlrank.graphs.rank.jumps import JumpModel, UnlinkedMass
from crawlrank.graphs.rank.settings import RankSettings

# A solve ends on the carried change only once that is this many times smaller than `tol` needs.
# Until then, the measured change may be late rather than stuck.
NOISE_MARGIN = 64


class Blocks(Protocol):
    """All blocks of a graph, wherever they are held."""

    jumps: JumpModel
    links: int

    def map_reduce(self, move: Callable[..., Sums], *arguments: Any) -> list[float]:
        """Have every block make a move of `BlockState`, and total what they return."""


class Iteration(NamedTuple):
    iteration: int
    residual: float  # the L1 change of the scores
    seconds: float  # that this iteration took


class Goal(NamedTuple):
    bound: Callable[[float], float]  # on the error, after a plain step that moved the scores by so much
    tol: float
    cap: int  # on the iterations
    is_fixed: bool = False  # exactly that many are made
    damping: float | None = None  # the factor by which each plain step shrinks the error, if there is one


@dataclass
class SolverState:
    """All that the loop knows between iterations. With the blocks' own state, it resumes a solve bit for bit."""

    unlinked: UnlinkedMass
    anderson: Anderson | None = None  # None once the rounds are over
    returning: float = 0.0  # the dangling distribution's mass on dangling pages
    iterations: list[Iteration] = field(default_factory=list)
    error_bound: float = math.inf
    carried_change: float = math.inf  # see `bound`

    def saved(self) -> dict[str, Any]:
        mixing = self.anderson and asdict(self.anderson) | {"products": self.anderson.products.tolist()}
        return {
            "stranded": self.unlinked,
            "anderson": mixing,
            "returning": self.returning,
            "iterations": self.iterations,
            "carried_change": self.carried_change if self.carried_change < math.inf else None,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "SolverState":
        mixing = saved["anderson"] and Anderson(
            **saved["anderson"] | {"products": np.array(saved["anderson"]["products"])}
        )
        iterations = [Iteration(*row) for row in saved["iterations"]]
        carried = math.inf if saved["carried_change"] is None else saved["carried_change"]
        return cls(UnlinkedMass(*saved["stranded"]), mixing, saved["returning"], iterations, carried_change=carried)


def solve(
    blocks: Blocks,
    settings: RankSettings,
    watch: Callable[[SolverState], None] = lambda _: None,
    course: SolverState | None = None,
) -> SolverState:
    """Bring the blocks' scores within `tol` of PageRank, or raise `ConvergenceError`.

    `watch` is called between iterations. Given a `course`, the blocks must be as they were when it was watched.
    """
    needed = steps_needed(settings.tol, settings.damping)
    cap = settings.iterations or settings.max_iterations or 2 * needed + 10
    if settings.iterations is None:
        check_reachable(settings.tol, settings.damping, blocks.links)
    if course is None:
        course = SolverState(UnlinkedMass(*blocks.map_reduce(BlockState.start)))
        if settings.method == "accelerated" and min(needed, cap) > 1:
            course.anderson, (course.returning,) = Anderson(), blocks.map_reduce(BlockState.begin_rounds)
    bound = partial(error_bound, damping=settings.damping, links=blocks.links)
    goal = Goal(bound, settings.tol, cap, bool(settings.iterations), settings.damping)
    return iterate(blocks, course, goal, watch, partial(_round, blocks, course, settings, min(needed, cap - 1)))


def iterate(
    blocks: Blocks,
    course: SolverState,
    goal: Goal,
    watch: Callable[[SolverState], None] = lambda _: None,
    accelerated: Callable[[Anderson], float] | None = None,
) -> SolverState:
    """The loop itself, which an undamped chain runs with a bound of its own."""
    while True:
        started = time.perf_counter()
        count = len(course.iterations) + 1
        if course.anderson and accelerated:
            residual = accelerated(course.anderson)
        else:
            residual, _ = blocks.map_reduce(BlockState.pull, course.unlinked)
            course.error_bound = goal.bound(residual)
            if goal.damping is not None and not goal.is_fixed:
                course.carried_change = carried_change(course.carried_change, residual, goal.damping)
                if course.error_bound > goal.tol and _is_held_up(course, goal, count):
                    course.error_bound = goal.bound(course.carried_change)
        done = count == goal.cap if goal.is_fixed else course.error_bound <= goal.tol
        if not done and count == goal.cap:
            raise ConvergenceError(
                f"no convergence in {goal.cap:,} iterations: the error bound is {course.error_bound:.2e}, "
                f"and tol is {goal.tol:g}. Raise max_iterations or tol",
                residual,
            )
        if not done and course.error_bound < math.inf:
            course.unlinked = UnlinkedMass(*blocks.map_reduce(BlockState.spread, 1.0))
        course.iterations.append(Iteration(count, residual, time.perf_counter() - started))
        if done:
            return course
        watch(course)


def _is_held_up(course: SolverState, goal: Goal, count: int) -> bool:
    """Whether to stop waiting for the measured change: only rounding keeps it up, or no iteration is left."""
    return goal.bound(NOISE_MARGIN * course.carried_change) <= goal.tol or count == goal.cap


def _round(blocks: Blocks, course: SolverState, settings: RankSettings, most: int, anderson: Anderson) -> float:
    """Make an accelerated round. End the rounds if a plain step is likely to prove their scores, or if they stall."""
    damping = settings.damping
    residual, mass, square, *products = blocks.map_reduce(BlockState.sweep, course.unlinked, anderson.newest)
    # What jumps in equals what leaves, which gives the mass of the dangling pages without visiting them.
    residual /= max(mass, damping * mass + 1 - damping + damping * sum(course.unlinked))
    shares = anderson.shares(residual, square, products)
    blocks.map_reduce(BlockState.mix, shares, anderson.newest)
    if not blocks.jumps.jumps_alike:
        # Where both jumps land alike, a wrong dangling mass only scales the answer. Here it must be solved for.
        _, arriving = blocks.map_reduce(BlockState.pull, course.unlinked._replace(dangling=0.0), True)
        course.unlinked = course.unlinked._replace(dangling=arriving / (1 - damping * course.returning))

    patience = 10 + math.log(0.5) / math.log(damping)  # plain steps would halve the residual in this time
    close = error_bound(residual, damping, blocks.links) <= settings.tol
    if close or anderson.rounds >= min(most, anderson.best_round + patience):
        (total,) = blocks.map_reduce(BlockState.end_rounds, course.unlinked)
        course.anderson, course.unlinked = None, UnlinkedMass(*blocks.map_reduce(BlockState.spread, 1 / total))
    return residual
