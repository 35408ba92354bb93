"""The first rows of a text file, and the separator that they use."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.lines import (
    MAX_LINE,
    TOO_LONG,
    Damaged,
    text_blocks,
    undecodable,
    undecodable_bytes,
)
from crawlrank.pipeline.readers.text.records import Dialect, parse
from crawlrank.pipeline.readers.text.tidy import tidy
from crawlrank.pipeline.settings import SEPARATORS

ROWS, MAX_COLUMNS, MAX_PREAMBLE = 200, 2_000, 20_000
REMARK = r"^[#%]([\s#%]|$)"  # marked as comments are, and not as names such as %C3%81 or #python are
MAX_WHOLE = 256 << 20
_BLOCK = 1 << 16
_KINDS = {
    "number": re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?"),
    "URL": re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]{0,20}://|www\.|/)\S*"),
    "sign": re.compile("-+>|=>|→"),
}


class Row(NamedTuple):
    cells: list[str]  # up to the last that is not empty
    fields: int
    line: int
    start: int  # in bytes of UTF-8
    quoting: int
    is_marked: bool  # it starts with # or %, outside quotes

    @property
    def is_remark(self) -> bool:
        return self.is_marked and bool(re.match(REMARK, self.cells[0]))


class Head(NamedTuple):
    text: bytes  # whole lines
    is_all: bool

    def rows(self, separator: str, quotes: bool) -> list[Row]:
        text = self.text.removeprefix(codecs.BOM_UTF8)
        shape = tidy(text, separator, quotes, [0], self.is_all)
        width = min(int(shape.filled.max(initial=1)), MAX_COLUMNS, max(2_000_000 // (len(shape.lines) + 1), 3))
        records = parse(text[: shape.size], Dialect(separator, quotes, width), list(range(width)), True, uneven=True)
        rows, skipped = [], len(self.text) - len(text)
        for index, row in enumerate(zip(*(column.to_pylist() for column in records.cells.values()), strict=True)):
            cells, start = list(row), int(shape.starts[index])
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                marked = cells[0].startswith(("#", "%")) and text[start] != ord('"')
                fields, line = min(int(shape.fields[index]), MAX_COLUMNS), int(shape.lines[index])
                rows.append(Row(cells, fields, line, skipped + start, int(shape.quoting[index]), marked))
        return rows


def kind(cell: str) -> str:
    return next((name for name, pattern in _KINDS.items() if pattern.fullmatch(cell[:500])), "word")


def is_typed(cell: str) -> bool:
    return kind(cell) in ("number", "URL")


def column_kinds(rows: Sequence[Row], width: int) -> list[str]:
    """What each column holds in every row that fills it."""
    seen = [{kind(row.cells[c]) for row in rows if c < len(row.cells) and row.cells[c]} for c in range(width)]
    return [kinds.pop() if len(kinds) == 1 else "word" if kinds else "nothing" for kinds in seen]


def read_head(file: InputFile, encoding: str) -> Head:
    """Any opening comments, and about `ROWS` lines more."""
    text, end, rows, lines = bytearray(), 0, 0, 0
    with closing(text_blocks(file, encoding, _BLOCK)) as blocks:
        try:
            for block in blocks:
                if not text:
                    _check_is_text(file, block, encoding)
                text += block
                for line in (
                    bytes(text[end:]).splitlines(keepends=True)[:-1] if b"\n" in block or b"\r" in block else []
                ):
                    end, lines = end + len(line), lines + 1
                    rows += bool(line.strip(b' \t\r\n,;|"')) and (
                        rows > 0 or not line.lstrip().startswith((b"#", b"%"))
                    )
                    if rows >= ROWS or lines >= MAX_PREAMBLE or (rows > 1 and end > 4 << 20):
                        return Head(bytes(text[:end]), False)
                if len(text) - end > MAX_LINE or len(text) > 2 * MAX_LINE:
                    raise file.error(TOO_LONG, lines + 1)
        except Damaged as damage:
            if not rows:
                raise file.error(damage.problem) from None
            return Head(bytes(text[:end]), False)
    return Head(bytes(text), True)


def read_whole(file: InputFile, encoding: str) -> Head:
    read_head(file, encoding)
    text = bytearray()
    try:
        for block in text_blocks(file, encoding, 1 << 20):
            text += block
            if len(text) > MAX_WHOLE:
                raise file.error(f"it is larger than {MAX_WHOLE >> 20} MiB, which is the limit for seeds and chains")
    except Damaged as damage:
        raise file.error(damage.problem) from None
    for place in undecodable_bytes(memoryview(text))[:1]:
        raise file.error(undecodable(encoding), len(text[: place + 1].splitlines()))
    return Head(bytes(text), True)


def _check_is_text(file: InputFile, start: bytes, encoding: str) -> None:
    if start[257:262] == b"ustar" or start.startswith((b"\x1f\x8b", b"PK\x03\x04", b"7z\xbc\xaf", b"Rar!\x1a")):
        raise file.error("it is an archive of a kind that is not read. Unpack it first")
    if b"\0" in start[:64]:
        raise file.error(f"it holds NUL bytes, so {undecodable(encoding)}", 1)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise file.error(undecodable(encoding), 1)
    if start.startswith(codecs.BOM_UTF8.decode("latin-1").encode()):
        raise file.error(f"it is marked as UTF-8, but --encoding is {encoding}", 1)
    if re.match(rb"(?i)\s*<(!doctype|html|\?xml)|%PDF-", start):
        raise file.error("it is a document, not a table of links")


def find_separator(file: InputFile, head: Head, quotes: bool) -> str:
    """A known header decides; then numbers or URLs in both link columns; then a tab; and spaces come last."""
    merits = {}
    for name, separator in SEPARATORS.items():
        if separator.encode() not in head.text:
            continue
        everything = head.rows(separator, quotes)
        rows = [row for row in everything if not row.is_remark] or everything
        split = [row for row in rows if len(row.cells) > 1]
        first = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
        headed = any(_heads(split[index:][:3], separator) for index in range(min(len(split), 11)))
        if headed or (split and first <= 10 and 2 * len(split) >= len(rows) - first):
            typed = sum(all(map(is_typed, row.cells[:2])) for row in split)
            even = Counter(row.fields for row in split).most_common(1)[0][1]
            merits[name] = headed, 2 * typed >= len(split), separator != " ", separator == "\t", even
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise file.error(f"the separator could be {' or '.join(best)}. Name it with --separator")
    return SEPARATORS[best[0]] if best else "\t"


def _heads(rows: Sequence[Row], separator: str) -> bool:
    """Whether the first is a known header. Between spaces, a known pair may be part of a title or of another table."""
    if not has_known_pair(rows[0].cells):
        return False
    plain = not any(re.search("[,;|]", cell) for cell in rows[0].cells)
    return separator != " " or (plain and all(row.fields == rows[0].fields for row in rows))
