"""The forward pass: each state's probability given the observations so far, and their likelihood.

    predicted(t) = filtered(t - 1) @ transitions        filtered(t) = predicted(t) * densities(t) / total(t)

Dividing by the total keeps the likeliest state in range, but not the others, and one that has underflowed may later be
the only one left. Logarithms throughout would be safe and many times slower. So a filtered probability below 1e-280
is stored as its logarithm, and is recognised by being negative. The matrix product skips those. Only a result
below `SURE`, to which they could matter, is worked out again in logarithms.
"""

import math

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, add_exactly, kernel, unsigned
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov.hidden.trellis import HiddenChain, Trellis

SURE = 1e-250
_LOG_FAINT = math.log(1e-280)
_DOMINANT = 1e-220  # in a total above this, terms below SURE are lost in rounding
_AMPLE = 1e-100  # so they are if the total and every transition probability are above this
_LOG_NEGLIGIBLE = math.log(1e-30)


class Forward:
    """One block's tables. Row t + 1 of `filtered` is for its step t, and row 0 for the step before the block."""

    def __init__(self, trellis: Trellis) -> None:
        self.trellis = trellis
        self.filtered = np.zeros((trellis.block + 1, len(trellis.chain.initial)))
        self.predicted = np.empty_like(self.filtered[1:])

    def run(self, steps: slice, before: Array) -> float:
        """Fill the tables, and return the log likelihood of these steps given the earlier ones."""
        trellis = self.trellis
        self.filtered[0] = before
        evidence = trellis.emissions.evidence(trellis.observations[steps])
        densities = trellis.emissions.densities(evidence)
        firsts = trellis.firsts(steps)
        done, log = _filter(
            trellis.chain, firsts, evidence.rows, densities, evidence.logs, self.filtered, self.predicted
        )
        if done < len(evidence.rows):
            raise trellis.dead_end(steps.start + done)
        return log + evidence.shift

    def sweep(self, checkpoints: list[Array] | None = None) -> float:
        """The log likelihood of all steps. Each block's `before` is added to `checkpoints`."""
        total = 0.0
        lost = 0.0
        for steps in self.trellis.blocks():
            before = self.filtered[-1].copy()
            if checkpoints is not None:
                checkpoints.append(before)
            total, lost = add_exactly(total, lost, self.run(steps, before))
        return checked(total + lost)


def checked(log: float) -> float:
    if not math.isfinite(log):
        raise InputError("the observations are so far from the means that their log density overflows")
    return log


@kernel
def multiply(vectors: Array, row: int, matrix: Array, products: Array, into: int) -> None:
    """`products[into] = vectors[row] @ matrix`, less negative entries. Whole tables are passed: views cost more."""
    count = len(matrix)
    source = unsigned(row)
    target = unsigned(into)
    for j in range(count):
        products[target, j] = 0.0
    # Four rows at a time, for a quarter of the loads and stores of the sums.
    for quarter in range(count // 4):
        i = 4 * quarter
        a = max(vectors[source, i], 0.0)
        b = max(vectors[source, i + 1], 0.0)
        c = max(vectors[source, i + 2], 0.0)
        d = max(vectors[source, i + 3], 0.0)
        for j in range(count):
            products[target, j] += (a * matrix[i, j] + b * matrix[i + 1, j]) + (
                c * matrix[i + 2, j] + d * matrix[i + 3, j]
            )
    for i in range(count - count % 4, count):
        a = max(vectors[source, i], 0.0)
        for j in range(count):
            products[target, j] += a * matrix[i, j]


@kernel
def arrivals(
    offsets: Array, sources: Array, logs: Array, filtered: Array, row: int, state: int, shares: Array
) -> tuple[float, float]:
    """The probability of each move into `state`, as `shares` times exp(scale). Returns the scale and their total."""
    start = offsets[state]
    count = offsets[state + 1] - offsets[state]
    scale = -np.inf
    total = 0.0
    for move in range(count):
        shares[move] = _log(filtered[row, sources[start + move]]) + logs[start + move]
        scale = max(scale, shares[move])
    for move in range(count):
        gap = shares[move] - scale
        shares[move] = 1.0 if gap == 0 else math.exp(gap) if gap > _LOG_NEGLIGIBLE else 0.0
        total += shares[move]
    return scale, total


@kernel
def _log(stored: float) -> float:
    return stored if stored < 0 else math.log(stored)


@kernel
def _filter(
    chain: HiddenChain, firsts: Array, rows: Array, densities: Array, logs: Array, filtered: Array, predicted: Array
) -> tuple[int, float]:
    """Returns the number of steps before the first impossible one, and their log likelihood."""
    initial = chain.initial
    matrix = chain.matrix
    # Where every move is likely enough, the leading states feed all others, and what underflows is never missed.
    is_well_mixed = chain.logs.size == matrix.size and chain.logs.min() > math.log(_AMPLE)
    count = len(matrix)
    shares = np.empty(len(matrix))
    log = 0.0
    product = 1.0
    for step in range(len(rows)):
        row = rows[step]
        if firsts[step]:
            for j in range(count):
                predicted[step, j] = initial[j]
        else:
            multiply(filtered, step, matrix, predicted, step)
        total = 0.0
        may_underflow = False
        for j in range(count):
            joint = predicted[step, j] * densities[row, j]
            filtered[step + 1, j] = joint
            total += joint
            may_underflow |= joint < SURE
        if may_underflow and not (is_well_mixed and total > _AMPLE):
            log += _finish_in_logs(chain, firsts[step], logs, row, filtered, predicted, step, total, shares)
            if log == -np.inf:
                return step, log
            continue
        inverse = 1 / total
        for j in range(count):
            filtered[step + 1, j] *= inverse
        product *= total
        if product < 1e-50:  # one logarithm serves many steps, and a further total of SURE still fits
            log = log + math.log(product)
            product = 1.0
    return len(rows), log + math.log(product)


@kernel
def _finish_in_logs(
    chain: HiddenChain,
    first: bool,
    logs: Array,
    row: int,
    filtered: Array,
    predicted: Array,
    step: int,
    total: float,
    shares: Array,
) -> float:
    """Finish a step at which some joint probability is below `SURE`. Returns the logarithm of their total."""
    offsets, sources, move_logs = chain.offsets, chain.sources, chain.logs  # unpacked once, to spare reference counts
    now = step + 1
    count = filtered.shape[1]
    scale = -np.inf
    for j in range(count):
        if filtered[now, j] < SURE:
            if logs[row, j] == -np.inf:
                filtered[now, j] = -np.inf
            elif first or predicted[step, j] >= SURE:
                filtered[now, j] = math.log(predicted[step, j]) + logs[row, j]
            else:
                top, weight = arrivals(offsets, sources, move_logs, filtered, step, j, shares)
                filtered[now, j] = top + (0.0 if weight == 1 else math.log(weight)) + logs[row, j]
    if total >= _DOMINANT:
        scale = math.log(total)
        weight = 1.0
    else:
        for j in range(count):
            filtered[now, j] = _log(filtered[now, j])
            scale = max(scale, filtered[now, j])
        if scale == -np.inf:
            return scale
        weight = 0.0
        for j in range(count):
            weight += math.exp(filtered[now, j] - scale)
    # The weight is kept apart from the scale, which after an outlier is large enough to swallow it.
    log_weight = math.log(weight)
    for j in range(count):
        if filtered[now, j] > 0:
            filtered[now, j] /= total
        else:
            log = filtered[now, j] - scale - log_weight
            filtered[now, j] = math.exp(log) if log > _LOG_FAINT else log
    return scale + log_weight
