"""Grassmann, Taksar and Heyman's elimination, for dense and for sparse chains.

Removing a state hands its moves on to the states that lead to it. The chance of leaving a state is always taken
as the sum of its moves elsewhere, and never as 1 minus the diagonal. Nothing is subtracted, so every result has a
small relative error, however nearly the chain falls apart.

In a sparse chain, each round eliminates a set of states that are not neighbours, choosing those that add the fewest
entries. What is left is dense, and is eliminated in panels, so that nearly all the work is one matrix product.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.markov.transition_matrix import drop_diagonal

PANEL = 128  # states that are eliminated together in a dense matrix
SMALL = 200  # states, at or below which a matrix is made dense
MAX_DENSE = 10_000  # states of the dense matrix that is left
MAX_FILL = 30_000_000  # entries that a sparse matrix may grow to
TINY = 1e-290  # if a state is left with a smaller probability, terms that underflow may matter


class TooDense(Exception):
    """Elimination would fill the matrix."""


class _Round(NamedTuple):
    eliminated: Array  # places among the states before the round
    kept: Array
    arriving: Any  # from the kept states to the eliminated ones
    onward: Any  # from the eliminated states to the kept ones, given that they are left
    leaving: Array


def stationary_by_elimination(off_diagonal: Any) -> Array:
    """The stationary distribution of an irreducible chain, from its chances off the diagonal, which are overwritten.

    Masses are held as fractions and exponents: along a path, they can fall far below the floats' range and rise again.
    """
    original = off_diagonal.copy()
    rounds, rest, _ = _eliminate_sparse(off_diagonal, np.zeros(off_diagonal.shape[0]))
    order = np.arange(len(rest))
    while (stuck := _factor(factors := rest[np.ix_(order, order)], np.zeros(len(rest)))) < len(rest) - 1:
        if order[-1] != len(rest) - 1:
            raise _out_of_range()
        order[[stuck, -1]] = order[[-1, stuck]]  # one state may be that hard to leave: the last
    fractions: Array = np.zeros(len(rest))
    exponents: Array = np.zeros(len(rest), np.int64)
    fractions[-1] = 0.5
    _dense_masses(factors.T.copy(), fractions, exponents)
    masses = [each[order.argsort()] for each in (fractions, exponents)]
    for done in reversed(rounds):
        columns = done.arriving.tocsc()
        found = _sparse_masses(columns.indptr, columns.indices, columns.data, done.leaving, *masses)
        masses = [_merged(done, *pair) for pair in zip(found, masses, strict=True)]
    fractions, exponents = masses
    if len(lost := np.flatnonzero(fractions == 0)):  # underflow cut them off, which is harmless if they are soon left
        rows = original[lost]
        if not expected_rewards(rows[:, lost], rows @ (fractions > 0), np.ones((len(lost), 1))).max() < 1e-20 / TINY:
            raise _out_of_range()
    shares = np.ldexp(fractions, (exponents - exponents[fractions > 0].max()).clip(-2000, 0))
    return shares / shares.sum()


def expected_rewards(off_diagonal: Any, exits: Array, rewards: Array) -> Array:
    """From each state, the expected total of each column of `rewards`, which are earned at every step until an exit."""
    rounds, rest, exits = _eliminate_sparse(off_diagonal, exits)
    alone = []
    for done in rounds:
        alone.append(rewards[done.eliminated] / done.leaving[:, None])
        rewards = rewards[done.kept] + done.arriving @ alone[-1]
    if _factor(rest, exits) < len(rest):
        raise _out_of_range()
    totals = _solved(rest, _solved(rest, rewards, lower=True), lower=False)
    for done, own in zip(reversed(rounds), reversed(alone), strict=True):
        totals = _merged(done, own + done.onward @ totals, totals)
    if not np.isfinite(totals).all():
        raise _out_of_range()
    return totals


def _out_of_range() -> ConvergenceError:
    return ConvergenceError(
        f"parts of the chain are left with a chance below {TINY:g}, which 64-bit floats cannot follow"
    )


def _merged(done: _Round, eliminated: Array, kept: Array) -> Array:
    whole = np.empty((len(eliminated) + len(kept), *kept.shape[1:]), kept.dtype)
    whole[done.eliminated] = eliminated
    whole[done.kept] = kept
    return whole


def _eliminate_sparse(off_diagonal: Any, exits: Array) -> tuple[list[_Round], Array, Array]:
    rounds: list[_Round] = []
    if not sparse.issparse(off_diagonal):
        return rounds, off_diagonal, exits.copy()
    room = max(MAX_FILL, 3 * off_diagonal.nnz)
    random = np.random.default_rng(0)
    while (size := off_diagonal.shape[0]) > SMALL and off_diagonal.nnz < 0.03 * size**2:
        leaving = off_diagonal.sum(axis=1) + exits
        columns = off_diagonal.tocsc()
        fill = np.diff(off_diagonal.indptr).astype(np.int64) * np.diff(columns.indptr)
        order = np.argsort(fill + random.random(size))[: size * 2 // 3]
        taken = _independent_set(
            order[leaving[order] >= TINY], off_diagonal.indptr, off_diagonal.indices, columns.indptr, columns.indices
        )
        eliminated = np.flatnonzero(taken)
        kept = np.flatnonzero(~taken)
        if len(eliminated) < size / 200 or off_diagonal.nnz + fill[eliminated].sum() / 2 > room:
            break
        staying = off_diagonal[kept]
        onward = sparse.diags_array(1 / leaving[eliminated]) @ off_diagonal[eliminated][:, kept]
        rounds.append(done := _Round(eliminated, kept, staying[:, eliminated], onward, leaving[eliminated]))
        off_diagonal = drop_diagonal(staying[:, kept] + done.arriving @ onward)
        exits = exits[kept] + done.arriving @ (exits[eliminated] / done.leaving)
    if off_diagonal.shape[0] > MAX_DENSE:
        raise TooDense
    return rounds, off_diagonal.toarray(), exits.copy()


def _factor(matrix: Array, exits: Array) -> int:
    """Turn chances into the LU factors of (leaving - chances), in place. Return the first state that cannot be left.

    The factors' entries off the diagonal are all negative, so each subtraction here adds magnitudes.
    """
    np.negative(matrix, out=matrix)
    for start in range(0, len(matrix), PANEL):
        own = slice(start, start + PANEL)
        later = slice(start + PANEL, None)
        panel = matrix[own, own].copy()
        done = _factor_panel(panel, exits[own] - matrix[own, later].sum(axis=1))
        matrix[own, own] = panel
        if done < len(panel):
            return start + done
        if start + PANEL < len(matrix):
            upper = matrix[own, later] = _solved(panel, matrix[own, later], lower=True)
            lower = matrix[later, own] = _solved(panel, matrix[later, own].T, lower=False, trans="T").T
            matrix[later, later] -= lower @ upper
            exits[later] -= lower @ _solved(panel, exits[own], lower=True)
    return len(matrix)


def _solved(factors: Array, values: Array, lower: bool, trans: str = "N") -> Array:
    return np.asarray(solve_triangular(factors, values, trans, lower, unit_diagonal=lower, check_finite=False))


@kernel
def _factor_panel(panel: Array, beyond: Array) -> int:
    for state in range(len(panel)):
        onward = panel[state, state + 1 :]
        leaving = panel[state, state] = beyond[state] - onward.sum()
        if leaving < TINY:
            return state
        for other in range(state + 1, len(panel)):
            share = panel[other, state] = panel[other, state] / leaving
            row = panel[other, state + 1 :]
            for column in range(len(row)):
                row[column] -= share * onward[column]
            beyond[other] -= share * beyond[state]
    return len(panel)


@kernel
def _independent_set(order: Array, out_offsets: Array, targets: Array, in_offsets: Array, sources: Array) -> Array:
    """Take each state in turn, unless a neighbour was taken."""
    taken = np.zeros(len(out_offsets) - 1, np.bool_)
    barred = np.zeros(len(out_offsets) - 1, np.bool_)
    for state in order:
        if not barred[state]:
            taken[state] = True
            for other in targets[out_offsets[state] : out_offsets[state + 1]]:
                barred[other] = True
            for other in sources[in_offsets[state] : in_offsets[state + 1]]:
                barred[other] = True
    return taken


@kernel
def _inflow(
    fractions: Array, exponents: Array, sources: Array, probabilities: Array, leaving: float
) -> tuple[float, int]:
    """The sum of mass times chance over these sources, divided by `leaving`, as a fraction and an exponent."""
    total = 0.0
    top = -(1 << 60)
    for place, source in enumerate(sources):
        term = abs(fractions[source] * probabilities[place])
        if term and exponents[source] > top:
            total = math.ldexp(total, max(top - exponents[source], -4000))
            top = exponents[source]
        if term:
            total += math.ldexp(term, max(exponents[source] - top, -4000))
    fraction, exponent = math.frexp(total / leaving)
    return fraction, exponent + top if total else 0


@kernel
def _dense_masses(columns: Array, fractions: Array, exponents: Array) -> None:
    states = np.arange(len(columns))
    for state in range(len(columns) - 2, -1, -1):
        later = slice(state + 1, None)
        fractions[state], exponents[state] = _inflow(fractions, exponents, states[later], columns[state, later], 1.0)


@kernel
def _sparse_masses(
    offsets: Array, sources: Array, probabilities: Array, leaving: Array, fractions: Array, exponents: Array
) -> tuple[Array, Array]:
    found = np.empty(len(leaving))
    powers = np.empty(len(leaving), np.int64)
    for state in range(len(leaving)):
        own = slice(offsets[state], offsets[state + 1])
        found[state], powers[state] = _inflow(fractions, exponents, sources[own], probabilities[own], leaving[state])
    return found, powers
