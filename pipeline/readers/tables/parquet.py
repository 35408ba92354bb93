"""Parquet files, a few row groups to a piece."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.readers.batch import Batch, RowFilter, RowInterpreter, interpreted
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.redact import redacted

PIECE_ROWS, BATCH_BYTES, _PROBE_ROWS = 1 << 21, 16 << 20, 1000


@dataclass(frozen=True)
class ParquetPiece:
    file: InputFile
    meaning: RowInterpreter
    groups: list[int]

    def batches(self) -> Iterator[Batch]:
        with _opened(self.file) as parquet:
            fields = [parquet.schema_arrow.field(column) for column in self.meaning.columns]
            read = partial(
                parquet.iter_batches,
                row_groups=self.groups,
                columns=[field.name for field in fields],
                use_threads=False,
            )
            first = next(read(_PROBE_ROWS), None)  # the file's own sizes say little of how long its names are
            size = BATCH_BYTES * len(first) // (first.nbytes + 1) + 1 if first else 1
            for rows in read(min(size, PIECE_ROWS)):
                row_filter = RowFilter(len(rows))
                cells = {column: rows[field.name] for column, field in zip(self.meaning.columns, fields, strict=True)}
                for column in cells.values():
                    column.validate(full=not pa.types.is_primitive(column.type))
                yield interpreted(self.meaning, cells, row_filter, len(rows), partial(_locate, rows))


def is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1") and b"\0" in start


def _locate(rows: pa.RecordBatch, row: int) -> tuple[int, str]:
    return row + 1, str(rows.slice(row, 1).to_pylist()[0])


def parquet_columns(file: InputFile) -> tuple[list[str], list[str]]:
    """The headings and the types. The index that pandas saves has no heading."""
    with _opened(file) as parquet:
        schema = parquet.schema_arrow
    headings = ["" if name.startswith("__index_level_") else name for name in schema.names]
    return headings, [str(kind) for kind in schema.types]


def parquet_pieces(file: InputFile, meaning: RowInterpreter) -> list[ParquetPiece]:
    pieces: list[ParquetPiece] = []
    rows = PIECE_ROWS
    with _opened(file) as parquet:
        for group in range(parquet.num_row_groups):
            if rows >= PIECE_ROWS:
                pieces.append(ParquetPiece(file, meaning, []))
                rows = 0
            pieces[-1].groups.append(group)
            rows += parquet.metadata.row_group(group).num_rows
    return pieces


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with file.open() as raw:
            yield pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
    except InputError as error:
        raise file.error(str(error)) from None
    except (OSError, pa.ArrowException) as error:
        raise file.error(redacted(f"cannot be read as Parquet: {error}")) from None
