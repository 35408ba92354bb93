"""The contexts that occur in sequences, stored as a trie. A context is a run of `order` symbols."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.markov.fitting.sequences import Observations


@dataclass(frozen=True)
class Contexts:
    """Level k holds the sorted keys of the runs of k + 1 symbols, and a run's number is its position there.

    A run's key is the number of the run without its last symbol, times the number of symbols, plus that last symbol.
    """

    levels: list[Array]

    def __len__(self) -> int:
        return len(self.levels[-1])

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """For kernels: all levels' keys end to end, and the offset of each level."""
        return np.concatenate(self.levels), np.cumsum([0, *map(len, self.levels)])

    def codes(self, numbers: Array) -> Array:
        """A row of symbol codes for each of these contexts."""
        codes = np.empty((len(numbers), len(self.levels)), np.int64)
        for level in reversed(range(len(self.levels))):
            numbers, codes[:, level] = np.divmod(self.levels[level][numbers], len(self.levels[0]))
        return codes

    def labels(self, symbols: pd.Index, numbers: Array) -> pd.Index:
        """These contexts as tuples of symbols, or at order 1 as the symbols themselves."""
        columns = [symbols[codes] for codes in self.codes(numbers).T]
        labels = columns[0] if len(columns) == 1 else pd.MultiIndex.from_arrays(columns).to_flat_index()
        return labels.rename("state")

    def find(self, windows: Array) -> Array:
        """For each row of symbol codes, the number of that context, or -1 if it was not seen."""
        return _find_contexts(*self.packed, windows.astype(np.int64, copy=False))


def index_contexts(observations: Observations, order: int) -> tuple[Contexts, Array]:
    """The contexts; and for each observation, the number of the context that ends with it, or -1."""
    symbol_count = len(observations.symbols)
    levels = [np.arange(symbol_count)]
    context_at = observations.codes
    for level in range(1, order):
        ends = np.flatnonzero(observations.steps >= level)
        numbers, keys = pd.factorize(context_at[ends - 1] * symbol_count + observations.codes[ends], sort=True)
        context_at = np.full(len(context_at), -1)
        context_at[ends] = numbers
        levels.append(keys)
    return Contexts(levels), context_at


@kernel
def find_context(keys: Array, level_offsets: Array, window: Array) -> int:
    """The number of the context with these symbol codes, or -1."""
    symbol_count = level_offsets[1]
    number = window[0]
    for level in range(1, len(window)):
        level_keys = keys[level_offsets[level] : level_offsets[level + 1]]
        key = number * symbol_count + window[level]
        number = np.searchsorted(level_keys, key)
        if number == len(level_keys) or level_keys[number] != key:
            return -1
    return int(number)


@kernel
def _find_contexts(keys: Array, level_offsets: Array, windows: Array) -> Array:
    return np.array([find_context(keys, level_offsets, window) for window in windows])
