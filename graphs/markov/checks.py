"""Users' matrices, distributions, states and counts, checked once where they enter."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown, suggestion

SLACK = 1e-7  # that a total may be off by: enough for float32 and eight typed digits


def array_or_list(items: Any) -> Any:
    """An array or a pandas object as it is, and any other iterable as a list."""
    return items if hasattr(items, "dtype") else list(items)


def state_index(states: Any, count: int) -> pd.Index:
    """The labels of so many states. By default 0, 1, 2 and so on."""
    if states is None:
        return pd.RangeIndex(count, name="state")
    index = pd.Index(array_or_list(states), tupleize_cols=False)
    index = (index.to_flat_index() if isinstance(index, pd.MultiIndex) else index).rename("state")
    if len(index) != count:
        raise InputError(f"there are {count:,} states, and {len(index):,} names for them")
    if index.hasnans or not index.is_unique:
        raise InputError(
            "a state has no name"
            if index.hasnans
            else f"two states are named {shown(index[index.duplicated()].tolist()[0])}"
        )
    return index


def positions(states: pd.Index, labels: Any) -> Array:
    """The place of each label among the states. Raises `InputError` for one that is no state."""
    given = pd.Index(array_or_list(labels), tupleize_cols=False)
    found = states.get_indexer(given)
    if (found < 0).any():
        row = found.argmin()
        label = given[row : row + 1].tolist()[0]
        raise InputError(f"{shown(label)} is not a state.{suggestion(str(label), map(str, states[:1000]))}")
    return found


def probability_rows(matrix: Any, what: str, rows: Sequence[Any] | pd.Index | None = None) -> Any:
    """A copy in float64, CSR if it was sparse, whose rows total 1. Messages call it `what`, and its rows by `rows`."""
    values = numbers(matrix, what)
    if values.ndim != 2 or not all(values.shape):
        raise InputError(f"{what} must have rows and columns, and its shape is {values.shape}")

    def row_name(row: int) -> str:
        return f"{what}: row {row if rows is None else shown(next(iter(rows[row : row + 1])))}"

    entries = values.data if sparse.issparse(values) else values.ravel()
    if len(entries) and not (entries.min() >= 0 and entries.max() < np.inf):
        bad = int(np.argmin((entries >= 0) & (entries < np.inf)))
        row = np.searchsorted(values.indptr, bad, "right") - 1 if sparse.issparse(values) else bad // values.shape[1]
        raise InputError(f"{row_name(int(row))} holds {entries[bad]}, which is not a probability")
    totals = values.sum(axis=1)
    is_wrong = np.abs(totals - 1) > SLACK
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InputError(f"{row_name(row)} sums to {totals[row]:.10g}, not 1.{_hint(values, totals, row)}")
    if (off := np.abs(totals - 1) > 1e-15).any():
        entries /= np.repeat(
            np.where(off, totals, 1), np.diff(values.indptr) if sparse.issparse(values) else values.shape[1]
        )
    return values


def distribution(given: Any, states: pd.Index, what: str) -> Array:
    """From None for the uniform one, one state, probabilities by state, or probabilities in the states' order."""
    if given is None:
        return np.full(len(states), 1 / len(states))
    if isinstance(given, pd.Series | Mapping):
        values = np.zeros(len(states))
        np.add.at(values, positions(states, given.keys()), numbers([value for _, value in given.items()], what))
    elif is_one_label(given, states):
        values = 1.0 * (np.arange(len(states)) == positions(states, [given])[0])
    elif (values := numbers(given, what)).shape != (len(states),):
        raise InputError(f"{what} must be one state, or a probability for each of the {len(states):,} states")
    if not (values >= 0).all() or abs(values.sum() - 1) > SLACK:
        problem = f"sums to {values.sum():.10g}, not 1" if (values >= 0).all() else f"holds {values.min()}"
        raise InputError(f"{what} is not a distribution: it {problem}")
    return values / values.sum()


def is_one_label(given: Any, states: pd.Index) -> bool:
    if isinstance(given, tuple):
        return bool(states.dtype == object and given in states)
    return isinstance(given, str) or not hasattr(given, "__iter__")


def whole_number(value: Any, what: str, least: int = 0) -> int:
    if (
        isinstance(value, bool)
        or not (isinstance(value, Integral) or (isinstance(value, float) and value.is_integer()))
        or int(value) < least
    ):
        raise InputError(f"{what} must be a whole number of at least {least}, not {shown(value)}")
    return int(value)


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"seed must be a whole number of at least 0, or a NumPy Generator, not {shown(seed)}"
        ) from None


def numbers(given: Any, what: str) -> Any:
    """A float64 copy."""
    try:
        if np.iscomplexobj(given):
            raise TypeError("they are complex")
        if not sparse.issparse(given):
            return np.array(given, np.float64, order="C")
        values = sparse.csr_array(given, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers, in rows of one length: {error}") from None
    values.sum_duplicates()
    values.eliminate_zeros()
    return values


def _hint(values: Any, totals: Array, row: int) -> str:
    if (np.abs(values.sum(axis=0) - 1) <= 1e-3).all() and abs(totals[row] - 1) > 1e-3:
        return (
            " Its columns do total 1, so it may be transposed: a row must hold the probabilities of leaving its state."
        )
    if (np.abs(totals - 100) <= 1).all():
        return " If these are percentages, divide them by 100."
    if abs(totals[row] - 1) <= 0.02:
        return " If the numbers were rounded, give more digits or divide each row by its sum."
    if totals[row] == 0:
        return " A state that is never left needs a 1 on the diagonal."
    return ""
