"""The backward pass: each state's probability given the whole sequence, and the expected number of each move.

    P(i at t, j at t + 1) = filtered(t, i) * transitions(i, j) / predicted(t + 1, j) * posterior(t + 1, j)

Unlike the textbook's betas these are probabilities, so one that underflows is truly negligible. The forward pass keeps
one row a block, and is run again for each block on the way back: cheaper than a table of all steps, and far smaller.
"""

from collections.abc import Iterator

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.markov.hidden.forward import SURE, Forward, arrivals, multiply
from crawlrank.graphs.markov.hidden.trellis import HiddenChain, Trellis


class Backward:
    """Runs the forward pass when made. `counts` is complete once `blocks` is exhausted."""

    def __init__(self, trellis: Trellis) -> None:
        self.forward = Forward(trellis)
        self.checkpoints: list[Array] = []
        self.log_likelihood = self.forward.sweep(self.checkpoints)
        self.counts = np.zeros_like(trellis.chain.matrix)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """Steps and their posteriors, last block first. Each table is overwritten by the next."""
        forward = self.forward
        trellis = self.forward.trellis
        matrix = trellis.chain.matrix
        posteriors = np.zeros_like(forward.filtered)
        reverse = np.ascontiguousarray(matrix.T)
        for steps, before in zip([*trellis.blocks()][::-1], self.checkpoints[::-1], strict=True):
            length = steps.stop - steps.start
            if steps.stop < len(trellis.observations):
                forward.run(steps, before)
            posteriors[length] = posteriors[0]
            firsts = trellis.firsts(steps)
            filtered = forward.filtered
            ratios = forward.predicted
            _smooth(trellis.chain, reverse, firsts, filtered, ratios, posteriors, self.counts)
            self.counts += matrix * _outer_sum(filtered, ratios[:length])
            yield steps, posteriors[1 : length + 1]


@kernel
def _smooth(
    chain: HiddenChain,
    reverse: Array,
    firsts: Array,
    filtered: Array,
    predicted: Array,
    posteriors: Array,
    counts: Array,
) -> None:
    """Fill `posteriors`, whose rows match those of `filtered`, from its last row up.

    A prediction becomes the ratio of the posterior to it. Where it is below `SURE` it becomes 0 instead, and the moves
    into that state are added to `counts` here.
    """
    count = len(reverse)
    length = len(firsts) - 1
    shares = np.empty(count)
    faint = np.empty(count)
    for back in range(length):
        step = length - 1 - back
        if firsts[step + 1]:
            for j in range(count):
                posteriors[step + 1, j] = max(filtered[step + 1, j], 0.0)
        if firsts[step]:
            for j in range(count):
                predicted[step, j] = 0.0
            continue
        doubtful = False
        for j in range(count):
            sure = predicted[step, j] >= SURE
            predicted[step, j] = posteriors[step + 1, j] / predicted[step, j] if sure else 0.0
            faint[j] = 0.0 if sure else posteriors[step + 1, j]
            doubtful |= faint[j] > 0
        multiply(predicted, step, reverse, posteriors, step)
        for i in range(count):
            posteriors[step, i] *= max(filtered[step, i], 0.0)
        if doubtful:
            _share_out(chain, filtered, step, faint, shares, posteriors, counts)
        if step == 0:  # once a block is enough to stop rounding errors from adding up
            posteriors[0] /= posteriors[0].sum()


@kernel
def _share_out(
    chain: HiddenChain, filtered: Array, step: int, faint: Array, shares: Array, posteriors: Array, counts: Array
) -> None:
    """Hand the posteriors in `faint` back to the states of the step before, by way of logarithms."""
    for j in range(len(faint)):
        if faint[j] > 0:
            _, total = arrivals(chain.offsets, chain.sources, chain.logs, filtered, step, j, shares)
            for move in range(chain.offsets[j + 1] - chain.offsets[j]):
                source = chain.sources[chain.offsets[j] + move]
                share = faint[j] * shares[move] / total
                posteriors[step, source] += share
                counts[source, j] += share


@kernel
def _outer_sum(filtered: Array, ratios: Array) -> Array:
    """`filtered.T @ ratios`, less negative entries, in an order that no BLAS or thread count changes."""
    length, count = ratios.shape
    sums = np.zeros((count, count))
    for quarter in range(length // 4):
        t = 4 * quarter
        for i in range(count):
            a = max(filtered[t, i], 0.0)
            b = max(filtered[t + 1, i], 0.0)
            c = max(filtered[t + 2, i], 0.0)
            d = max(filtered[t + 3, i], 0.0)
            for j in range(count):
                sums[i, j] += (a * ratios[t, j] + b * ratios[t + 1, j]) + (c * ratios[t + 2, j] + d * ratios[t + 3, j])
    for t in range(length - length % 4, length):
        for i in range(count):
            for j in range(count):
                sums[i, j] += max(filtered[t, i], 0.0) * ratios[t, j]
    return sums
