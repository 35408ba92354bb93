"""Parquet files, a few row groups to a piece."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.tables.batch import Batch, RowFilter, RowInterpreter, interpret
from crawlrank.graphs.tables.cells import cell_text
from crawlrank.graphs.tables.sample import SAMPLE_ROWS, TableSample
from crawlrank.pipeline.messages.redact import without_known_secrets
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.partitions import (
    constant_column,
    extended_sample,
    partition_columns,
    partition_values,
)
from crawlrank.pipeline.readers.tables.choices import read_as

PIECE_ROWS = 1 << 21
BATCH_BYTES = 16 << 20
_TRIAL_ROWS = 1000


@dataclass(frozen=True)
class ParquetTable:
    """A file's columns as the table had them before it was saved. Some of them may not be stored in the file."""

    file: InputFile
    headings: list[str]
    partitions: dict[str, str]  # by heading, the columns whose one value a folder's name gives
    ranges: dict[str, range]  # by heading, an index that pandas saved only as its start, stop and step

    def sample(self) -> TableSample:
        with _opened(self.file) as parquet:
            first = next(parquet.iter_batches(SAMPLE_ROWS, use_threads=False), None)
            columns = [[] if first is None else _as_text(self.column(name, first, 0)) for name in self.headings]
        return TableSample(self.file.name, self.headings, columns)

    def is_stored(self, heading: str) -> bool:
        return heading not in self.partitions and heading not in self.ranges

    def column(self, heading: str, rows: pa.RecordBatch, first_row: int) -> pa.Array:
        if heading in self.partitions:
            return constant_column(self.partitions[heading], len(rows))
        if heading in self.ranges:
            index = self.ranges[heading][first_row : first_row + len(rows)]
            return to_arrow(np.arange(index.start, index.stop, index.step))
        return rows.column(rows.schema.names.index(heading))

    def pieces(self, interpreter: RowInterpreter) -> list["ParquetPiece"]:
        pieces: list[ParquetPiece] = []
        rows = 0
        with _opened(self.file) as parquet:
            for group in range(parquet.num_row_groups):
                if not pieces or rows - pieces[-1].first_row >= PIECE_ROWS:
                    pieces.append(ParquetPiece(self, interpreter, [], rows))
                pieces[-1].groups.append(group)
                rows += parquet.metadata.row_group(group).num_rows
        return pieces


@dataclass(frozen=True)
class ParquetPiece:
    table: ParquetTable
    interpreter: RowInterpreter
    groups: list[int]
    first_row: int

    def batches(self) -> Iterator[Batch]:
        names = {column: self.table.headings[column] for column in self.interpreter.columns}
        stored = list(filter(self.table.is_stored, names.values()))
        first_row = self.first_row
        with _opened(self.table.file) as parquet:
            stored = stored or parquet.schema_arrow.names[:1]  # one column is read in any case, to count the rows
            read = partial(parquet.iter_batches, row_groups=self.groups, columns=stored, use_threads=False)
            trial = next(read(_TRIAL_ROWS), None)  # the file's own sizes say little of how long its names are
            batch_rows = BATCH_BYTES * len(trial) // (trial.nbytes + 1) + 1 if trial else 1
            for rows in read(min(batch_rows, PIECE_ROWS)):
                cells = {column: self.table.column(name, rows, first_row) for column, name in names.items()}
                for column in cells.values():
                    column.validate(full=not pa.types.is_primitive(column.type))
                yield interpret(self.interpreter, cells, RowFilter(len(rows)), len(rows), partial(_locate, rows))
                first_row += len(rows)


def recognise(probe: Probe) -> str | None:
    return "parquet" if probe.start.startswith(b"PAR1") and b"\0" in probe.start else None


def plan(probe: Probe, _format: str) -> Plan:
    table = parquet_table(probe.file)
    sample = table.sample()
    further = partition_columns(probe.file, sample, probe.settings)
    table = replace(table, headings=[*table.headings, *further], partitions=table.partitions | further)
    found, reading = read_as(extended_sample(sample, further), probe.settings)
    pieces = table.pieces(found.interpreter)
    return Plan(probe.file, found.crawler or "parquet", pieces, "row", table=reading, notes=found.notes)


def parquet_table(file: InputFile) -> ParquetTable:
    """If pandas wrote the file, a named index comes first, and partition columns are where the frame had them."""
    with _opened(file) as parquet:
        stored = parquet.schema_arrow.names
        order, ranges = _pandas_layout(parquet.schema_arrow)
        rows = parquet.metadata.num_rows
    if len(set(stored)) < len(stored):
        return ParquetTable(file, stored, {}, {})
    # A range that does not match the rows was that of a whole frame, of which this file is a part.
    ranges = {name: index for name, index in ranges.items() if len(index) == rows and name not in stored}
    partitions = {key: value for key, value in partition_values(file).items() if key in order and key not in stored}
    known = {*stored, *ranges, *partitions}
    headings = [name for name in dict.fromkeys([*order, *stored]) if name in known]
    return ParquetTable(file, headings, partitions, ranges)


def _pandas_layout(schema: pa.Schema) -> tuple[list[str], dict[str, range]]:
    """The frame's columns in order, after its named index; and that index, if it is a range."""
    index_names = []
    ranges = {}
    try:
        metadata = schema.pandas_metadata
        for index in metadata["index_columns"]:
            if isinstance(index, str) and not index.startswith("__index_level_"):
                index_names.append(index)
            elif isinstance(index, dict) and index["name"] is not None:
                index_names.append(str(index["name"]))
                ranges[index_names[-1]] = range(index["start"], index["stop"], index["step"])
        return [*index_names, *(str(column["field_name"]) for column in metadata["columns"])], ranges
    except (TypeError, KeyError, ValueError):  # another program wrote the file
        return [], {}


def _as_text(column: pa.Array) -> list[str]:
    if pa.types.is_temporal(column.type):
        return [str(column.type)] * len(column)  # as Python values, some would import pandas
    try:
        return list(map(cell_text, column.to_pylist()))
    except (ValueError, OverflowError):
        return [str(column.type)] * len(column)  # if this column is read, its fault is reported then


def _locate(rows: pa.RecordBatch, row: int) -> tuple[int, str]:
    return row + 1, str(rows.slice(row, 1).to_pylist()[0])


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with file.open() as raw:
            yield pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
    except InputError as error:
        raise file.error(str(error)) from None
    except (OSError, pa.ArrowException) as error:
        raise file.error(without_known_secrets(f"cannot be read as Parquet: {error}")) from None
