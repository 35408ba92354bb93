"""Observed sequences as numbered symbols, and the contexts that occur in them."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks


class Observed(NamedTuple):
    """All sequences, end to end."""

    codes: Array
    ages: Array  # how many symbols of its own sequence come before each
    symbols: pd.Index

    def joined(self, other: "Observed") -> "Observed":
        symbols = self.symbols.append(other.symbols).unique()
        codes = np.append(self.codes, symbols.get_indexer(other.symbols)[other.codes])
        return Observed(codes, np.append(self.ages, other.ages), symbols)


class Contexts(NamedTuple):
    """A trie. Level k holds, sorted, the keys of the runs of k + 1 symbols: the shorter run's number, then a symbol."""

    levels: list[Array]
    ending: Array  # for each observation, the number of the run that ends with it, or -1

    @classmethod
    def of(cls, observed: Observed, order: int) -> "Contexts":
        levels, ending = [np.arange(len(observed.symbols))], observed.codes
        for length in range(1, order):
            at = np.flatnonzero(observed.ages >= length)
            numbers, keys = pd.factorize(ending[at - 1] * len(observed.symbols) + observed.codes[at], sort=True)
            ending = np.full(len(ending), -1)
            ending[at] = numbers
            levels.append(keys)
        return cls(levels, ending)

    def spelled(self, symbols: pd.Index, numbers: Array) -> pd.Index:
        """As tuples, or at order 1 as the symbols themselves."""
        columns = []
        for keys in reversed(self.levels):
            numbers, codes = np.divmod(keys[numbers], len(symbols))
            columns.append(symbols[codes])
        return columns[0] if len(columns) == 1 else pd.MultiIndex.from_arrays(columns[::-1]).to_flat_index()


def observe(given: Any, states: Any = None, **columns: Hashable) -> Observed:
    if isinstance(given, pd.Series) and isinstance(given.index, pd.MultiIndex | pd.DatetimeIndex):
        given = given.to_frame("state")
    if isinstance(given, pd.DataFrame):
        values, lengths = _events(_with_index(given, columns.values()), **columns)
    elif columns:
        raise InputError(f"{' and '.join(columns)} can be given only with a DataFrame of events")
    else:
        values, lengths = _listed(given)
    ages = np.arange(len(values)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    if not len(values):
        raise InputError("the sequences are empty")
    try:
        codes, seen = pd.factorize(values, sort=True)
    except TypeError as error:
        raise InputError(f"states must be text, numbers or tuples: {error}") from None
    for at in np.flatnonzero(codes < 0)[:1]:
        raise InputError(
            f"a state is missing, at step {ages[at]} of its sequence. Split the sequence there, or fill it in"
        )
    if states is None:
        return Observed(codes.astype(np.int64), ages, checks.state_index(seen, len(seen)))
    symbols = checks.state_index(listed := list(states), len(listed))
    return Observed(checks.places(symbols, seen)[codes], ages, symbols)


def _listed(given: Any) -> tuple[Any, Array]:
    """A string is a sequence of letters, but a list of strings is one sequence of states."""
    if isinstance(given, Mapping | SeriesGroupBy):
        given = [
            list(each) if isinstance(each, Iterable) else each for _, each in getattr(given, "items", given.__iter__)()
        ]
    if not isinstance(given, Iterable) or isinstance(given, set | DataFrameGroupBy):
        raise InputError(
            f"sequences must be a list of states, a list of such lists, or a DataFrame, not a {type(given).__name__}"
        )
    given = given if hasattr(given, "dtype") else list(given)
    first = next(iter(given), None)
    if isinstance(first, str) or not isinstance(first, Iterable):
        return pd.Series(given), np.array([len(given)])
    if any(isinstance(each, str) or not isinstance(each, Iterable) for each in given):
        raise InputError("sequences mixes lists with single states")
    parts = [each if hasattr(each, "dtype") else list(each) for each in given]
    are_numbers = all(isinstance(each, np.ndarray) and each.ndim == 1 and each.dtype.kind in "iu" for each in parts)
    return pd.Series(np.concatenate(parts) if are_numbers else list(chain.from_iterable(parts))), np.array(
        [len(each) for each in parts]
    )


def _with_index(frame: pd.DataFrame, wanted: Iterable[Hashable]) -> pd.DataFrame:
    """An index that may hold sequence ids or times counts as columns."""
    names = [name for name in frame.index.names if name is not None]
    if set(names) & set(frame.columns) or (frame.shape[1] >= 3 and not set(names) & set(wanted)):
        return frame
    if isinstance(frame.index, pd.DatetimeIndex) and not {"time", *wanted} & {*names, *frame.columns} - {"state"}:
        return frame.rename_axis("time").reset_index()
    return frame.reset_index() if frame.index.nlevels > 1 or names not in ([], ["line"]) else frame


def _events(frame: pd.DataFrame, **given: Hashable) -> tuple[Any, Array]:
    """Without names for them, the columns are those called sequence, time and state; or else the frame's three."""
    roles = "sequence", "time", "state"
    for name, column in given.items():
        if name not in roles or column not in frame.columns:
            raise InputError(
                f"{name} cannot be {shown(column)}: {', '.join(roles)} name columns among {shown(list(frame.columns))}"
            )
    named = {
        role: name for name in frame.columns if (role := str(name).lower()) in roles and name not in given.values()
    } | given
    others, unnamed = (
        [name for name in frame.columns if name not in named.values()],
        [role for role in roles if role not in named],
    )
    if len(others) == len(unnamed) and (frame.shape[1] == 3):
        named |= dict(zip(unnamed, others, strict=True))
    elif "state" not in named or (others and unnamed and not given):
        raise InputError(f"name the columns with sequence=, time= and state=, among {shown(list(frame.columns))}")
    keys = []
    for role in (role for role in roles[:2] if role in named):
        column = frame[named[role]]
        if (absent := column.isna().to_numpy()).any():
            raise InputError(f"{_row(frame.index, absent.argmax())}: the {role} is missing")
        keys.append(pd.factorize(_times(column) if role == "time" else column, sort=role == "time")[0])
    owners = keys[0] if "sequence" in named else np.zeros(len(frame), np.int64)
    places = owners * len(frame) + (keys[-1] if "time" in named else np.arange(len(frame)))
    order = np.argsort(places, kind="stable")
    for row in order[1:][np.diff(places[order]) == 0][:1]:
        raise InputError(
            f"{_row(frame.index, row)}: its sequence has another event at the time "
            f"{frame[named['time']].iloc[row]}, so their order is unknown. Give times that differ, such as row numbers"
            + (f". The columns were taken as {named}" if others and not given else "")
        )
    return frame[named["state"]].iloc[order], np.bincount(owners)


def _row(index: pd.Index, place: Any) -> str:
    return f"{'line' if index.name == 'line' else 'row'} {shown(index[[place]].tolist()[0])}"


def _times(column: pd.Series) -> pd.Series:
    """As text, 10 would come before 9, and 01/02 may be either of two days."""
    if not pd.api.types.is_string_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    numbers = pd.to_numeric(column, errors="coerce")
    if column.str.fullmatch(r"\d\d?:\d\d(:\d\d(\.\d+)?)?").all():
        return pd.to_timedelta(column.where(column.str.len() > 5, column + ":00"))
    dates = _dates(column)
    times = numbers if numbers.count() >= dates.count() else dates
    if (bad := times.isna().to_numpy()).any():
        where, value = _row(column.index, bad.argmax()), column.iloc[bad.argmax()]
        raise InputError(f"{where}: the time {shown(value)} is neither a number nor of the form 2026-01-31 12:00")
    return times


def _dates(column: pd.Series) -> pd.Series:
    """Of the two ways to read 01/02/2026, the one that fits more rows. If both fit, they must give one order."""
    spelled = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})"
    if not column.str.match(spelled).any():
        return pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    one, other = (_dates(column.str.replace(spelled, order, regex=True)) for order in (r"\3-\1-\2", r"\3-\2-\1"))
    if one.count() == other.count() == len(column) and not one.rank().equals(other.rank()):
        raise InputError(f"in times such as {shown(column.iloc[0])}, day or month may be first. Write 2026-01-31")
    return max(one, other, key=pd.Series.count)
