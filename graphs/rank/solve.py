"""The convergence loop: iterate until the scores are proven to be within `tol` of PageRank.

There are two kinds of iteration. A plain step is one step of power iteration, and `bound` turns its change
into a bound on the error. An accelerated iteration is Gauss-Seidel sweeps (`sweep`) followed by Anderson
mixing (`anderson`). It gets close in far fewer passes over the links, but proves nothing.

The method "accelerated" therefore makes accelerated iterations first, and then plain steps until the bound is
within `tol`. As a rule that takes one step; it takes more if acceleration stalled. The method "power" makes
plain steps alone.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.iteration.local_blocks import Iteration
from crawlrank.graphs.rank.anderson import Anderson
from crawlrank.graphs.rank.block_state import BlockState
from crawlrank.graphs.rank.bound import carried_change, check_reachable, error_bound, steps_needed
from crawlrank.graphs.rank.jumps import JumpModel, UnlinkedMass
from crawlrank.graphs.rank.settings import RankSettings

# A solve ends on the carried change (see `bound`) only once that is this many times smaller than `tol` needs.
# Until then the measured change may still be falling, rather than be held up by rounding.
NOISE_MARGIN = 64


class SolverBlocks(Protocol):
    """All blocks of a graph, wherever they are held, each with its `BlockState`."""

    jumps: JumpModel
    links: int

    @property
    def map_reduce(self) -> Callable[..., list[float]]:
        """As in `LocalBlocks`."""


class Goal(NamedTuple):
    """When the loop stops."""

    bound: Callable[[float], float]  # the error bound after a plain step, given its L1 change
    tol: float
    cap: int  # the most iterations
    is_fixed: bool = False  # make exactly `cap` iterations, whatever the bound
    damping: float | None = None  # the factor by which each plain step shrinks the error, if there is one


@dataclass
class SolverState:
    """All that the loop knows between iterations. With the blocks' own state, it resumes a solve bit for bit."""

    unlinked: UnlinkedMass
    anderson: Anderson | None = None  # None while plain steps are made
    dangling_to_dangling: float = 0.0  # the share of a dangling page's jump that lands on dangling pages
    iterations: list[Iteration] = field(default_factory=list)  # a residual is the L1 change of the scores
    error_bound: float = math.inf  # infinite until a plain step is made
    carried_change: float = math.inf  # see `bound`

    def saved(self) -> dict[str, Any]:
        """The state as values that JSON can hold."""
        return {
            "unlinked": self.unlinked,
            "anderson": None if self.anderson is None else self.anderson.saved(),
            "dangling_to_dangling": self.dangling_to_dangling,
            "iterations": self.iterations,
            "carried_change": self.carried_change if self.carried_change < math.inf else None,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "SolverState":
        return cls(
            unlinked=UnlinkedMass(*saved["unlinked"]),
            anderson=None if saved["anderson"] is None else Anderson.restored(saved["anderson"]),
            dangling_to_dangling=saved["dangling_to_dangling"],
            iterations=[Iteration(*row) for row in saved["iterations"]],
            carried_change=math.inf if saved["carried_change"] is None else saved["carried_change"],
        )


def solve(
    blocks: SolverBlocks,
    settings: RankSettings,
    watch: Callable[[SolverState], None] = lambda _: None,
    state: SolverState | None = None,
) -> SolverState:
    """Bring the blocks' scores within `tol` of PageRank, or raise `ConvergenceError`.

    `watch` is called between iterations. To resume, pass a `state` that it saw, with the blocks as they were then.
    """
    plain_steps = steps_needed(settings.tol, settings.damping)
    cap = settings.iterations or settings.max_iterations or 2 * plain_steps + 10
    if settings.iterations is None:
        check_reachable(settings.tol, settings.damping, blocks.links)
    if state is None:
        state = SolverState(UnlinkedMass(*blocks.map_reduce(BlockState.start)))
        if settings.method == "accelerated" and min(plain_steps, cap) > 1:
            state.anderson = Anderson()
            (state.dangling_to_dangling,) = blocks.map_reduce(BlockState.begin_acceleration)
    bound = partial(error_bound, damping=settings.damping, links=blocks.links)
    goal = Goal(bound, settings.tol, cap, is_fixed=settings.iterations is not None, damping=settings.damping)
    most_accelerated = min(plain_steps, cap - 1)  # one iteration is kept for the plain step
    accelerated = partial(_accelerated_iteration, blocks, state, settings, most_accelerated)
    return iterate(blocks, state, goal, watch, accelerated)


def iterate(
    blocks: SolverBlocks,
    state: SolverState,
    goal: Goal,
    watch: Callable[[SolverState], None] = lambda _: None,
    accelerated: Callable[[Anderson], float] | None = None,
) -> SolverState:
    """The loop itself, which an undamped chain runs with a bound of its own."""
    while True:
        started = time.perf_counter()
        count = len(state.iterations) + 1
        if state.anderson is not None and accelerated is not None:
            residual = accelerated(state.anderson)
        else:
            residual = _plain_step(blocks, state, goal, count)
        done = count == goal.cap if goal.is_fixed else state.error_bound <= goal.tol
        if not done and count == goal.cap:
            raise ConvergenceError(
                f"no convergence in {goal.cap:,} iterations: the error bound is {state.error_bound:.2e}, "
                f"and tol is {goal.tol:g}. Raise max_iterations or tol",
                residual,
            )
        if not done and state.error_bound < math.inf:  # the next plain step reads this one's scores
            state.unlinked = UnlinkedMass(*blocks.map_reduce(BlockState.spread, 1.0))
        state.iterations.append(Iteration(count, residual, time.perf_counter() - started))
        if done:
            return state
        watch(state)


def _plain_step(blocks: SolverBlocks, state: SolverState, goal: Goal, count: int) -> float:
    """Make a step of power iteration as iteration number `count`, update the error bound, and return the L1 change."""
    change, _ = blocks.map_reduce(BlockState.pull, state.unlinked)
    state.error_bound = goal.bound(change)
    if goal.damping is not None and not goal.is_fixed:
        state.carried_change = carried_change(state.carried_change, change, goal.damping)
        only_rounding_is_left = goal.bound(NOISE_MARGIN * state.carried_change) <= goal.tol
        if state.error_bound > goal.tol and (only_rounding_is_left or count == goal.cap):
            state.error_bound = goal.bound(state.carried_change)
    return change


def _accelerated_iteration(
    blocks: SolverBlocks, state: SolverState, settings: RankSettings, most_iterations: int, anderson: Anderson
) -> float:
    """Sweep and mix. End the acceleration if a plain step is likely to prove the scores, or if it has stalled.

    Returns the residual: the L1 change that the sweeps made on pages with out-links, as a share of all scores.
    """
    damping = settings.damping
    change, mass, square, *products = blocks.map_reduce(BlockState.sweep, state.unlinked, anderson.newest)
    # The sweeps skip dangling pages, and their scores need not total 1. At the solution, the total is what
    # arrives by links plus what arrives by jumps, so it can be estimated without visiting those pages.
    total_mass = max(mass, damping * mass + 1 - damping + damping * sum(state.unlinked))
    residual = change / total_mass
    coefficients = anderson.update(residual, square, products)
    blocks.map_reduce(BlockState.mix, coefficients, anderson.newest)
    if not blocks.jumps.jumps_alike:
        _solve_dangling_mass(blocks, state, damping)

    is_close = error_bound(residual, damping, blocks.links) <= settings.tol
    patience = 10 + math.log(0.5) / math.log(damping)  # plain steps would halve the residual in this time
    has_stalled = anderson.iterations >= anderson.best_iteration + patience
    if is_close or has_stalled or anderson.iterations >= most_iterations:
        (total,) = blocks.map_reduce(BlockState.end_acceleration, state.unlinked)
        state.unlinked = UnlinkedMass(*blocks.map_reduce(BlockState.spread, 1 / total))
        state.anderson = None
    return residual


def _solve_dangling_mass(blocks: SolverBlocks, state: SolverState, damping: float) -> None:
    """Update the mass on dangling pages: what reaches them from elsewhere, plus what they send to each other.

    If dangling pages jump by the teleport distribution, this is not needed: a wrong mass only scales the scores.
    """
    only_dangling = True
    _, arriving = blocks.map_reduce(BlockState.pull, state.unlinked._replace(dangling=0.0), only_dangling)
    state.unlinked = state.unlinked._replace(dangling=arriving / (1 - damping * state.dangling_to_dangling))
