"""The layout that lists of pages and of seeds share: a name a line, or a table with a column of names."""

import re
from collections.abc import Sequence

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.cells import Kind, is_number_or_url
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import Head, Row, column_kinds
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.separators import TITLE_ROWS
from crawlrank.pipeline.readers.text.sniff import TextTable, table_at

_NAME_HEADING = re.compile(
    "(node|page|seed|vertex)(s|_?id|_?url|_?name)?|urls?|ids?|address|names?|hosts?|domains?", re.IGNORECASE
)
_TYPED = Kind.NUMBER, Kind.URL


def list_rows(head: Head, separator: str) -> list[Row]:
    return [row for row in head.rows(separator, True) if not row.is_remark]


def list_separator(file: InputFile, head: Head) -> str | None:
    """What stands between the list's columns, or None if it is a name a line."""
    for separator in "\t,;| ":
        if separator.encode() in head.text and _makes_columns(file, list_rows(head, separator), separator):
            return separator
    return None


def list_table(file: InputFile, head: Head, separator: str | None) -> TextTable:
    rows = list_rows(head, separator or "\t")
    above = _rows_above(rows)
    width = max((row.fields for row in rows), default=1)
    return table_at(file, head, Dialect(separator or "\t", None, width), rows, max(above - 1, 0), above > 0)


def name_columns(sample: TableSample) -> list[int]:
    """The columns that may hold the pages: one, unless the headings leave it open."""
    headings = sample.headings
    if headings is None or len(headings) == 1:
        return [0]
    by_heading = [column for column, heading in enumerate(headings) if _NAME_HEADING.fullmatch(heading)]
    return (
        [column for column in by_heading if headings[column].lower() == "node"]
        or by_heading
        or sample.columns_of(Kind.URL)
        or [column for column, heading in enumerate(headings) if heading and not heading.startswith("__index_level_")]
    )


def name_column_of(sample: TableSample) -> int:
    columns = name_columns(sample)
    if len(columns) != 1:
        raise sample.error(
            f"cannot tell which of the columns {shown(sample.headings)} holds the pages. Head that one 'node'"
        )
    return columns[0]


def _rows_above(rows: Sequence[Row]) -> int:
    """The rows that are titles and a header: those down to a known heading, or to words above numbers or URLs."""
    for index, row in enumerate(rows[:TITLE_ROWS]):
        is_series_header = row.cells == ["", "0"]  # as pandas writes it
        if any(map(is_number_or_url, row.cells)) and not is_series_header:
            break
        below = rows[index + 1 : index + 60]
        kinds = column_kinds(below, row.fields)
        heads_typed_column = any(cell and kind in _TYPED for cell, kind in zip(row.cells, kinds, strict=False))
        if below and (heads_typed_column or any(map(_NAME_HEADING.fullmatch, row.cells))):
            return index + 1
        is_title = " " in "".join(row.cells) or row.cells[0].lower().startswith("sep=")
        if not is_title:
            break
    return 0


def _makes_columns(file: InputFile, rows: list[Row], separator: str) -> bool:
    """Names may hold commas and spaces, so these make columns only where every row has the same shape."""
    if not rows or separator == "\t":
        return any(row.fields > 1 for row in rows)
    above = _rows_above(rows)
    if not all(row.fields == rows[-1].fields > 1 for row in rows[max(above - 1, 0) :]):
        return False
    has_known_header = above > 0 and any(map(_NAME_HEADING.fullmatch, rows[above - 1].cells))
    if separator != " " and (has_known_header or ".csv" in file.name.lower()):
        return True
    is_inside_query = "?" in rows[-1].cells[0] and not above and separator != " "
    return column_kinds(rows[above:], 1)[0] in _TYPED and not is_inside_query
