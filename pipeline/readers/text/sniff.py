"""Where a text file's table starts, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow.compute as pc

from crawlrank.graphs.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.headings import has_known_pair, named
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import Head, Row, column_kinds, find_separator, is_typed, kind
from crawlrank.pipeline.readers.text.lines import CHUNK, Damaged, text_blocks
from crawlrank.pipeline.readers.text.records import Dialect, parse
from crawlrank.pipeline.readers.text.tidy import STRAY, UNCLOSED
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
    sample: list[list[str]]  # a few of its rows
    may_be_ragged: bool = False  # else an extra field may be half of a name that holds the separator


def table_at(
    file: InputFile, head: Head, encoding: str, dialect: Dialect, rows: Sequence[Row], first: int, headed: bool
) -> Table:
    """The table whose header, or else whose first row, is `rows[first]`."""
    body, headings = list(rows[first + headed :]), None
    if headed:
        headings = [*rows[first].cells, *[""] * (dialect.width - len(rows[first].cells))]
        headings[0] = headings[0].lstrip("#% ") if has_known_pair(headings) else headings[0]
        if body and all(re.fullmatch(r"[-=:+]{2,}|\|?", cell) for cell in body[0].cells):
            del body[0]  # the rule that database shells draw under the headings
    start = body[0].start if body else len(head.text)
    above = head.text[: rows[first].start if first < len(rows) else start].decode("utf-8-sig", "replace")
    preamble = [line for line in above.splitlines() if line.strip(' \t,;|"')]
    lines = body[0].line - 1 if body else len(head.text.splitlines())
    body = [row for row in body if not (headed and row.cells == rows[first].cells)]
    body = [row for row in body if not row.is_marked] or [row for row in body if not row.is_remark]
    sample = [[cell[:200] for cell in row.cells] for row in body[:10]]
    return Table(file, encoding, dialect, headings, column_kinds(body, dialect.width), start, lines, preamble, sample)


def sniff(file: InputFile, head: Head, settings: InputSettings) -> Table:
    quotes, given = settings.quotes, settings.separator or ("tab" if settings.format == "tsv" else None)
    separator = SEPARATORS[given] if given else find_separator(file, head, quotes is not False)
    rows = head.rows(separator, quotes is not False)
    stray = any(row.quoting in (STRAY, UNCLOSED) and not row.is_remark for row in rows[1:])
    if stray and quotes is None and separator not in ",;":
        quotes, rows = False, head.rows(separator, False)  # whatever wrote this did not quote

    first = None if settings.header is False else _known_header(rows, separator, settings)
    headed = True if first is not None else settings.header
    first = _past_preamble(rows, separator) if first is None else first
    if first == len(rows):
        return table_at(file, head, settings.encoding, Dialect(separator, quotes, 2), rows, first, False)
    if headed:
        rows[first] = _unmarked(rows[first], separator)
    dialect = Dialect(separator, quotes, max(rows[first].fields, 2))
    table = table_at(file, head, settings.encoding, dialect, rows, first, True)
    if headed or (headed is None and _is_header(table, rows[first], len(rows) == first + 1 and head.is_all)):
        return table

    body = [row for row in rows[first:] if not row.is_marked] or rows[first:]
    ragged = separator == "\t" or (separator == " " and column_kinds(body, 2) == ["number"] * 2)
    widths = Counter(row.fields for row in body)
    width = max(widths) if ragged else max(widths, key=lambda fields: (widths[fields], -fields if fields > 1 else -99))
    table = table_at(file, head, settings.encoding, replace(dialect, width=max(width, 2)), rows, first, False)
    return replace(table, may_be_ragged=ragged)


def _unmarked(row: Row, separator: str) -> Row:
    is_lone_mark = separator == " " and row.cells[0] in ("#", "%") and len(row.cells) > 1
    return row._replace(cells=row.cells[1:], fields=row.fields - 1) if is_lone_mark else row


def _known_header(rows: Sequence[Row], separator: str, settings: InputSettings) -> int | None:
    """The row that holds a known pair, or the headings that the user chose, if no link stands above it."""
    given = settings.source, settings.target, settings.weight
    chosen = [name for name in given if name and not name.isdigit() and name != "none"]
    titles = 0

    def is_known(row: Row) -> bool:
        cells = _unmarked(row, separator).cells
        return has_known_pair(cells) or bool(chosen and all(named(name, cells) for name in chosen))

    for index, row in enumerate(rows):
        later = _below(rows, index)
        if is_known(row):
            # Prose can hold a known pair too: "links from A to B". A header has the shape of the rows below.
            width = len(_unmarked(row, separator).cells)
            fits = not later or (len(later[0].cells) <= width <= later[0].fields and not is_known(later[0]))
            if fits or not (row.is_marked or separator == " "):
                return index
        elif not row.is_marked:
            titles += 1
            if titles > TITLE_ROWS or _is_link(row) or _recurs(row, [other for other in later if not is_known(other)]):
                return None
    return None


def _past_preamble(rows: Sequence[Row], separator: str) -> int:
    titles = 0
    for index, row in enumerate(rows):
        later = _below(rows, index)
        if not _is_comment(row, later, separator) and (titles >= TITLE_ROWS or not _is_title(row, later, separator)):
            return index
        titles += not row.is_marked
    return len(rows)


def _below(rows: Sequence[Row], index: int) -> list[Row]:
    return [row for row in rows[index + 1 : index + 60] if not row.is_remark]


def _is_comment(row: Row, later: Sequence[Row], separator: str) -> bool:
    """Marked, and no link: too short, above a column of numbers or URLs, or prose whose words do not recur."""
    if not row.is_marked:
        return False
    if len(row.cells) < 2 or not later:
        return len(row.cells) < 2 or row.is_remark
    if column_kinds([other for other in later if not other.is_marked][1:] or later, 1)[0] in ("number", "URL"):
        return True
    return row.is_remark and (row.fields != later[-1].fields or separator == " " or not _recurs(row, later))


def _is_title(row: Row, later: Sequence[Row], separator: str) -> bool:
    """One cell of words that is no page's name; or, between spaces, prose above numbers or URLs."""
    cells = [cell for cell in row.cells if cell]
    if not later or _is_link(row) or _recurs(row, later) or is_typed(cells[0]):
        return False
    if len(cells) == 1:
        return any(len(other.cells) > 1 for other in later)
    return separator == " " and row.fields != later[-1].fields and "word" not in column_kinds(later[-5:], 2)


def _is_link(row: Row) -> bool:
    """Whether it starts with two numbers or URLs, whatever stands between them."""
    cells = row.cells[:2] if len(row.cells) > 1 else re.split(r"[\s,;|]+", row.cells[0])[:2]
    return len(cells) == 2 and all(map(is_typed, cells))


def _recurs(row: Row, later: Sequence[Row]) -> bool:
    names = {cell for other in later if other.cells != row.cells for cell in other.cells[:2]}
    return any(cell and cell in names for cell in row.cells[: 2 - is_typed(row.cells[:2][-1])])


def _is_header(table: Table, row: Row, is_only_row: bool) -> bool:
    """The rule for a first row that holds no known pair."""
    if row.cells[:3] == ["", "0", "1"]:  # what pandas writes for columns that have no names
        return True
    if is_only_row or len(row.cells) < 2:
        return False
    if row.cells == list(map(str, range(len(row.cells)))) and "number" not in table.kinds[:2]:  # or without its index
        if "URL" in table.kinds[:2]:
            return True
    elif any(kind(cell) != "word" for cell in row.cells if cell):
        return False
    elif any(cell and below in ("number", "URL") for cell, below in zip(row.cells, table.kinds, strict=False)):
        return True
    with closing(text_blocks(table.file, table.encoding, CHUNK)) as blocks, suppress(Damaged):
        text, *more = islice(blocks, 2)
        below = parse(text[table.start :], table.dialect, [0, 1], final=not more).cells.values()
        found = [pc.is_in(column, texts(row.cells[:2])) for column in below]
        if pc.any(pc.or_(*found)).as_py():
            return False
    message = f"{shown(row.cells)} could be a header or a link. Say which with --header or --no-header"
    raise table.file.error(message, row.line)
