"""Lists of pages for `--nodes`: a name a line, or a table with a column of names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.rows import missing, name_column
from crawlrank.pipeline.readers.batch import Batch, Plan, RowFilter
from crawlrank.pipeline.readers.lists.sitemap import SitemapPiece, is_sitemap
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import first_bytes
from crawlrank.pipeline.readers.tables.parquet import is_parquet, parquet_columns, parquet_pieces
from crawlrank.pipeline.readers.text.delimited import text_pieces
from crawlrank.pipeline.readers.text.head import Head, Row, column_kinds, is_typed, read_head
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.sniff import TITLE_ROWS, table_at
from crawlrank.pipeline.store import Store

_HEADING = re.compile(
    "(node|page|seed|vertex)(s|_?id|_?url|_?name)?|urls?|ids?|address|names?|hosts?|domains?", re.IGNORECASE
)


@dataclass(frozen=True)
class _PageRows:
    columns: list[int]

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        pages = name_column(cells[self.columns[0]], "name")
        row_filter.faults.add(missing(pages), "the name is missing")
        return Batch(pages=row_filter.column(pages))


def plan_page_list(encoding: str, spool: Store, split: bool, file: InputFile) -> list[Plan]:
    return [_plan(each, "utf-8" if each.is_sheet else encoding, split) for each in unpacked(file, None, spool)]


def preamble_length(rows: Sequence[Row]) -> int:
    """The rows that are titles and a header: those down to a known heading, or to words above numbers or URLs."""
    for index, row in enumerate(rows[:TITLE_ROWS]):
        below = rows[index + 1 : index + 60]
        if any(map(is_typed, row.cells)) and row.cells != ["", "0"]:  # which is pandas' header for a Series
            break
        typed = any(
            cell and kind in ("number", "URL")
            for cell, kind in zip(row.cells, column_kinds(below, row.fields), strict=False)
        )
        if below and (typed or any(map(_HEADING.fullmatch, row.cells))):
            return index + 1
        if " " not in "".join(row.cells) and not row.cells[0].lower().startswith("sep="):
            break
    return 0


def _plan(file: InputFile, encoding: str, split: bool) -> Plan:
    if is_parquet(first_bytes(file, 1024)):
        return Plan(
            file, "page list", parquet_pieces(file, _PageRows([_name_column(file, *parquet_columns(file))])), "row"
        )
    if is_sitemap(first_bytes(file, 4096)):
        return Plan(file, "sitemap", [SitemapPiece(file)], "entry")
    head = read_head(file, encoding)
    separator = next((sign for sign in "\t,;| " if _separates(file, head, sign)), "\t")
    rows = [row for row in head.rows(separator, True) if not row.is_remark]
    above = preamble_length(rows)
    first, width = max(above - 1, 0), max((row.fields for row in rows), default=1)
    table = table_at(file, head, encoding, Dialect(separator, None, width), rows, first, above > 0)
    pieces = text_pieces(table, _PageRows([_name_column(file, table.headings, table.kinds)]), split)
    notes = [f"{shown(table.headings)} was read as a header"] if table.headings else []
    return Plan(file, "page list", pieces, before=table.lines_before, notes=notes)


def _separates(file: InputFile, head: Head, separator: str) -> bool:
    """Names may hold commas and spaces, so these make columns only where every row has the same shape."""
    rows = [row for row in head.rows(separator, True) if not row.is_remark] if separator.encode() in head.text else []
    if not rows or separator == "\t":
        return any(row.fields > 1 for row in rows)
    above = preamble_length(rows)
    if not all(row.fields == rows[-1].fields > 1 for row in rows[max(above - 1, 0) :]):
        return False
    is_csv = ".csv" in file.name.lower() or (above > 0 and any(map(_HEADING.fullmatch, rows[above - 1].cells)))
    in_query = "?" in rows[-1].cells[0] and not above
    return (is_csv and separator != " ") or (column_kinds(rows[above:], 1)[0] in ("number", "URL") and not in_query)


def _name_column(file: InputFile, headings: Sequence[str] | None, kinds: Sequence[str]) -> int:
    if headings is None or len(headings) == 1:
        return 0
    for found in (
        [column for column, heading in enumerate(headings) if heading.lower() == "node"],
        [column for column, heading in enumerate(headings) if _HEADING.fullmatch(heading)],
        [column for column, kind in enumerate(kinds) if kind == "URL"],
        [column for column, heading in enumerate(headings) if heading],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise file.error(f"cannot tell which of the columns {shown(list(headings))} holds the pages. Head that one 'node'")
