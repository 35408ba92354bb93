"""Users' sequences: telling one from many, and laying them end to end."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown


def ordered(sequence: Any) -> Any:
    """An array, a pandas object or a list. A string is its characters."""
    if isinstance(sequence, list | pd.Series | pd.DataFrame | pd.Index | pd.api.extensions.ExtensionArray):
        return sequence
    if hasattr(sequence, "__array__"):
        if (array := np.asarray(sequence)).ndim:
            return array
    elif isinstance(sequence, Iterable) and not isinstance(sequence, Mapping | Set):
        return list(sequence)
    raise InputError(f"a sequence must be observations in order, not {shown(sequence)}")


def listed(sequences: Any) -> Any:
    """As `ordered`, and groups or a mapping's values become a list."""
    if isinstance(sequences, SeriesGroupBy | DataFrameGroupBy):
        return [group for _, group in sequences]
    return list(sequences.values()) if isinstance(sequences, Mapping) else ordered(sequences)


def depth(given: Any) -> int:
    """The number of axes, judged by first items, so that lengths may differ."""
    if isinstance(given, pd.Series) and len(given):
        return 1 + depth(given.iloc[0])
    if isinstance(given, Sequence) and not isinstance(given, str | bytes):
        return 1 + (depth(given[0]) if given else 0)
    if isinstance(given, np.ndarray) and given.dtype == object and given.ndim and given.size:
        return given.ndim + depth(given.flat[0])
    return int(np.ndim(given))


def several(sequences: Any, axes: int) -> list[Any]:
    """A list of sequences, from one or many whose observations have so many axes."""
    given = listed(sequences)
    is_column = isinstance(given, np.ndarray) and given.shape[1:] == (1,)
    return [given] if isinstance(given, pd.DataFrame) or is_column or depth(given) <= axes + 1 else list(given)


def end_to_end(sequences: list[Any], encode: Callable[[Any], Array]) -> tuple[Array, Array]:
    """All observations, and the step at which each sequence starts, then the number of steps."""
    pieces = []
    for number, sequence in enumerate(sequences):
        try:
            pieces.append(encode(ordered(sequence)))
        except InputError as error:
            raise InputError(f"sequence {number}: {error}" if len(sequences) > 1 else str(error)) from None
    starts = np.cumsum([0, *map(len, pieces)])
    if not starts[-1]:
        raise InputError("there are no observations to learn from")
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), starts


def steps_of(sequence: Any) -> pd.Index:
    """The labels of a result's rows."""
    if isinstance(sequence, pd.Series | pd.DataFrame):
        return sequence.index
    return pd.RangeIndex(len(sequence), name="step")
