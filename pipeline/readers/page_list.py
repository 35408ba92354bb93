"""Lists of pages, for `--nodes` and `--seeds`: a name a line, or a table with a column of names."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import TEXT, texts
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.rows import missing, name_column, weight_column
from crawlrank.pipeline.readers.batch import Batch, Plan, Sieve
from crawlrank.pipeline.readers.delimited import TextPiece, sift, text_pieces
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.head import Head, Row, kind, read_head
from crawlrank.pipeline.readers.headings import plain
from crawlrank.pipeline.readers.parquet import parquet_columns, parquet_pieces
from crawlrank.pipeline.readers.records import Dialect
from crawlrank.pipeline.readers.sniff import TITLE_ROWS, Table, table_at
from crawlrank.pipeline.readers.streams import Unreadable, first_bytes

_HEADINGS = re.compile("(node|page|seed|vertex)(s|id|url|name)?|urls?|ids?|address|names?|hosts?|domains?")


@dataclass(frozen=True)
class PageRows:
    columns: list[int]  # the names, and then perhaps the weights

    def batch(self, cells: dict[int, pa.Array], sieve: Sieve) -> Batch:
        pages = name_column(cells[self.columns[0]], "name")
        sieve.faults.add(missing(pages), "the name is missing")
        if pages.type == TEXT and len(cells) == 1 and (remarks := pa.compute.starts_with(pages, "# ")).true_count:
            sieve.leave_out(remarks.to_numpy(zero_copy_only=False), "comment")
        return Batch(pages=pages)


class SeedList(NamedTuple):
    file: InputFile
    names: pa.Array
    weights: Array
    lines: Array


def plan_page_list(file: InputFile, encoding: str, split: bool) -> Plan:
    if first_bytes(file, 4) == b"PAR1":
        headings = parquet_columns(file)[0]
        return Plan(file, "page list", parquet_pieces(file, PageRows([_name_column(file, headings)])), "row")
    table = _sniff(file, encoding, weighted=False)
    pieces = text_pieces(table, PageRows([_name_column(file, table.headings)]), split)
    notes = [f"its first row, {table.headings}, was read as a header"] if table.headings else []
    return Plan(file, "page list", pieces, before=table.lines_before, notes=notes)


def read_seeds(file: InputFile, encoding: str) -> SeedList:
    table = _sniff(file, encoding, weighted=True)
    column = _name_column(file, table.headings)
    if table.headings:
        weighed = [c for c, heading in enumerate(table.headings) if plain(heading) == "weight"][:1]
    else:
        weighed = [1] if table.dialect.width > 1 and table.kinds[1] != "nothing" else []
    meaning, before = PageRows([column, *weighed]), table.lines_before
    names, weights, lines = [texts([])], [np.empty(0)], [np.empty(0, int)]
    try:
        for records in TextPiece(table, meaning, None).records():
            sieve, rows = sift(table, records, [column]), np.arange(len(records))
            meaning.batch(records.cells, sieve)
            values = np.ones(len(records))
            if weighed:
                given = [cell or "1" for cell in records.cells[weighed[0]].to_pylist()]
                values = weight_column(texts(given), sieve.faults)
            for row in sieve.finish()[1][:1]:
                raise Unreadable(sieve.faults.message(row), int(records.lines(row)))
            names.append(
                texts([name for name, kept in zip(records.cells[column].to_pylist(), sieve.open, strict=True) if kept])
            )
            weights.append(values[sieve.open])
            lines.append(before + records.lines(rows[sieve.open]))
            before += records.line_count
    except Unreadable as fault:
        raise file.error(fault.message, before + fault.line) from None
    return SeedList(file, pa.concat_arrays(names), np.concatenate(weights), np.concatenate(lines))


def _sniff(file: InputFile, encoding: str, weighted: bool) -> Table:
    head = read_head(file, encoding)
    separator = next((sign for sign in "\t,;| " if _separates(file, head, sign, weighted)), "\t")
    rows = head.rows(file, separator, True)
    listed = [index for index, row in enumerate(rows) if not row.is_remark]
    heading = next((index for index in listed[:TITLE_ROWS] if _is_heading(rows[index])), None)
    titled = heading is not None and all(" " in rows[index].cells[0] for index in listed if index < heading)
    headed = titled and heading is not None and (heading + 1 < len(rows) or len(rows[heading].cells) > 1)
    first = heading if headed and heading is not None else listed[0] if listed else len(rows)
    width = rows[first].fields if headed else max((rows[index].fields for index in listed), default=1)
    return table_at(file, head, encoding, Dialect(separator, None, width), rows, first, headed)


def _separates(file: InputFile, head: Head, separator: str, weighted: bool) -> bool:
    """Names may hold commas and spaces, so only a tab, a header, or the same shape in every row makes columns."""
    rows = (
        [row for row in head.rows(file, separator, True) if not row.is_remark]
        if separator.encode() in head.text
        else []
    )
    if not rows or separator == "\t":
        return any(row.fields > 1 for row in rows)
    if any(row.fields > 1 and _is_heading(row) and row.fields == rows[-1].fields for row in rows[:TITLE_ROWS]):
        return separator != " " or rows[0].cells[1:] == ["weight"]
    if weighted and all(
        len(row.cells) == 2 and (kind(row.cells[1]) == "number" or row.cells[1] in ("nan", "inf")) for row in rows
    ):
        return (
            separator != " "
            or any(kind(row.cells[0]) != "word" for row in rows)
            or len({row.cells[0] for row in rows}) == len(rows)
        )
    return separator in ",;" and ".csv" in file.name.lower() and all(row.fields == rows[0].fields > 1 for row in rows)


def _is_heading(row: Row) -> bool:
    return all(kind(cell) == "word" for cell in row.cells) and any(
        _HEADINGS.fullmatch(cell.lower().replace("_", "")) for cell in row.cells
    )


def _name_column(file: InputFile, headings: list[str] | None) -> int:
    if headings is None or len(headings) == 1:
        return 0
    found = [column for column, heading in enumerate(headings) if _HEADINGS.fullmatch(plain(heading))]
    found = [column for column in found if plain(headings[column]) == "node"] or found
    if len(found) != 1:
        raise file.error(f"cannot tell which of the columns {headings} holds the pages. Head that one 'node'")
    return found[0]
