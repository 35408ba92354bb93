"""The likeliest path of states, by Viterbi's algorithm in logarithms. Ties go to the earlier state."""

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, add_exactly, kernel
from crawlrank.graphs.markov.hidden.forward import checked
from crawlrank.graphs.markov.hidden.trellis import Trellis


def best_path(trellis: Trellis) -> tuple[Array, float]:
    """For one sequence: the path, and the log probability of it and the observations together."""
    with np.errstate(divide="ignore"):
        scores = np.log(trellis.chain.initial)
        log_matrix = np.log(trellis.chain.matrix)
    pointers = np.empty((len(trellis.observations), len(scores)), np.min_scalar_type(len(scores) - 1))
    total = 0.0
    lost = 0.0
    for steps in trellis.blocks():
        rows, logs, shift = trellis.emissions.evidence(trellis.observations[steps])
        done, log = _advance(log_matrix, steps.start == 0, rows, logs, scores, pointers[steps])
        if done < len(rows):
            raise trellis.dead_end(steps.start + done)
        total, lost = add_exactly(total, lost, log + shift)
    return _trace(pointers, int(scores.argmax())), checked(total + lost)


@kernel
def _advance(
    log_matrix: Array, first: bool, rows: Array, logs: Array, scores: Array, pointers: Array
) -> tuple[int, float]:
    """Returns the number of steps before the first impossible one, and what they add to the best score."""
    count = len(scores)
    log = 0.0
    best = scores.copy()
    sources = np.zeros(count, np.int64)
    for step in range(len(rows)):
        if step or not first:
            _best_moves(scores, log_matrix, best, sources)
        row = rows[step]
        top = -np.inf
        for j in range(count):
            best[j] += logs[row, j]
            top = max(top, best[j])
            pointers[step, j] = sources[j]
        if top == -np.inf:
            return step, log
        # The best score stays at 0, or an outlier would round away the differences of all later steps.
        for j in range(count):
            scores[j] = best[j] - top
        log += top
    return len(rows), log


@kernel
def _best_moves(scores: Array, log_matrix: Array, best: Array, sources: Array) -> None:
    count = len(scores)
    for j in range(count):
        best[j] = -np.inf
    # Four rows at a time, for a quarter of the loads and stores of the best so far.
    for quarter in range(count // 4):
        i = 4 * quarter
        a = scores[i]
        b = scores[i + 1]
        c = scores[i + 2]
        d = scores[i + 3]
        for j in range(count):
            low = _better(a + log_matrix[i, j], i, b + log_matrix[i + 1, j], i + 1)
            high = _better(c + log_matrix[i + 2, j], i + 2, d + log_matrix[i + 3, j], i + 3)
            score, source = _better(low[0], low[1], high[0], high[1])
            best[j], sources[j] = _better(best[j], sources[j], score, source)
    for i in range(count - count % 4, count):
        a = scores[i]
        for j in range(count):
            best[j], sources[j] = _better(best[j], sources[j], a + log_matrix[i, j], i)


@kernel
def _better(score: float, source: int, rival: float, other: int) -> tuple[float, int]:
    return (rival if rival > score else score), (other if rival > score else source)


@kernel
def _trace(pointers: Array, state: int) -> Array:
    path = np.empty(len(pointers), np.int64)
    for step in range(len(pointers) - 1, -1, -1):
        path[step] = state
        state = pointers[step, state]
    return path
