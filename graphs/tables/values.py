"""Values that a Python program passes, such as a column, a list of names or seeds, as Arrow columns."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.encoding import narrowed


def column_of(values: Any) -> pa.Array | pa.ChunkedArray:
    """Values that Arrow cannot give one type, such as integers among text, become text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    _refuse_table(values)
    if hasattr(values, "to_arrow"):
        return values.to_arrow()
    values = values if hasattr(values, "dtype") else list(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        spelled = pa.array([_spelled(value) for value in values], TEXT)
        return narrowed(spelled) if all(isinstance(value, Integral) for value in values) else spelled


def seed_columns(seeds: Iterable[Any] | Mapping[Any, float]) -> tuple[list[Any], pa.Array | pa.ChunkedArray]:
    """Seeds' names and weights: from a mapping, a Series of weights by name, several names, or one."""
    _refuse_table(seeds)
    if isinstance(seeds, pd.Series) and seeds.dtype.kind not in "iufb":
        seeds = seeds.tolist()  # a column of names
    elif isinstance(seeds, pd.Series) and seeds.dtype.kind in "iu" and seeds.index.equals(pd.RangeIndex(len(seeds))):
        raise InputError("this Series could hold pages' names or their weights. Pass its .tolist() or its .to_dict()")
    if hasattr(seeds, "items"):
        pairs = list(seeds.items())
        return [name for name, _ in pairs], column_of(weight for _, weight in pairs)
    names = [seeds] if isinstance(seeds, str | Integral) else list(seeds)
    return names, pa.repeat(1.0, len(names))


def name_list(names: Any) -> list[Any]:
    """From one name, or several, less blanks. A tuple is several, so a page that is labelled by one goes in a list."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [names]
    _refuse_table(names)
    listed = names.to_pylist() if isinstance(names, pa.Array | pa.ChunkedArray) else names
    return [name for name in listed if name is not None and name is not pd.NA and name == name]


def _refuse_table(values: Any) -> None:
    if hasattr(type(values), "columns"):
        raise InputError("pages are given as one column, not a whole table")


def _spelled(value: Any) -> str | None:
    if value is None or value is pd.NA or value != value:
        return None
    if not isinstance(value, str | int | float | Integral):
        raise InputError(f"{shown(value)} is neither text nor a number")
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    try:
        text.encode()
    except UnicodeError:
        raise InputError(f"{shown(value)} is not valid Unicode") from None
    return text
