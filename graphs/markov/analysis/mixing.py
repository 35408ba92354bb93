"""Many steps at once, and how fast a chain forgets its start."""

import cmath
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.markov.analysis.classes import Classes
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix, check_fits, drop_diagonal

DENSE_STATES = 2000  # the most for which dense powers and eigenvalues are computed
STARTS = 8  # the starting states from which a larger chain is followed
WORK = 2e10  # roughly the arithmetic operations allowed for one estimate
MAX_BYTES = 2 << 30  # for the stored powers of the matrix


class MixingTime(int):
    """A number of steps. Unless it is `exact`, it is the worst of a few starts, and so may be too low."""

    exact = True

    def __repr__(self) -> str:
        return f"{int(self)}" if self.exact else f"at least {int(self)} (an estimate from {STARTS} starts)"


class Spectrum(NamedTuple):
    second_eigenvalue: complex
    gap: float  # not taken from the rounded eigenvalue, which would lose a gap below 1e-16


def power(matrix: Any, steps: int) -> Any:
    """By repeated squaring."""
    result = sparse.eye_array(matrix.shape[0], format="csr") if sparse.issparse(matrix) else np.eye(len(matrix))
    for digit in f"{steps:b}":
        result = _product(result, result)
        result = _product(result, matrix) if digit == "1" else result
    return result


def distribution_after(transitions: TransitionMatrix, start: Array, steps: int) -> Array:
    if (
        transitions.state_count <= DENSE_STATES
        and steps * (transitions.csr.nnz + 20_000) > transitions.state_count**3 * steps.bit_length() / 20
    ):
        return start @ power(transitions.dense(), steps)
    for _ in range(steps):
        start, before = transitions.step(start), start
        if np.abs(start - before).sum() * steps <= 1e-15:  # no later step moves it further than this one
            break
    return start / start.sum()


def spectrum(transitions: TransitionMatrix, classes: Classes) -> Spectrum:
    if classes.closed.sum() > 1:
        return Spectrum(1, 0.0)
    if (period := int(classes.period[classes.closed][0])) > 1:
        return Spectrum(-1 if period == 2 else cmath.rect(1, cmath.tau / period), 0.0)
    if transitions.state_count == 1:
        return Spectrum(0, 1.0)
    if transitions.state_count <= DENSE_STATES:
        # The eigenvalues less 1, from a matrix whose diagonal does not round a small chance of leaving away.
        change = drop_diagonal(transitions.dense().copy())
        shifts = np.linalg.eigvals(change - np.diag(change.sum(axis=1)))
        shifts = np.delete(shifts, np.abs(shifts).argmin())
    else:
        shifts = _leading_eigenvalues(transitions) - 1
    gaps = -(2 * shifts.real + np.abs(shifts) ** 2) / (1 + np.abs(1 + shifts))
    value = complex(1 + shifts[gaps.argmin()])
    return Spectrum(complex(value.real, abs(value.imag)), float(gaps.min().clip(0, 1)))


def mixing_time(transitions: TransitionMatrix, limit: Array, eps: float) -> MixingTime:
    """A binary search over the matrix's repeated squares, which works because the distance never grows."""
    if transitions.state_count > DENSE_STATES:
        return _estimate(transitions, limit, eps)
    reached = np.eye(transitions.state_count)
    steps = 0
    powers = [transitions.dense()]
    if _distance(reached, limit) <= eps:
        return MixingTime(0)
    while _distance(powers[-1], limit) > eps:
        if len(powers) > 1100 or len(powers) * reached.nbytes > MAX_BYTES:
            raise ConvergenceError(f"the chain is not within {eps:g} of its limit after 2**{len(powers) - 1} steps")
        powers.append(_product(powers[-1], powers[-1]))
    for digit in reversed(range(len(powers) - 1)):
        if _distance(further := _product(reached, powers[digit]), limit) > eps:
            reached = further
            steps = steps + 2**digit
    return MixingTime(steps + 1)


def distances(transitions: TransitionMatrix, limit: Array) -> Iterator[float]:
    """The worst distance from the limit after 0, 1, 2 and so on steps: from all starts, or from a few of many."""
    if transitions.state_count <= 200:
        starts = np.arange(transitions.state_count)
    else:  # rare states tend to be remote, and so do the ends of the numbering
        drawn = np.random.default_rng(0).integers(transitions.state_count, size=STARTS - 4)
        starts = np.r_[limit.argmin(), limit.argmax(), 0, transitions.state_count - 1, drawn]
    rows = 1.0 * (starts[:, None] == np.arange(transitions.state_count))
    while True:
        yield _distance(rows, limit)
        rows = transitions.step(rows)


def unabsorbed(transitions: TransitionMatrix, is_transient: Array) -> Iterator[float]:
    """From the worst start, the chance of being outside all closed classes after 0, 1, 2 and so on steps."""
    probabilities = 1.0 * is_transient
    while True:
        yield float(probabilities.max())
        probabilities = transitions.expected(probabilities)


def _estimate(transitions: TransitionMatrix, limit: Array, eps: float) -> MixingTime:
    most = int(WORK / STARTS / (transitions.csr.nnz + 10 * transitions.state_count))
    for steps, distance in zip(range(most), distances(transitions, limit), strict=False):
        if distance <= eps:
            found = MixingTime(steps)
            found.exact = False
            return found
    raise ConvergenceError(
        f"the mixing time is at least {most:,} steps, which is as far as a chain this large is followed"
    )


def _distance(rows: Array, limit: Array) -> float:
    return float(np.abs(rows - limit).sum(axis=1).max() / 2)


def _product(left: Any, right: Any) -> Any:
    """Rows are scaled back to 1, or squaring would double their rounding each time."""
    if not sparse.issparse(left):
        return (product := left @ right) / product.sum(axis=1, keepdims=True)
    terms = sparse.csr_array((np.ones(left.nnz), left.indices, left.indptr), left.shape) @ np.diff(right.indptr)
    check_fits(np.minimum(terms, len(terms)).sum(), "that power of the matrix")
    return sparse.diags_array(1 / (product := left @ right).sum(axis=1)) @ product


def _leading_eigenvalues(transitions: TransitionMatrix) -> Array:
    """Of the chain's action on vectors that total 0, which has every eigenvalue but the first."""
    size = transitions.state_count
    action = LinearOperator(
        (size, size), lambda vector: transitions.step(vector.ravel() - vector.mean()), dtype=np.float64
    )
    start = np.random.default_rng(0).standard_normal(size)
    restarts = max(int(WORK / 40 / (transitions.csr.nnz + 60 * size)), 3)
    if np.abs(transitions.step(start - start.mean())).max() < 1e-13:
        return np.zeros(1)
    try:
        return np.asarray(eigs(action, 3, v0=start, ncv=40, tol=1e-8, maxiter=restarts, return_eigenvectors=False))
    except ArpackError:
        raise ConvergenceError(
            f"the second eigenvalue of {size:,} states did not settle: too many others are nearly as large. "
            "mixing_time() gives an estimate that does not need it"
        ) from None
