"""Hitting times and absorption probabilities: what a walk gathers until it leaves a set of states."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.markov.classes import Classes, adjacency
from crawlrank.graphs.markov.elimination import TooDense, accumulated
from crawlrank.graphs.markov.moves import Moves, check_fits
from crawlrank.graphs.markov.stationary import DIRECT_STATES, QUICK_STEPS

TOL = 1e-6  # of a column's largest value, where it is found by iteration


def hitting_times(moves: Moves, targets: Array) -> Array:
    """By state. A walk that may never arrive takes infinitely long on average."""
    never, sure, doubtful, target = range(4)
    inward, labels = adjacency(moves.rows.tocsc()), np.full(moves.size, never, np.int32)
    labels[targets] = target
    inward.relabel_reachable(labels, labels == target, never, sure)
    inward.relabel_reachable(labels, labels == never, sure, doubtful)
    times, walking = np.where(labels == target, 0.0, np.inf), np.flatnonzero(labels == sure)
    times[walking] = _gathered(moves, walking, 1.0 * (walking < moves.states)[:, None])[:, 0]
    return times[: moves.states]


def absorption(moves: Moves, classes: Classes) -> Array:
    """By state, the chance of ending in each closed class."""
    closed = np.flatnonzero(classes.closed)
    check_fits(moves.states * len(closed), "the table of absorption probabilities")
    is_settled = np.isin(classes.of, closed)
    chances, walking = np.zeros((moves.size, len(closed))), np.flatnonzero(~is_settled)
    chances[is_settled, closed.searchsorted(classes.of[is_settled])] = 1
    chances[walking] = 1 if len(closed) == 1 else _gathered(moves, walking, moves.matrix[walking] @ chances)
    return chances[: moves.states]


def _gathered(moves: Moves, members: Array, gains: Array) -> Array:
    if not len(members):
        return gains
    among, exits = moves.leaving(members)
    is_large = sparse.issparse(among) and len(members) > DIRECT_STATES
    if is_large and gains.shape[1] <= 10 and (found := _iterated(among, exits, gains, QUICK_STEPS)) is not None:
        return found
    with suppress(TooDense):
        return accumulated(among, exits, gains)
    if (found := _iterated(among, exits, gains, 20 * QUICK_STEPS)) is None:
        raise ConvergenceError(
            f"no answer can be proven to within {TOL:g}: {len(members):,} states are too densely connected "
            "to eliminate, and are left too slowly for iteration"
        )
    return found


def _iterated(among: Any, exits: Array, gains: Array, steps: int) -> Array | None:
    """A residual is itself a gain at every step. So its largest entry, times the expected steps, bounds the error."""
    leaving = among.sum(axis=1) + exits
    system, scaling = (sparse.diags_array(leaving) - among).tocsr(), sparse.diags_array(1 / leaving)
    precise = among.astype(np.longdouble)
    precise_leaving = precise.sum(axis=1) + exits

    def solved(wanted: Array) -> tuple[Array, float]:
        found, residual = np.zeros(len(wanted)), wanted
        with np.errstate(all="ignore"):
            for _ in range(3):  # restarts refine the answer, and get past the method's breakdowns
                scale = np.abs(residual).max() or 1.0
                step, failed = bicgstab(system, residual / scale, rtol=1e-7, maxiter=steps, M=scaling)
                found = found + scale * step
                residual = (wanted - precise_leaving * found + precise @ found).astype(np.float64)
                if failed > 0 or np.abs(residual).max() <= 1e-15 * np.abs(found).max():
                    break
        return found, float(np.abs(residual).max())

    lengths, slack = solved(np.ones(len(leaving)))
    if not slack < 0.5:
        return None
    columns = [(lengths, slack) if (column == 1).all() else solved(column) for column in gains.T]
    proven = all(worst * lengths.max() / (1 - slack) <= TOL * max(found.max(), 1) for found, worst in columns)
    return np.column_stack([found for found, _ in columns]).clip(0) if proven else None
