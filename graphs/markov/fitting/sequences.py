"""Observed sequences, in any form that users hold them, as one array of symbol codes."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.fitting.events import ordered_events


class Observations(NamedTuple):
    """All sequences, end to end."""

    codes: Array  # positions among the symbols
    steps: Array  # each observation's position in its own sequence, from 0
    symbols: pd.Index

    def followed_by(self, other: "Observations") -> "Observations":
        symbols = self.symbols.append(other.symbols).unique()
        codes = np.append(self.codes, symbols.get_indexer(other.symbols)[other.codes])
        return Observations(codes, np.append(self.steps, other.steps), symbols)


def read_observations(given: Any, states: Any = None, **columns: Hashable) -> Observations:
    if isinstance(given, pd.Series) and isinstance(given.index, pd.MultiIndex | pd.DatetimeIndex):
        given = given.to_frame("state")
    if isinstance(given, pd.DataFrame):
        values, lengths = ordered_events(given, columns)
    elif columns:
        raise InputError(f"{' and '.join(columns)} can be given only with a DataFrame of events")
    else:
        values, lengths = _end_to_end(given)
    if not len(values):
        raise InputError("the sequences are empty")
    steps = np.arange(len(values)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    try:
        codes, seen = pd.factorize(values, sort=True)
    except TypeError as error:
        raise InputError(f"states must be text, numbers or tuples: {error}") from None
    if codes.min() < 0:
        raise InputError(
            f"a state is missing, at step {steps[codes.argmin()]} of its sequence. "
            "Split the sequence there, or fill it in"
        )
    if states is None:
        return Observations(codes.astype(np.int64), steps, checks.state_index(seen, len(seen)))
    states = list(states)
    symbols = checks.state_index(states, len(states))
    return Observations(checks.positions(symbols, seen)[codes], steps, symbols)


def _end_to_end(given: Any) -> tuple[pd.Series, Array]:
    """All states, and the length of each sequence. A string is a sequence of letters; a list of strings is one too."""
    if isinstance(given, Mapping | SeriesGroupBy):
        groups = given.items() if isinstance(given, Mapping) else given
        given = [list(group) if isinstance(group, Iterable) else group for _, group in groups]
    if not isinstance(given, Iterable) or isinstance(given, set | DataFrameGroupBy):
        raise InputError(
            f"sequences must be a list of states, a list of such lists, or a DataFrame, not a {type(given).__name__}"
        )
    given = checks.array_or_list(given)
    if _is_state(next(iter(given), None)):
        return pd.Series(given), np.array([len(given)])
    if any(map(_is_state, given)):
        raise InputError("sequences mixes lists with single states")
    parts = [checks.array_or_list(each) for each in given]
    are_integers = all(isinstance(part, np.ndarray) and part.ndim == 1 and part.dtype.kind in "iu" for part in parts)
    values = np.concatenate(parts) if are_integers else list(chain.from_iterable(parts))
    return pd.Series(values), np.array([len(part) for part in parts])


def _is_state(item: Any) -> bool:
    return isinstance(item, str) or not isinstance(item, Iterable)
