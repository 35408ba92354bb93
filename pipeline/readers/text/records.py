"""Delimited text as columns of strings, parsed by Arrow."""

from collections.abc import Collection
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
from crawlrank.pipeline.readers.text.tidy import Tidied, count_strict_lines, tidy

REPLACEMENT = "\x1a"  # stands for each byte that is not UTF-8
BLANKS = " \t\r\n\xa0\ufeff"
_BLANK_BYTES = b" \t\xa0\xef"  # in UTF-8, each of those blanks but the line ends has one of these bytes


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quotes: bool | None  # None: honour them, but refuse a row in which they may be text
    width: int  # the number of columns


@dataclass(frozen=True)
class Records:
    """Some columns of the whole rows in a chunk of text."""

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
        """Each row's place and number of fields. For text that Arrow read directly, it is found only on demand."""
        if self.tidied is not None:
            return self.tidied
        return tidy(self.text, self.dialect.separator, self.dialect.quotes is not False, [0], True)

    def locate(self, row: int) -> tuple[int, str]:
        """A row's first line, and its text."""
        end = self.shape.starts[row + 1] if row + 1 < len(self) else len(self.text)
        return int(self.shape.lines[row]), excerpt(self.text[self.shape.starts[row] : end])


def parse(
    text: bytes,
    dialect: Dialect,
    columns: list[int],
    final: bool,
    *,
    uneven: bool = False,
    may_be_empty: Collection[int] = (),
) -> Records:
    """These columns of the text's whole rows. Unless `final`, more text follows.

    Arrow reads strict CSV directly. Other text is tidied first, and so is text whose rows are known to be `uneven`.
    An empty cell calls for tidying too, except in the columns that `may_be_empty`.
    """
    body = memoryview(text)[: whole_lines(text, final)]
    columns = sorted(set(columns))
    separator = dialect.separator
    undecodable = undecodable_bytes(body)
    has_quotes = dialect.quotes is not False and b'"' in text
    may_have_padding = has_quotes or any(byte in text for byte in _BLANK_BYTES if byte != ord(separator))
    reader = _ArrowReader(separator, has_quotes, may_have_padding)

    has_runs_of_blanks = separator == " " and (b"\t" in text or b"  " in text)
    if len(body) and not (uneven or len(undecodable) or has_runs_of_blanks):
        strict = _read_strict(body, reader, max(dialect.width, columns[-1] + 1), columns, may_be_empty)
        if strict is not None:
            cells, line_count = strict
            return Records(body, dialect, dict(zip(columns, cells, strict=True)), line_count, None, undecodable)

    tidied = tidy(with_replacements(body, undecodable), separator, has_quotes, columns, final)
    if len(tidied.lines):
        cells = reader.read(tidied.csv, len(columns), list(range(len(columns))))
    else:
        cells = [pa.nulls(0, TEXT)] * len(columns)
    by_column = dict(zip(columns, cells, strict=True))
    undecodable = undecodable[undecodable < tidied.size]
    return Records(body[: tidied.size], dialect, by_column, tidied.line_count, tidied, undecodable)


def with_replacements(text: memoryview, undecodable: Array) -> memoryview:
    """The text with `REPLACEMENT` at each of these places."""
    if not len(undecodable):
        return text
    copy = bytearray(text)
    np.frombuffer(copy, np.uint8)[undecodable] = ord(REPLACEMENT)
    return memoryview(copy)


def trimmed(column: pa.Array) -> pa.Array:
    """The cells without `BLANKS` at either end."""
    offsets, data = text_buffers(column)
    if not len(data):
        return column
    # Looking at each cell's first and last byte costs a fraction of trimming.
    ends = np.concatenate([data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")])
    may_have_blanks = ends.view(np.int8).min() <= ord(" ")  # as signed numbers, bytes beyond ASCII are negative
    return pc.utf8_trim(column, BLANKS) if may_have_blanks else column


@dataclass(frozen=True)
class _ArrowReader:
    separator: str
    has_quotes: bool
    trims: bool

    def read(self, text: memoryview | Array, width: int, columns: list[int]) -> list[pa.Array]:
        """These columns of strict CSV. Raises `ArrowInvalid` unless every row has `width` fields."""
        names = [str(column) for column in range(width)]
        kept = [names[column] for column in columns]
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self.has_quotes else False,
                newlines_in_values=self.has_quotes,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(kept, TEXT), include_columns=kept, check_utf8=False),
        )
        return [trimmed(whole(column)) if self.trims else whole(column) for column in table.columns]


def _read_strict(
    text: memoryview, reader: _ArrowReader, width: int, columns: list[int], may_be_empty: Collection[int]
) -> tuple[list[pa.Array], int] | None:
    """The columns and the number of lines; or None if the text is not strict CSV, or a needed cell is empty."""
    line_count = None
    if reader.has_quotes:  # a row may then take several lines
        line_count = count_strict_lines(np.frombuffer(text, np.uint8), ord(reader.separator))
        if line_count == 0:
            return None
    try:
        cells = reader.read(text, width, columns)
    except pa.ArrowInvalid:
        return None
    if any(missing(cells[place]).any() for place, column in enumerate(columns) if column not in may_be_empty):
        return None
    return cells, len(cells[0]) if line_count is None else line_count
