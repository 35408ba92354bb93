"""Parquet files, a few row groups to a piece."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.tables.batch import Batch, RowFilter, RowInterpreter, interpret
from crawlrank.graphs.tables.cells import cell_text
from crawlrank.graphs.tables.sample import SAMPLE_ROWS, TableSample
from crawlrank.pipeline.messages.redact import scrubbed
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables.choices import read_as

PIECE_ROWS = 1 << 21
BATCH_BYTES = 16 << 20
_TRIAL_ROWS = 1000


@dataclass(frozen=True)
class ParquetPiece:
    file: InputFile
    interpreter: RowInterpreter
    groups: list[int]

    def batches(self) -> Iterator[Batch]:
        with _opened(self.file) as parquet:
            names = {column: parquet.schema_arrow.field(column).name for column in self.interpreter.columns}
            read = partial(
                parquet.iter_batches, row_groups=self.groups, columns=list(names.values()), use_threads=False
            )
            trial = next(read(_TRIAL_ROWS), None)  # the file's own sizes say little of how long its names are
            batch_rows = BATCH_BYTES * len(trial) // (trial.nbytes + 1) + 1 if trial else 1
            for rows in read(min(batch_rows, PIECE_ROWS)):
                cells = {column: rows[name] for column, name in names.items()}
                for column in cells.values():
                    column.validate(full=not pa.types.is_primitive(column.type))
                yield interpret(self.interpreter, cells, RowFilter(len(rows)), len(rows), partial(_locate, rows))


def recognise(probe: Probe) -> str | None:
    return "parquet" if probe.start.startswith(b"PAR1") and b"\0" in probe.start else None


def plan(probe: Probe, _format: str) -> Plan:
    found, reading = read_as(parquet_sample(probe.file), probe.settings)
    pieces = parquet_pieces(probe.file, found.interpreter)
    return Plan(probe.file, found.crawler or "parquet", pieces, "row", table=reading, notes=found.notes)


def parquet_sample(file: InputFile) -> TableSample:
    with _opened(file) as parquet:
        headings = parquet.schema_arrow.names
        first = next(parquet.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        columns = [[] for _ in headings] if first is None else list(map(_as_text, first.columns))
    return TableSample(file.name, headings, columns)


def parquet_pieces(file: InputFile, interpreter: RowInterpreter) -> list[ParquetPiece]:
    pieces: list[ParquetPiece] = []
    rows = PIECE_ROWS
    with _opened(file) as parquet:
        for group in range(parquet.num_row_groups):
            if rows >= PIECE_ROWS:
                pieces.append(ParquetPiece(file, interpreter, []))
                rows = 0
            pieces[-1].groups.append(group)
            rows += parquet.metadata.row_group(group).num_rows
    return pieces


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
        raise file.error(scrubbed(f"cannot be read as Parquet: {error}")) from None
