"""The first rows of a text file; or the whole of one that is read at once."""

import codecs
import re
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from crawlrank.graphs.tables.cells import MISSING_MARKS, Kind, kind_of, present
from crawlrank.graphs.tables.sample import SAMPLE_ROWS
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.foreign import foreign_kind, looks_like_utf16
from crawlrank.pipeline.readers.text import lines
from crawlrank.pipeline.readers.text.lines import MAX_LINE, TOO_LONG, Damaged, encoding_of, text_blocks, undecodable
from crawlrank.pipeline.readers.text.records import Dialect, parse
from crawlrank.pipeline.readers.text.tidy import tidy

MAX_COLUMNS = 2_000
MAX_PREAMBLE_LINES = 20_000
MAX_HEAD_BYTES = 4 << 20
MAX_HEAD_CELLS = 2_000_000
REMARK = r"^[#%]([\s#%]|$)"  # how a comment starts, unlike names such as %C3%81 and #python
# What is read whole takes many times its size in memory, so it may expand far less than a table may.
MAX_WHOLE = 256 << 20
FREE_WHOLE = 4 << 20
MAX_WHOLE_EXPANSION = 100


class Row(NamedTuple):
    cells: list[str]  # up to the last that is not empty
    fields: int
    line: int
    start: int  # in bytes of UTF-8
    quoting: int  # the state of its quotes; see `tidy`
    is_marked: bool  # it starts with # or %, outside quotes

    @property
    def is_remark(self) -> bool:
        """Whether it starts as a comment does, and not as a name such as `#python` does."""
        return self.is_marked and bool(re.match(REMARK, self.cells[0]))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Head(NamedTuple):
    text: bytes  # whole lines, as UTF-8
    is_all: bool  # the file ends here
    encoding: str  # the file's own

    def rows(self, separator: str, quotes: bool) -> list[Row]:
        """The rows that are not blank."""
        text = self.text.removeprefix(codecs.BOM_UTF8)
        mark_length = len(self.text) - len(text)
        shape = tidy(text, separator, quotes, [0], self.is_all)
        affordable_width = max(MAX_HEAD_CELLS // (len(shape.lines) + 1), 3)
        width = min(int(shape.filled.max(initial=1)), MAX_COLUMNS, affordable_width)
        records = parse(text[: shape.size], Dialect(separator, quotes, width), list(range(width)), True, uneven=True)
        rows = []
        for index, row in enumerate(zip(*(column.to_pylist() for column in records.cells.values()), strict=True)):
            cells = list(row)
            while cells and not cells[-1]:
                cells.pop()
            if not cells:
                continue
            start = int(shape.starts[index])
            is_marked = cells[0].startswith(("#", "%")) and text[start] != ord('"') and cells[0] not in MISSING_MARKS
            fields = min(int(shape.fields[index]), MAX_COLUMNS)
            rows.append(
                Row(cells, fields, int(shape.lines[index]), mark_length + start, int(shape.quoting[index]), is_marked)
            )
        return rows


def column_kinds(rows: Sequence[Row], width: int) -> list[Kind]:
    """What each column holds in every row that fills it. A column of mixed cells holds words."""
    kinds = []
    for column in range(width):
        seen = set(map(kind_of, present([row.cell(column) for row in rows])))
        kinds.append(Kind.WORD if len(seen) > 1 else next(iter(seen), Kind.EMPTY))
    return kinds


def read_head(file: InputFile, encoding: str) -> Head:
    """Any opening comments, and about `SAMPLE_ROWS` lines more. Raises `InputError` if the file is not text."""
    encoding = encoding_of(file, encoding)
    text = bytearray()
    end = row_count = line_count = 0
    with closing(text_blocks(file, encoding, 1 << 16)) as blocks:
        try:
            for block in blocks:
                if not text:
                    _check_is_text(file, block, encoding)
                text += block
                has_line_end = b"\n" in block or b"\r" in block
                # The last line may go on in the next block.
                new_lines = bytes(text[end:]).splitlines(keepends=True)[:-1] if has_line_end else []
                for line in new_lines:
                    end += len(line)
                    line_count += 1
                    is_opening_comment = not row_count and line.lstrip().startswith((b"#", b"%"))
                    if line.strip(b' \t\r\n,;|"') and not is_opening_comment:
                        row_count += 1
                    is_large = line_count >= MAX_PREAMBLE_LINES or (row_count > 1 and end > MAX_HEAD_BYTES)
                    if row_count >= SAMPLE_ROWS or is_large:
                        return Head(bytes(text[:end]), False, encoding)
                if len(text) - end > MAX_LINE or len(text) > 2 * MAX_LINE:
                    raise file.error(TOO_LONG, line_count + 1)
        except Damaged as damage:
            if not row_count:
                raise file.error(damage.problem) from None
            return Head(bytes(text[:end]), False, encoding)
    return Head(bytes(text), True, encoding)


def read_whole(file: InputFile, encoding: str) -> bytes:
    """All of a file as UTF-8, without a byte-order mark."""
    encoding = encoding_of(file, encoding)
    text = bytearray()
    try:
        for block in text_blocks(file, encoding, 1 << 20):
            text += block
            if len(text) > MAX_WHOLE:
                raise file.error(f"it is larger than {MAX_WHOLE >> 20} MiB, the limit for a file that is read whole")
            if len(text) > FREE_WHOLE + MAX_WHOLE_EXPANSION * file.size:
                raise file.error(f"it expands more than {MAX_WHOLE_EXPANSION} times. Decompress it first")
    except Damaged as damage:
        raise file.error(damage.problem) from None
    garbled = lines.undecodable_bytes(memoryview(text))
    if len(garbled):
        raise file.error(undecodable(encoding), len(text[: garbled[0] + 1].splitlines()))
    return bytes(text).removeprefix(codecs.BOM_UTF8)


def _check_is_text(file: InputFile, start: bytes, encoding: str) -> None:
    if kind := foreign_kind(file.name, start):
        raise file.error(f"it is {kind.what}. {kind.remedy}")
    if b"\0" in start and looks_like_utf16(start[:2048]):
        raise file.error("it seems to be UTF-16 with no byte-order mark. Give --encoding utf-16-le or utf-16-be", 1)
    if start.startswith(codecs.BOM_UTF8.decode("latin-1").encode()):
        raise file.error(f"it is marked as UTF-8, but --encoding is {encoding}", 1)
