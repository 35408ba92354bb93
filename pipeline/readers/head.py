"""The first rows of a text file, and the separator that they use."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.headings import has_known_pair
from crawlrank.pipeline.readers.records import Dialect, parse
from crawlrank.pipeline.readers.streams import MAX_LINE, Unreadable, text_blocks, undecodable
from crawlrank.pipeline.readers.tidy import tidy
from crawlrank.pipeline.settings import SEPARATORS

ROWS, MAX_COLUMNS = 200, 2_000
_BLOCK = 1 << 16
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*://|www\.|/)\S*")
_REMARK = re.compile(rb"^[ \t]*[#%]", re.MULTILINE)


class Row(NamedTuple):
    cells: list[str]  # up to the last that is not empty
    fields: int
    line: int
    start: int  # in bytes of UTF-8
    quoting: int

    @property
    def is_marked(self) -> bool:
        return self.cells[0].startswith(("#", "%"))

    @property
    def is_remark(self) -> bool:
        """Marked as comments are, and not as names such as %C3%81 or #python are."""
        return bool(re.match(r"[#%]([\s#%]|$)", self.cells[0]))


class Head(NamedTuple):
    text: bytes  # whole lines
    is_all: bool

    def rows(self, file: InputFile, separator: str, quotes: bool) -> list[Row]:
        text = self.text.removeprefix(codecs.BOM_UTF8)
        shape = tidy(text, separator, quotes, [0], self.is_all)
        width = min(int(shape.filled.max(initial=1)), MAX_COLUMNS)
        try:
            records = parse(
                text[: shape.size], Dialect(separator, quotes, width), list(range(width)), True, uneven=True
            )
        except Unreadable as fault:
            raise file.error(fault.message, fault.line) from None
        rows, skipped = [], len(self.text) - len(text)
        facts = zip(
            *(array.tolist() for array in (shape.fields, shape.lines, shape.starts + skipped, shape.quoting)),
            strict=True,
        )
        for *cells, fact in zip(*(column.to_pylist() for column in records.cells.values()), facts, strict=True):
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(cells, *fact))
        return rows


def kind(cell: str) -> str:
    return "number" if _NUMBER.fullmatch(cell) else "URL" if _URL.fullmatch(cell) else "word"


def column_kinds(rows: Sequence[Row], width: int) -> list[str]:
    """What each column holds in every row that fills it."""
    seen = [{kind(row.cells[c]) for row in rows if c < len(row.cells) and row.cells[c]} for c in range(width)]
    return [kinds.pop() if len(kinds) == 1 else "word" if kinds else "nothing" for kinds in seen]


def read_head(file: InputFile, encoding: str) -> Head:
    """Any opening comments and blank lines, and about `ROWS` lines more."""
    text, end, rows = bytearray(), 0, 0
    with closing(text_blocks(file, encoding, _BLOCK)) as blocks:  # type: ignore[type-var]
        for block in blocks:
            if not text and (b"\0" in block[:512] or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))):
                raise file.error(
                    "it is an archive. Unpack it first" if block[257:262] == b"ustar" else undecodable("UTF-8"), 1
                )
            text += block
            for line in bytes(text[end:]).splitlines(keepends=True)[:-1] if b"\n" in block or b"\r" in block else []:
                end += len(line)
                rows += (bool(line.strip(b' \t\r\n,;|"')) and not _REMARK.match(line)) or (
                    rows > 0 and bool(line.strip())
                )
                if rows >= ROWS:
                    return Head(bytes(text[:end]), False)
            if len(text) > MAX_LINE + _BLOCK or (rows > 1 and end > 4 << 20):
                if not rows:
                    raise file.error(f"no row ends within {MAX_LINE >> 20} MiB, which is the limit for a line")
                return Head(bytes(text[:end]), False)
    return Head(bytes(text), True)


def find_separator(file: InputFile, head: Head, quotes: bool) -> str:
    """A known header decides; then numbers or URLs in both link columns; then a tab; and spaces come last."""
    merits = {}
    for name, separator in SEPARATORS.items():
        if separator.encode() not in head.text:
            continue
        everything = head.rows(file, separator, quotes)
        rows = [row for row in everything if not row.is_remark] or everything
        split = [row for row in rows if len(row.cells) > 1]
        first = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
        headed = any(has_known_pair(row.cells) for row in split[:5]) and (separator != " " or _spaced_header(split))
        if headed or (split and 2 * len(split) >= len(rows) - min(first, 10) and first <= 10):
            typed = sum("word" not in map(kind, row.cells[:2]) for row in split)
            even = Counter(row.fields for row in split).most_common(1)[0][1]
            merits[name] = headed, 2 * typed >= len(split), separator != " ", separator == "\t", even
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise file.error(f"the separator could be {' or '.join(best)}. Name it with --separator")
    return SEPARATORS[best[0]] if best else "\t"


def _spaced_header(rows: Sequence[Row]) -> bool:
    """Whether the known pair is a header of space-separated rows, and not part of a title such as 'from A to B'."""
    index = next(index for index, row in enumerate(rows) if has_known_pair(row.cells))
    plain = not any(re.search("[,;|]", cell) for cell in rows[index].cells)
    return plain and all(row.fields == rows[index].fields for row in rows[index:][:3])
