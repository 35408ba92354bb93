"""Transition counts of any order, and the probabilities that they give. Only contexts that were seen are stored."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.fitting.contexts import Contexts, index_contexts
from crawlrank.graphs.markov.fitting.sequences import Observations, read_observations
from crawlrank.graphs.markov.transition_matrix import Jump, TransitionMatrix

MAX_ORDER = 100


class TransitionCounts:
    """How often each symbol followed each context. The contexts are the states of the fitted chain."""

    def __init__(self, observations: Observations, order: int, smoothing: float) -> None:
        self.order = order
        self.smoothing = smoothing
        self.symbols = observations.symbols
        self.contexts, context_at = index_contexts(observations, order)
        self.states = self.contexts.labels(self.symbols, np.arange(len(self.contexts)))
        self.matrix = count_matrix(observations, self.contexts, context_at, np.flatnonzero(observations.steps >= order))
        self.totals = self.matrix.sum(axis=1)
        # How many sequences start with each context.
        self.start_counts = np.bincount(context_at[observations.steps == order - 1], minlength=len(self.contexts))

    def initial(self) -> Array:
        weights = self.start_counts + self.smoothing
        return weights / weights.sum()

    def probabilities(self, counts: Array, totals: Array) -> Array:
        """Smoothed counts as shares of their smoothed totals, or 0 where a total is 0."""
        return (counts + self.smoothing) / np.maximum(totals + self.smoothing * len(self.symbols), 1e-300)

    def table(self) -> pd.DataFrame:
        seen = self.matrix.tocoo()
        return pd.DataFrame(
            {
                "source": self.states[seen.row],
                "target": self.symbols[seen.col],
                "count": seen.data,
                "probability": self.probabilities(seen.data, self.totals[seen.row]),
            }
        )

    def transition_matrix(self) -> TransitionMatrix:
        """Smoothing becomes a uniform jump, so that the matrix stays sparse. A state with no way out stays put."""
        size = len(self.states)
        seen = self.matrix.tocoo()
        added = self.smoothing * len(self.symbols)  # to each row's total
        never_left = np.flatnonzero(self.totals + added == 0)
        sources = np.append(seen.row, never_left)
        targets = np.append(self._next_states(seen.row, seen.col), never_left)
        probabilities = np.append(seen.data / (self.totals[seen.row] + added), np.ones(len(never_left)))
        jumps = [Jump(added / (self.totals + added), np.full(size, 1 / size))] if added else []
        return TransitionMatrix.with_jumps(sparse.csr_array((probabilities, (sources, targets)), (size, size)), jumps)

    def _next_states(self, contexts: Array, symbols: Array) -> Array:
        """The state that each of these transitions leads to."""
        if self.order == 1:
            return symbols
        if self.smoothing:
            raise InputError(
                "a smoothed n-gram model has no matrix over its stored contexts. Fit without smoothing for that"
            )
        return self.contexts.find(np.column_stack([self.contexts.codes(contexts)[:, 1:], symbols]))


def count_sequences(sequences: Any, order: int, smoothing: float, **options: Any) -> TransitionCounts:
    """Check the arguments of `MarkovChain.fit`, and count."""
    order = checked_order(order)
    observations = read_observations(sequences, **options)
    if not (isinstance(smoothing, int | float | np.number) and 0 <= smoothing < math.inf):
        raise InputError(f"smoothing must be a number of at least 0, not {shown(smoothing)}")
    if observations.steps.max() < order:
        raise InputError(f"a transition of order {order} takes {order + 1} states, and no sequence is that long")
    return TransitionCounts(observations, order, float(smoothing))


def checked_order(order: Any) -> int:
    if checks.whole_number(order, "order", 1) > MAX_ORDER:
        raise InputError(f"order is {order}, and the limit is {MAX_ORDER}")
    return int(order)


def count_matrix(observations: Observations, contexts: Contexts, context_at: Array, positions: Array) -> Any:
    """Count the observations at these positions: a row for the context before each, and a column for its symbol."""
    cells = context_at[positions - 1], observations.codes[positions]
    return sparse.csr_array((np.ones(len(positions), np.int64), cells), (len(contexts), len(observations.symbols)))
