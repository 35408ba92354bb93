"""Users' tables and values as Arrow columns. pandas, Polars, Arrow and Dask are told apart by what they can do."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd
import pyarrow as pa

from crawlrank.graphs.columns import TEXT
from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.names import narrowed
from crawlrank.graphs.tables.rows import Faults, LinkLists, Rows, checked_rows, weight_column


def frame_rows(frame: Any, source: Hashable, target: Hashable, weight: Hashable | None) -> Rows:
    """The links of a table. With no `weight` given, a column headed `weight` weighs them."""
    headings = _headings(frame)
    if not all(isinstance(name, Hashable) for name in (source, target, weight)):
        raise InputError("source, target and weight are the names of columns, not their values")
    weight = False if weight == "none" and weight not in headings else weight
    if weight is None:
        weight = next(
            (name for name in headings if str(name).lower() == "weight" and name not in (source, target)), None
        )
    roles = {"source": source, "target": target} | ({} if weight is None or weight is False else {"weight": weight})
    wanted = [_heading(name, role, headings) for role, name in roles.items()]
    if len(set(wanted)) < len(wanted):
        raise InputError(f"{', '.join(roles)} must be different columns, not {', '.join(map(shown, wanted))}")
    kind = type(frame)
    if hasattr(kind, "compute"):
        frame = frame[wanted].compute()
    elif hasattr(kind, "collect"):
        frame = frame.select(wanted).collect()
    columns, faults = [column_of(frame[name]) for name in wanted], Faults()
    if len(set(map(len, columns))) > 1:
        raise InputError(f"the columns differ in length: {', '.join(str(len(column)) for column in columns)}")
    rows = checked_rows(columns[0], columns[1], columns[2] if len(columns) > 2 else None, faults)
    for row in faults.rows()[:1]:
        raise InputError(f"row {row} (counting from 0): {faults.message(row)}")
    return rows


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
        raise InputError("this Series could hold seeds' names or their weights. Pass its .tolist() or its .to_dict()")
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


def link_lists(links: Any) -> LinkLists:
    """From a table, or from (source, target) pairs and (source, target, weight) triples."""
    if isinstance(links, Mapping) or hasattr(type(links), "columns"):
        if not {"source", "target"} <= {str(heading).lower() for heading in _headings(links)}:
            raise InputError(f"a table of links needs the columns 'source' and 'target', not {shown(_headings(links))}")
        return LinkLists.of(frame_rows(links, "source", "target", None))
    rows, faults = list(links), Faults()
    for row in rows:
        if not isinstance(row, tuple | list) or len(row) not in (2, 3):
            raise InputError(f"links are given as a list of (source, target) pairs, and {shown(row)} is not a pair")
    weights = weight_column(column_of(row[2] if len(row) == 3 else 1.0 for row in rows), faults)
    for bad in faults.rows()[:1]:
        raise InputError(f"the link {shown(rows[bad])}: {faults.message(bad)}")
    return LinkLists([row[0] for row in rows], [row[1] for row in rows], weights)


def _refuse_table(values: Any) -> None:
    if hasattr(type(values), "columns"):
        raise InputError("nodes and seeds take one column, not a whole table")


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


def _headings(frame: Any) -> list[Any]:
    if isinstance(frame, Mapping):
        return list(frame)
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return frame.column_names
    if hasattr(type(frame), "collect_schema"):
        return frame.collect_schema().names()
    if hasattr(frame, "columns"):
        return list(frame.columns)
    raise InputError(
        f"links must be a pandas, Polars, Arrow or Dask table, or a dict of columns, not a {type(frame).__name__}. "
        "Files are read by crawlrank.run"
    )


def _heading(name: Hashable, role: str, headings: list[Any]) -> Any:
    matches = [heading for heading in headings if heading == name]
    matches = matches or [heading for heading in headings if str(heading).lower() == str(name).lower()]
    if len(matches) == 1:
        return matches[0]
    problem = f"{len(matches)} columns" if matches else "no column"
    hint = "" if matches else suggestion(str(name), map(str, headings))
    raise InputError(f"the table has {problem} {shown(name)}, among {shown(headings)}. Name one with {role}=.{hint}")
