"""Delimited text as columns of strings, parsed by Arrow."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from crawlrank.graphs.columns import TEXT, whole
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.rows import missing
from crawlrank.pipeline.readers.streams import check_utf8
from crawlrank.pipeline.readers.tidy import Tidied, tidy

BLANKS = " \t\r\n\xa0\ufeff"


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quotes: bool | None  # None: honour them, but stop where they may be text
    width: int


@dataclass(frozen=True)
class Records:
    cells: dict[int, pa.Array]  # by column, trimmed; empty where a row is short
    size: int  # the bytes used
    line_count: int
    tidied: Tidied | None  # None if every line was a full row

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def lines(self, rows: Array) -> Array:
        return rows + 1 if self.tidied is None else self.tidied.lines[rows].astype(np.int64)


def parse(text: bytes, dialect: Dialect, columns: list[int], final: bool, *, uneven: bool = False) -> Records:
    """These columns of the text's whole records. Unless `final`, more text follows."""
    size = len(text) if final else max(text.rfind(b"\n"), text.rfind(b"\r", max(text.rfind(b"\n"), 0), -1)) + 1
    body, columns = memoryview(text)[:size], sorted(set(columns))
    check_utf8(body)
    padded = any(byte in text for byte in b" \t\xa0\xef" if byte != ord(dialect.separator))
    quoted = dialect.quotes is not False and b'"' in text
    uneven = uneven or (dialect.separator == " " and (b"\t" in text or b"  " in text))
    if size and not quoted and not uneven:
        try:
            cells = _read(body, dialect.separator, False, max(dialect.width, columns[-1] + 1), columns, padded)
            if not any(missing(column).any() for column in cells):
                return Records(dict(zip(columns, cells, strict=True)), size, len(cells[0]), None)
        except pa.ArrowInvalid:
            pass  # rows of uneven length
    tidied = tidy(body, dialect.separator, quoted, columns, final)
    if len(tidied.lines):
        cells = _read(tidied.csv, ",", True, len(columns), list(range(len(columns))), padded or quoted)
    else:
        cells = [pa.nulls(0, TEXT)] * len(columns)
    return Records(dict(zip(columns, cells, strict=True)), tidied.size, tidied.line_count, tidied)


def _read(
    text: memoryview | Array, separator: str, quoted: bool, width: int, columns: list[int], trim: bool
) -> list[pa.Array]:
    names = [str(column) for column in range(width)]
    kept = [names[column] for column in columns]
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(text)),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(
            delimiter=separator, quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=False
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(kept, TEXT), include_columns=kept, check_utf8=False),
    )
    return [pc.utf8_trim(whole(column), BLANKS) if trim else whole(column) for column in table.columns]
