"""Delimited text as columns of strings, parsed by Arrow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.tables.rows import missing
from crawlrank.pipeline.readers.text.lines import excerpt, undecodable_bytes, whole_lines
from crawlrank.pipeline.readers.text.tidy import Tidied, strict_lines, tidy

REPLACEMENT = "\x1a"  # stands for each byte that is not UTF-8
BLANKS = " \t\r\n\xa0\ufeff"


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quotes: bool | None  # None: honour them, but stop where they may be text
    width: int


@dataclass(frozen=True)
class Records:
    text: memoryview  # the bytes used
    dialect: Dialect
    cells: dict[int, pa.Array]  # by column, trimmed; empty where a row is short
    line_count: int
    tidied: Tidied | None  # None if every row was full, and needed no tidying
    undecodable: Array  # the places of bytes that were not UTF-8

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    @cached_property
    def shape(self) -> Tidied:
        return self.tidied or tidy(self.text, self.dialect.separator, self.dialect.quotes is not False, [0], True)

    def locate(self, row: int) -> tuple[int, str]:
        """A row's first line, and its text."""
        end = self.shape.starts[row + 1] if row + 1 < len(self) else len(self.text)
        return int(self.shape.lines[row]), excerpt(self.text[self.shape.starts[row] : end])


def parse(text: bytes, dialect: Dialect, columns: list[int], final: bool, *, uneven: bool = False) -> Records:
    """These columns of the text's whole records. Unless `final`, more text follows."""
    body, columns, separator = memoryview(text)[: whole_lines(text, final)], sorted(set(columns)), dialect.separator
    readable, garbled = body, undecodable_bytes(body)
    if len(garbled):
        readable = memoryview(bytearray(body))
        np.frombuffer(readable, np.uint8)[garbled] = ord(REPLACEMENT)
    quoted = dialect.quotes is not False and b'"' in text
    trim = quoted or any(byte in text for byte in b" \t\xa0\xef" if byte != ord(separator))
    uneven = uneven or len(garbled) > 0 or (separator == " " and (b"\t" in text or b"  " in text))
    lines = strict_lines(np.frombuffer(body, np.uint8), ord(separator)) if quoted and len(body) and not uneven else None
    if len(body) and lines != 0 and not uneven:
        try:
            cells = _read(body, separator, quoted, max(dialect.width, columns[-1] + 1), columns, trim)
            if not any(missing(column).any() for column in cells):
                return Records(
                    body, dialect, dict(zip(columns, cells, strict=True)), lines or len(cells[0]), None, garbled
                )
        except pa.ArrowInvalid:
            pass  # rows of uneven length
    tidied = tidy(readable, separator, quoted, columns, final)
    cells = [pa.nulls(0, TEXT)] * len(columns)
    if len(tidied.lines):
        cells = _read(tidied.csv, separator, quoted, len(columns), list(range(len(columns))), trim)
    used, garbled = body[: tidied.size], garbled[garbled < tidied.size]
    return Records(used, dialect, dict(zip(columns, cells, strict=True)), tidied.line_count, tidied, garbled)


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
    return [trimmed(whole(column)) if trim else whole(column) for column in table.columns]


def trimmed(column: pa.Array) -> pa.Array:
    offsets, data = text_buffers(column)
    if len(data):  # looking at each end costs a fraction of trimming
        ends = np.concatenate([data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")])
        if ends.view(np.int8).min() <= ord(" "):
            return pc.utf8_trim(column, BLANKS)
    return column
