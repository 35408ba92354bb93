"""Where a text file's table starts, and whether its first row is a header."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import pyarrow.compute as pc

from crawlrank.graphs.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.head import Head, Row, column_kinds, find_separator, kind
from crawlrank.pipeline.readers.headings import has_known_pair, named
from crawlrank.pipeline.readers.records import Dialect, parse
from crawlrank.pipeline.readers.streams import CHUNK, Unreadable, text_blocks
from crawlrank.pipeline.readers.tidy import STRAY, UNCLOSED
from crawlrank.pipeline.settings import SEPARATORS, InputSettings

TITLE_ROWS = 10


@dataclass(frozen=True)
class Table:
    file: InputFile
    encoding: str
    dialect: Dialect
    headings: list[str] | None
    kinds: list[str]  # by column
    start: int  # the byte at which its rows start, and the lines before that
    lines_before: int
    preamble: list[str]  # the comments and titles above it


def table_at(
    file: InputFile, head: Head, encoding: str, dialect: Dialect, rows: Sequence[Row], first: int, headed: bool
) -> Table:
    """The table whose header, or else whose first row, is `rows[first]`."""
    body = rows[first + headed :]
    headings = [*rows[first].cells, *[""] * (dialect.width - len(rows[first].cells))] if headed else None
    if headings:
        headings[0] = headings[0].lstrip("#% ") if has_known_pair(headings) else headings[0]
    start = body[0].start if body else len(head.text)
    before = head.text[: rows[first].start if first < len(rows) else start].decode("utf-8-sig")
    kinds = column_kinds(
        [row for row in body if not row.is_marked and not (headed and row.cells == rows[first].cells)], dialect.width
    )
    lines = body[0].line - 1 if body else len(head.text.splitlines())
    return Table(
        file, encoding, dialect, headings, kinds, start, lines, [line for line in before.splitlines() if line.strip()]
    )


def sniff(file: InputFile, head: Head, settings: InputSettings) -> Table:
    quotes = settings.quotes
    given = settings.separator or ("tab" if settings.format == "tsv" else None)
    separator = SEPARATORS[given] if given else find_separator(file, head, quotes is not False)
    rows = head.rows(file, separator, quotes is not False)
    if (
        quotes is None
        and separator not in ",;"
        and any(row.quoting in (STRAY, UNCLOSED) and not row.is_remark for row in rows[1:])
    ):
        quotes, rows = False, head.rows(file, separator, False)  # whatever wrote this did not quote

    first, headed = _first_row(rows, separator, settings)
    if headed and rows[first].cells[0] in ("#", "%") and separator == " ":
        rows[first] = rows[first]._replace(cells=rows[first].cells[1:], fields=rows[first].fields - 1)
    dialect = Dialect(separator, quotes, max(rows[first].fields, 2) if first < len(rows) else 2)
    if headed is None:
        table = table_at(file, head, settings.encoding, dialect, rows, first, True)
        headed = _is_header(table, rows[first], len(rows) == first + 1 and head.is_all)
    return table_at(file, head, settings.encoding, dialect, rows, first, headed)


def _first_row(rows: Sequence[Row], separator: str, settings: InputSettings) -> tuple[int, bool | None]:
    """Pass over comments and titles. Also say whether the row reached is a header, if its words or the user tell."""
    chosen = [
        name
        for name in (settings.source, settings.target, settings.weight)
        if name and not name.isdigit() and name != "none"
    ]
    titles = 0
    for index, row in enumerate(rows):
        later = [other for other in rows[index + 1 : index + 60] if not other.is_remark]
        cells = row.cells[1:] if separator == " " and row.cells[0] in ("#", "%") else row.cells
        known = has_known_pair(cells) or bool(chosen and all(named(name, cells) for name in chosen))
        fits = (
            not later or len(later[0].cells) <= len(cells) <= later[0].fields or not (row.is_marked or separator == " ")
        )
        if (
            known
            and fits
            and settings.header is not False
            and not (row.is_marked and later and has_known_pair(later[0].cells))
        ):
            return index, True
        if not _is_comment(row, later, separator) and (titles >= TITLE_ROWS or not _is_title(row, later, separator)):
            return index, settings.header
        titles += not row.is_marked
    return len(rows), False


def _is_comment(row: Row, later: Sequence[Row], separator: str) -> bool:
    """Marked, and no link: too short or long, above a header or a column of numbers or URLs, or prose seen once."""
    if not row.is_marked:
        return False
    if len(row.cells) < 2 or not later:
        return len(row.cells) < 2 or row.is_remark
    if any(has_known_pair(other.cells) for other in later[:TITLE_ROWS]):
        return True
    if column_kinds([other for other in later if not other.is_marked][1:] or later, 1)[0] in ("number", "URL"):
        return True
    return row.is_remark and (row.fields != later[-1].fields or separator == " " or not _recurs(row, later))


def _is_title(row: Row, later: Sequence[Row], separator: str) -> bool:
    """One cell that is no page's name; or prose, above a known header or above numbers or URLs."""
    cells = [cell for cell in row.cells if cell]
    if not later or _recurs(row, later):
        return False
    above_header = any(has_known_pair(other.cells) for other in later[:TITLE_ROWS])
    if len(cells) == 1:
        return above_header or (kind(cells[0]) == "word" and any(len(other.cells) > 1 for other in later))
    if kind(cells[0]) != "word" and kind(cells[1]) != "word":
        return False
    uneven = row.fields != later[-1].fields
    if above_header:
        return uneven or any(re.search(r"[\s:]", cell) for cell in cells)
    return uneven and separator == " " and kind(cells[0]) == "word" and "word" not in column_kinds(later[-5:], 2)


def _recurs(row: Row, later: Sequence[Row]) -> bool:
    return any(
        cell and cell in other.cells[:2] for cell in row.cells[:2] for other in later if other.cells != row.cells
    )


def _is_header(table: Table, row: Row, is_only_row: bool) -> bool:
    """The rule for a first row that holds no known pair."""
    if is_only_row or len(row.cells) < 2 or any(kind(cell) != "word" for cell in row.cells if cell):
        return False
    if any(cell and below in ("number", "URL") for cell, below in zip(row.cells, table.kinds, strict=False)):
        return True
    with closing(text_blocks(table.file, table.encoding, CHUNK)) as blocks:  # type: ignore[type-var]
        text = next(blocks)
        final = next(blocks, None) is None
    try:
        records = parse(text[table.start :], table.dialect, [0, 1], final)
    except Unreadable as fault:
        raise table.file.error(fault.message, table.lines_before + fault.line) from None
    if any(pc.any(pc.is_in(column, texts(row.cells[:2]))).as_py() for column in records.cells.values()):
        return False
    raise table.file.error(
        f"{shown(row.cells)} could be a header or a link. Say which with --header or --no-header", row.line
    )
