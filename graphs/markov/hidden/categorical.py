"""States that emit symbols."""

from typing import Any, Self

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.markov.hidden.sequences import ordered
from crawlrank.graphs.markov.hidden.trellis import UNSEEN, Evidence
from crawlrank.graphs.markov.sampling import AliasSampler


class Categorical:
    """`matrix` has a row a state and a column a symbol. Observations are the numbers of columns."""

    axes = 0

    def __init__(self, matrix: Array, symbols: pd.Index) -> None:
        self.matrix = matrix
        self.symbols = symbols
        self.numbered = symbols.dtype.kind in "iu" and symbols.equals(pd.RangeIndex(len(symbols)))
        self.by_symbol = np.ascontiguousarray(matrix.T)
        with np.errstate(divide="ignore"):
            self.logs = np.log(self.by_symbol)

    @classmethod
    def guess(cls, sequences: list[Any], count: int, symbols: pd.Index | None, random: np.random.Generator) -> Self:
        """The symbols' frequencies, disturbed differently for each state so that training can tell them apart."""
        seen = [_column(ordered(sequence)) for sequence in sequences]
        frequencies = pd.Series([symbol for each in seen for symbol in each] if len(seen) != 1 else seen[0])
        if (frequencies := frequencies.value_counts(sort=False)).empty:
            raise InputError("there are no observations to learn from")
        if symbols is None:
            symbols = pd.Index(pd.Categorical(frequencies.index.tolist()).categories, name="symbol")
            if symbols.dtype.kind == "f" and (symbols % 1).any():
                raise InputError('fractions are seldom symbols: pass emissions="gaussian", or name the symbols')
        weights = frequencies.reindex(symbols, fill_value=0).to_numpy(np.float64) + 1
        weights = weights * random.gamma(2, size=(count, len(symbols)))
        return cls(weights / weights.sum(axis=1, keepdims=True), symbols)

    def encode(self, sequence: Any) -> Array:
        given = _column(sequence)
        if self.numbered and len(given) and isinstance(getattr(given, "dtype", None), np.dtype):
            codes = np.asarray(given)
            if codes.dtype.kind in "iu" and codes.min() >= 0 and codes.max() < len(self.symbols):
                return codes.astype(np.int64) if codes.dtype == np.uint64 else codes
        labels = pd.Index(given, tupleize_cols=False)
        try:
            codes = self.symbols.get_indexer(labels.astype(int) if self.numbered and labels.dtype == bool else labels)
        except TypeError:
            raise InputError("a sequence must hold one symbol a step, and this holds sequences") from None
        if (codes < 0).any():
            step = codes.argmin()
            label = labels[step : step + 1].tolist()[0]
            hint = suggestion(label, map(str, self.symbols[:1000])) if isinstance(label, str) else ""
            raise InputError(f"step {step} holds {shown(label)}, which is not a symbol of the model.{hint}")
        return codes

    def evidence(self, observations: Array) -> Evidence:
        return Evidence(observations.astype(np.uint64), self.logs, 0.0)

    def densities(self, evidence: Evidence) -> Array:
        return self.by_symbol

    def draw(self, path: Array, random: np.random.Generator) -> pd.Series:
        return pd.Series(self.symbols.take(AliasSampler(self.matrix).draw(path, random)), name="symbol")

    def parameters(self, states: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self.matrix, states, self.symbols, copy=True)

    def tally(self) -> "Counts":
        return Counts(np.zeros_like(self.by_symbol))

    def refitted(self, tally: "Counts", floor: None) -> Self:
        return type(self)(proportions(tally.by_symbol.T, self.matrix), self.symbols)


class Counts:
    """The expected number of times that each state emits each symbol."""

    def __init__(self, by_symbol: Array) -> None:
        self.by_symbol = by_symbol

    def add(self, observations: Array, posteriors: Array) -> None:
        _count(observations.astype(np.uint64), posteriors, self.by_symbol)


def proportions(counts: Array, otherwise: Array) -> Array:
    """Rows that total 1. A row without counts is taken from `otherwise`."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.divide(counts, totals, out=otherwise.copy(), where=totals > UNSEEN)


def symbol_index(symbols: Any) -> pd.Index:
    index = pd.Index(ordered(symbols), tupleize_cols=False)
    index = (index.to_flat_index() if isinstance(index, pd.MultiIndex) else index).rename("symbol")
    if index.hasnans or not len(index):
        raise InputError("a symbol has no name" if len(index) else "there are no symbols")
    if not index.is_unique:
        raise InputError(f"two symbols are named {shown(index[index.duplicated()].tolist()[0])}")
    return index


def _column(sequence: Any) -> Any:
    shape = getattr(sequence, "shape", ())
    if shape[1:] not in ((), (1,)):
        raise InputError(f"a sequence must hold one symbol a step, and its shape is {shape}")
    return np.asarray(sequence)[:, 0] if shape[1:] else sequence


@kernel
def _count(symbols: Array, posteriors: Array, counts: Array) -> None:
    for step in range(len(symbols)):
        symbol = symbols[step]
        for state in range(counts.shape[1]):
            counts[symbol, state] += posteriors[step, state]
