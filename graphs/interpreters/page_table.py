"""A table whose rows describe pages, such as a crawler's list of URLs or a report of their clicks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy, whole
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.number_columns import NumberColumn, Refusal, may_hold_numbers, shared_decimal
from crawlrank.graphs.tables.page_headings import (
    ROBOTS,
    STATUS_CODE,
    TITLE,
    heading_is,
    is_count,
    is_summed,
    names_the_page,
)
from crawlrank.graphs.tables.rows import decoded, is_text, missing

_NO_HEADING = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class PageTable:
    origin: str  # what messages call it
    headings: list[str]  # empty for a column that has none
    columns: list[pa.Array]  # text is `TEXT`, and an empty cell is null

    @property
    def stem(self) -> str:
        """A short name for it: its sheet's, or its file's without folders and extensions."""
        if sheet := re.search(r""", sheet ['"](.+)['"]$""", self.origin):
            return sheet[1]
        return re.sub(r"(\.\w{1,7}){1,2}$", "", re.split(r"[/\\]", self.origin)[-1]) or "table"

    @classmethod
    def of(cls, frame: Any, origin: str) -> Self:
        """From a pandas, Polars, Arrow or Dask table, a dict of columns, or a Series by URL."""
        from crawlrank.graphs.tables.values import column_of  # which imports pandas

        headings = []
        columns = []
        for label, values in _labelled_columns(frame, origin):
            headings.append("" if label is None else str(label))
            try:
                columns.append(column_of(values))
            except InputError as error:
                raise InputError(f"{origin}, column {shown(label)}: {error}") from None
        lengths = [len(column) for column in columns]
        if len(set(lengths)) > 1:
            raise InputError(f"{origin}: the columns differ in length: {', '.join(map(str, lengths))}")

        def refusal(row: int, problem: str) -> InputError:
            return InputError(f"{origin}, row {row} (counting from 0): {problem}")

        return cls.from_cells(origin, headings, columns, refusal, is_typed=True)

    @classmethod
    def from_cells(
        cls,
        origin: str,
        headings: Sequence[str],
        cells: Sequence[pa.Array | pa.ChunkedArray],
        refusal: Refusal,
        *,
        is_typed: bool,
        decimal: str | None = None,
    ) -> Self:
        """Text that spells numbers becomes numbers. If the table `is_typed`, only counts and percentages do.

        `decimal` is the table's decimal mark, where its format fixes that.
        """
        headings = ["" if _NO_HEADING.fullmatch(heading) else heading for heading in headings]
        columns = list(map(_plain, cells))
        candidates = {
            place: NumberColumn.of(column)
            for place, (heading, column) in enumerate(zip(headings, columns, strict=True))
            if _is_candidate(heading, column)
        }
        decimal = decimal or shared_decimal(list(candidates.values()))
        for place, candidate in candidates.items():
            heading = headings[place]
            if _holds_whole_numbers(heading):
                numbers = candidate.counts(heading, decimal, refusal)
            elif is_typed and not is_summed(heading) and not pc.ends_with(candidate.cells, "%").true_count:
                continue
            else:
                numbers = candidate.numbers(decimal)
            if numbers is not None:
                columns[place] = numbers
        return cls(origin, headings, columns)


def _holds_whole_numbers(heading: str) -> bool:
    return is_count(heading) or heading_is(STATUS_CODE, heading)


def _is_candidate(heading: str, column: pa.Array) -> bool:
    """Whether to try it as numbers. Names and titles are taken as they are spelled."""
    if column.type != TEXT or names_the_page(heading) or heading_is(f"{TITLE}|{ROBOTS}", heading):
        return False
    return _holds_whole_numbers(heading) or may_hold_numbers(column)


def _plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column in a type that Arrow's functions all take, with nulls for empty text and NaN."""
    column = decoded(cells)
    kind = column.type
    if is_text(kind) or pa.types.is_null(kind):
        column = whole(column.cast(TEXT))
        return _with_nulls(column, missing(column))
    if not (pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return whole(column)
    column = whole(column.cast(pa.float64(), safe=False))
    values = to_numpy(column)
    is_missing = missing(column) | np.isnan(values)
    column = _with_nulls(column, is_missing)
    present = values[~is_missing]
    were_integers = is_missing.any() and (np.abs(present) < 2**53).all() and (present == np.floor(present)).all()
    return column.cast(pa.int64()) if were_integers else column  # pandas makes floats of integers with a gap


def _with_nulls(column: pa.Array, is_missing: np.ndarray) -> pa.Array:
    if is_missing.sum() == column.null_count:
        return column
    return pc.if_else(to_arrow(is_missing), pa.nulls(1, column.type)[0], column)


def _labelled_columns(frame: Any, origin: str) -> Iterator[tuple[Any, Any]]:
    import pandas as pd

    from crawlrank.graphs.interpreters.frames import column_labels

    for method in "compute", "collect":  # of Dask's and Polars' lazy tables
        if hasattr(type(frame), method):
            frame = getattr(frame, method)()
    if isinstance(frame, Mapping) and not any(map(pd.api.types.is_list_like, frame.values())):
        frame = pd.Series(frame)  # a value by URL
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if isinstance(frame, pd.DataFrame):
        yield from _index_columns(frame)
        yield from frame.items()
    elif isinstance(frame, pa.Table | pa.RecordBatch):
        yield from zip(frame.column_names, frame.columns, strict=True)
    elif isinstance(frame, Mapping) or hasattr(frame, "columns"):
        yield from ((label, frame[label]) for label in column_labels(frame))
    else:
        raise InputError(
            f"{origin} must be a pandas, Polars or Arrow table, a dict of columns or a Series by URL, "
            f"not a {type(frame).__name__}"
        )


def _index_columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    for level, name in enumerate(frame.index.names):
        if name is None or name not in frame.columns:
            yield name, frame.index.get_level_values(level).to_series()
