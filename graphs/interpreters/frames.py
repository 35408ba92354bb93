"""A table in memory as batches of links. pandas, Polars, Arrow and Dask are told apart by what they can do."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.interpreters.choice import interpretation_of
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, RowInterpreter
from crawlrank.graphs.tables.cells import cell_text
from crawlrank.graphs.tables.headings import has_known_pair, names_an_end
from crawlrank.graphs.tables.sample import SAMPLE_ROWS, TableChoices, TableSample
from crawlrank.graphs.tables.settings import FrameSettings
from crawlrank.graphs.tables.values import column_of


@dataclass(frozen=True)
class FrameRows:
    """The columns of a table that are read, and what its rows stand for."""

    interpreter: RowInterpreter
    cells: Cells

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    @property
    def has_text_names(self) -> bool:
        """Whether pages are named by text, even if each name spells an integer."""
        first_names = [self.cells[column][:1] for column in self.interpreter.columns[:2]]
        return any(len(name) and not _is_numeric(name.type) for name in first_names)

    def batch(self, rows: slice) -> Batch:
        """Raises `InputError` for the first bad row."""
        cells = {number: column[rows] for number, column in self.cells.items()}
        row_filter = RowFilter(len(range(len(self))[rows]))
        batch = self.interpreter.batch(cells, row_filter)
        bad = row_filter.bad()
        if len(bad):
            raise InputError(f"row {(rows.start or 0) + bad[0]} (counting from 0): {row_filter.faults.message(bad[0])}")
        return batch


def frame_rows(
    frame: Any, source: Hashable | None, target: Hashable | None, weight: Hashable | None, settings: FrameSettings
) -> FrameRows:
    """Decide how a table is read, by the same rule as a file. `weight` may be False, for none."""
    if not all(isinstance(name, Hashable) for name in (source, target, weight)):
        raise InputError("source, target and weight are the names of columns, not their values")
    if _index_holds_links(frame, source, target):
        frame = frame.reset_index()
    labels = column_labels(frame)
    if isinstance(frame, Mapping):
        frame = {label: list(values) if isinstance(values, Iterator) else values for label, values in frame.items()}
    is_unweighted = weight is False or (weight == "none" and weight not in labels)
    choices = TableChoices(
        source=_column_labelled(source, "source", labels),
        target=_column_labelled(target, "target", labels),
        weight=None if is_unweighted else _column_labelled(weight, "weight", labels),
        is_unweighted=is_unweighted,
        format=settings.format,
        names_are_text=settings.names == "text",
    )
    sample_columns = _columns(_first_part(frame), labels)
    sample = _sample(sample_columns, labels)
    _refuse_mistyped_heading(sample, choices)
    interpreter = interpretation_of(sample, choices).interpreter
    if _is_dask(frame) or _is_lazy_polars(frame):
        columns = _computed(frame, [labels[number] for number in interpreter.columns])
    else:
        columns = [sample_columns[number] for number in interpreter.columns]
    cells = dict(zip(interpreter.columns, map(column_of, columns), strict=True))
    lengths = [len(column) for column in cells.values()]
    if len(set(lengths)) > 1:
        raise InputError(f"the columns differ in length: {', '.join(map(str, lengths))}")
    return FrameRows(interpreter, cells)


def column_labels(frame: Any) -> list[Any]:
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


def _index_holds_links(frame: Any, source: Hashable | None, target: Hashable | None) -> bool:
    """Whether an end of the links is in a pandas or Dask table's index, as after `set_index` or `groupby`."""
    is_pandas = isinstance(frame, pd.DataFrame)
    if not is_pandas and not (_is_dask(frame) and hasattr(frame, "columns")):
        return False
    levels = list(frame.index.names) if is_pandas else [frame.index.name]
    labels = list(frame.columns)
    if any(level is None or level in labels for level in levels):
        return False
    if source in levels or target in levels:
        return True
    if (source in labels and target in labels) or has_known_pair([str(label) for label in labels]):
        return False
    if len(labels) < 2 or len(levels) > 1 or names_an_end(str(levels[0])):
        return True
    # An index that only numbers or dates the rows has no repeats, or has another type than the names.
    return is_pandas and frame.index.dtype == frame.dtypes.iloc[0] and not frame.index[:SAMPLE_ROWS].is_unique


def _column_labelled(name: Hashable | None, role: str, labels: list[Any]) -> int | None:
    if name is None:
        return None
    found = [column for column, label in enumerate(labels) if label == name]
    found = found or [column for column, label in enumerate(labels) if str(label).lower() == str(name).lower()]
    if len(found) == 1:
        return found[0]
    problem = f"{len(found)} columns" if found else "no column"
    hint = "" if found else suggestion(str(name), map(str, labels))
    raise InputError(f"the table has {problem} {shown(name)}, among {shown(labels)}. Name one with {role}=.{hint}")


def _refuse_mistyped_heading(sample: TableSample, choices: TableChoices) -> None:
    """Where one of `source` and `target` is a column and the other nearly is, a slip is likelier than a choice."""
    headings = sample.headings or []
    if choices.source is not None or choices.target is not None or has_known_pair(headings):
        return
    for role, other in ("source", "target"), ("target", "source"):
        if other in headings and suggestion(role, headings):
            _column_labelled(role, role, headings)


def _first_part(frame: Any) -> Any:
    """Enough of a lazy table for its sample, or all of any other."""
    if _is_dask(frame):
        first = frame.partitions[0].compute()
        return first if len(first) else frame.compute()
    return frame.head(SAMPLE_ROWS).collect() if _is_lazy_polars(frame) else frame


def _computed(frame: Any, labels: list[Any]) -> list[Any]:
    """These columns of a lazy table."""
    return _columns(frame[labels].compute() if _is_dask(frame) else frame.select(labels).collect(), labels)


def _columns(frame: Any, labels: list[Any]) -> list[Any]:
    """All of them. In Arrow and pandas, two may have one label."""
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return frame.columns
    if isinstance(frame, pd.DataFrame):
        return [column for _, column in frame.items()]
    return [frame[label] for label in labels]


def _sample(columns: list[Any], labels: list[Any]) -> TableSample:
    is_unnamed = labels == list(range(len(labels)))  # as pandas numbers the columns of a file that has no header
    return TableSample(None, None if is_unnamed else [str(label) for label in labels], list(map(_first_cells, columns)))


def _first_cells(values: Any) -> list[str]:
    if isinstance(values, pd.Series):
        values = values.values[:SAMPLE_ROWS].tolist()
    elif isinstance(values, pa.Array | pa.ChunkedArray):
        values = values[:SAMPLE_ROWS].to_pylist()
    elif not isinstance(values, Iterable):
        values = [values]
    first = list(islice(values, SAMPLE_ROWS))
    if set(map(type, first)) <= {int, str}:
        return list(map(str, first))
    return ["" if value is pd.NA else cell_text(value) for value in first]


def _is_numeric(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _is_dask(frame: Any) -> bool:
    return hasattr(type(frame), "compute")


def _is_lazy_polars(frame: Any) -> bool:
    return hasattr(type(frame), "collect")
