"""The stationary distribution of one closed class: by elimination where that fits, or by iteration with a proof.

Without damping a small residual proves nothing alone. But if every state reaches some state j in at most H steps
on average, then a vector with the residual r is within 2 * H * |r| of the answer. To bound H, let S be the sum of
the first k columns P^t e_j. Then S_j - S falls by (P^k e_j)_i in expectation at each step from i, so
H is at most S_j over the least entry of P^k e_j.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.markov.analysis.elimination import TooDense, stationary_by_elimination
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.rank.block_state import BlockState
from crawlrank.graphs.rank.jumps import JumpModel, UnlinkedMass
from crawlrank.graphs.rank.solve import Goal, SolverState, iterate

DIRECT_STATES = 4000  # the most that go straight to elimination
QUICK_STEPS = 200  # of the short iteration that a larger chain tries before elimination
WORK = 1e10  # sets the length of the last iteration, in arithmetic operations
MOVING = 0.9  # the highest probability of moving in the lazy chain, which has the same answer and no period


class Stationary(NamedTuple):
    shares: Array
    method: str
    error_bound: float | None = None  # elimination needs none


def solve_stationary(off_diagonal: Any, tol: float) -> Stationary:
    """From an irreducible chain's chances off the diagonal, which are overwritten."""
    if off_diagonal.shape[0] == 1:
        return Stationary(np.ones(1), "elimination")
    if not sparse.issparse(off_diagonal) or off_diagonal.shape[0] <= DIRECT_STATES:
        return Stationary(stationary_by_elimination(off_diagonal), "elimination")
    leaving = off_diagonal.sum(axis=1)
    pace = MOVING / leaving.max()
    steps = max(int(WORK / (off_diagonal.nnz + 10 * len(leaving))), QUICK_STEPS)
    lazy = (off_diagonal * pace + sparse.diags_array(1 - leaving * pace)).tocsr()
    reaching = _hitting_bounds(lazy)

    def iterated(patience: int) -> Stationary | None:
        with suppress(StopIteration, ConvergenceError):
            longest = next(filter(None, islice(reaching, patience)))
            shares = _settled(lazy, Goal(lambda change: 2 * longest * change, tol / 2, 40 * patience))
            if (bound := 2 * longest * pace * _residual(off_diagonal, shares)) <= tol:
                return Stationary(shares, "iteration", bound)
        return None

    if found := iterated(QUICK_STEPS):
        return found
    with suppress(TooDense):
        return Stationary(stationary_by_elimination(off_diagonal.copy()), "elimination")
    reaching = _hitting_bounds(lazy)
    if found := iterated(steps):
        return found
    raise ConvergenceError(
        f"no stationary distribution can be proven to within {tol:g} for a class of {len(leaving):,} states: it is "
        "too densely connected to eliminate, and mixes too slowly for iteration. A larger tol, or damping, may help"
    )


def _hitting_bounds(lazy: Any) -> Iterator[float | None]:
    """For each further step, a bound on H if a good one is at hand."""
    weight = np.ones(lazy.shape[0])
    for _ in range(5):
        weight = weight @ lazy
    column = np.zeros(len(weight))
    target = int(weight.argmax())
    visits = 0.0
    column[target] = 1
    while True:
        visits = visits + column[target]
        column = lazy @ column
        least = column.min()
        yield 1.01 * visits / least if least > 0.7 * column[target] else None


def _settled(lazy: Any, goal: Goal) -> Array:
    """PageRank's own blocks and loop, at damping 1. Once rounding is all that is left, more steps cannot help."""
    entries = lazy.tocoo()
    links = Links(entries.row.astype(np.uint32), entries.col.astype(np.uint32), entries.data)
    graph = BlockGraph.numbered(lazy.shape[0], [links], weighted=True)
    blocks = graph.local_blocks(JumpModel(lazy.shape[0], 1.0, None, None))
    iterate(
        blocks,
        SolverState(UnlinkedMass(*blocks.map_reduce(BlockState.start))),
        goal._replace(tol=max(goal.tol, goal.bound(4e-16))),
    )
    return blocks.scores() / blocks.scores().sum()


def _residual(off_diagonal: Any, shares: Array) -> float:
    """An upper bound on the L1 imbalance of flows, in extended precision where the machine has it."""
    probabilities = off_diagonal.astype(np.longdouble)
    mass = shares.astype(np.longdouble)
    arriving = mass @ probabilities
    leaving = mass * probabilities.sum(axis=1)
    terms = np.bincount(off_diagonal.indices, minlength=len(mass)) + np.diff(off_diagonal.indptr) + 2
    return float((np.abs(arriving - leaving) + terms * np.finfo(np.longdouble).eps * (arriving + leaving)).sum())
