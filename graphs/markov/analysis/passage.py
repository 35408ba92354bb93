"""Hitting times and absorption probabilities: the expected rewards of a walk until it leaves a set of states."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.markov.analysis.classes import Classes, adjacency
from crawlrank.graphs.markov.analysis.elimination import TooDense, expected_rewards
from crawlrank.graphs.markov.analysis.stationary import DIRECT_STATES, QUICK_STEPS
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix, check_fits

TOL = 1e-6  # of a column's largest value, where it is found by iteration


def hitting_times(transitions: TransitionMatrix, targets: Array) -> Array:
    """By state. A walk that may never arrive takes infinitely long on average."""
    never, sure, doubtful, target = range(4)
    inward = adjacency(transitions.csr.tocsc())
    labels = np.full(transitions.size, never, np.int32)
    labels[targets] = target
    inward.relabel_reachable(labels, labels == target, never, sure)
    inward.relabel_reachable(labels, labels == never, sure, doubtful)
    times = np.where(labels == target, 0.0, np.inf)
    walking = np.flatnonzero(labels == sure)
    times[walking] = _rewards_until_exit(transitions, walking, 1.0 * (walking < transitions.state_count)[:, None])[:, 0]
    return times[: transitions.state_count]


def absorption_probabilities(transitions: TransitionMatrix, classes: Classes) -> Array:
    """By state, the chance of ending in each closed class."""
    closed = np.flatnonzero(classes.closed)
    check_fits(transitions.state_count * len(closed), "the table of absorption probabilities")
    is_settled = np.isin(classes.labels, closed)
    probabilities = np.zeros((transitions.size, len(closed)))
    walking = np.flatnonzero(~is_settled)
    probabilities[is_settled, closed.searchsorted(classes.labels[is_settled])] = 1
    probabilities[walking] = (
        1
        if len(closed) == 1
        else _rewards_until_exit(transitions, walking, transitions.matrix[walking] @ probabilities)
    )
    return probabilities[: transitions.state_count]


def _rewards_until_exit(transitions: TransitionMatrix, members: Array, rewards: Array) -> Array:
    if not len(members):
        return rewards
    off_diagonal, exits = transitions.restricted_to(members)
    is_large = sparse.issparse(off_diagonal) and len(members) > DIRECT_STATES
    if (
        is_large
        and rewards.shape[1] <= 10
        and (found := _iterated(off_diagonal, exits, rewards, QUICK_STEPS)) is not None
    ):
        return found
    with suppress(TooDense):
        return expected_rewards(off_diagonal, exits, rewards)
    if (found := _iterated(off_diagonal, exits, rewards, 20 * QUICK_STEPS)) is None:
        raise ConvergenceError(
            f"no answer can be proven to within {TOL:g}: {len(members):,} states are too densely connected "
            "to eliminate, and are left too slowly for iteration"
        )
    return found


def _iterated(off_diagonal: Any, exits: Array, rewards: Array, steps: int) -> Array | None:
    """A residual acts as a reward at every step. So its largest entry, times the expected steps, bounds the error."""
    leaving = off_diagonal.sum(axis=1) + exits
    system = (sparse.diags_array(leaving) - off_diagonal).tocsr()
    scaling = sparse.diags_array(1 / leaving)
    precise = off_diagonal.astype(np.longdouble)
    precise_leaving = precise.sum(axis=1) + exits

    def solved(wanted: Array) -> tuple[Array, float]:
        found = np.zeros(len(wanted))
        residual = wanted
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
    columns = [(lengths, slack) if (column == 1).all() else solved(column) for column in rewards.T]
    proven = all(worst * lengths.max() / (1 - slack) <= TOL * max(found.max(), 1) for found, worst in columns)
    return np.column_stack([found for found, _ in columns]).clip(0) if proven else None
