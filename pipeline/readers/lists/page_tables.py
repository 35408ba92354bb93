"""Files of tables by URL, which are joined to the pages. They are read whole, by the readers that runs use."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_numpy
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.page_table import PageTable
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, RowInterpreter
from crawlrank.graphs.tables.cells import Kind, is_number_or_url, kind_of, present, share
from crawlrank.graphs.tables.page_headings import is_summed, names_the_page
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.tables.vocabulary import TOTAL
from crawlrank.pipeline.readers.lists.list_layout import check_is_list, list_separator
from crawlrank.pipeline.readers.lists.small_lists import spooled_files
from crawlrank.pipeline.readers.plan import Piece, Plan, checked_batches
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.workbooks import ALL_SHEETS
from crawlrank.pipeline.readers.tables import parquet
from crawlrank.pipeline.readers.text.head import Row
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.separators import TITLE_ROWS
from crawlrank.pipeline.readers.text.sniff import TextTable, is_shell_frame, table_at
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store

# The first cells of rows that describe no page, in a table whose first column holds the URLs.
_SUM_ROW = rf"(?i)^((grand )?{TOTAL})?:?$"
_NO_PATH = "^([^/]*|[0-9]+/[0-9/]+)$"  # Google Analytics puts further tables below, such as views by day


@dataclass(frozen=True)
class _Source:
    """One file or sheet."""

    file: InputFile
    sample: TableSample
    pieces: Callable[[RowInterpreter], Sequence[Piece]]
    is_typed: bool = False
    lines_before: int = 0
    skipped: str | None = None  # a pattern for the first cell of rows to leave out

    def read(self, refused: tuple[int, str] | None = None) -> list[list[pa.Array]]:
        """The columns of each batch. Raises `InputError` for a bad row, or for the row and problem of `refused`."""
        rows = _AllCells(list(range(len(self.sample.columns))), self.skipped, refused)
        unit = "row" if self.is_typed or self.file.is_sheet else "line"
        for _ in checked_batches(Plan(self.file, "page table", self.pieces(rows), unit, self.lines_before)):
            pass
        return rows.chunks


@dataclass
class _AllCells:
    """A `RowInterpreter` that keeps the cells it has read."""

    columns: list[int]
    skipped: str | None
    refused: tuple[int, str] | None
    chunks: list[list[pa.Array]] = field(default_factory=list)  # by batch, then by column
    row_count: int = 0

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        if self.skipped is not None:
            row_filter.leave_out(to_numpy(pc.match_substring_regex(cells[0], self.skipped)), "no_page")
        used = row_filter.used()
        if self.refused is not None:
            row, problem = self.refused
            row_filter.faults.add(used & (self.row_count + np.cumsum(used) - 1 == row), problem)
        self.chunks.append([row_filter.used_cells(cells[column]) for column in self.columns])
        self.row_count += int(used.sum())
        return Batch()


def page_table_in(location: str, settings: InputSettings) -> PageTable:
    """The table in a file, or in a folder or a glob of its parts. Of the settings, only the encoding counts."""
    with spooled_files(location) as (files, spool):
        return read_page_table(without_secrets(location), files, settings.encoding, spool)


def read_page_table(name: str, files: list[InputFile], encoding: str, spool: Store) -> PageTable:
    """Of an archive's files or a workbook's sheets, the table is the one that holds URLs."""
    members = [member for file in files for member in unpacked(file, ALL_SHEETS, spool)]
    sources = _chosen(name, [source for member in members if (source := _source(member, encoding))])
    first = sources[0]
    headings = first.sample.headings
    if headings is None:
        raise first.file.error("it has no header. Add a first row that names its columns, such as url,clicks")
    parts = [source.read() for source in sources]
    batches = [batch for part in parts for batch in part]
    if not batches:
        raise first.file.error("it has no rows, so it cannot be joined")
    try:
        columns = [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]
    except pa.ArrowException:
        raise InputError(f"{name}: a column has different types in its files. Save them as one") from None

    def refusal(row: int, problem: str) -> InputError:
        """Only the readers know a row's line, so its file is read again up to there."""
        for source, part in zip(sources, parts, strict=True):
            source.read((row, problem))
            row -= sum(len(batch[0]) for batch in part)
        return InputError(f"{name}: {problem}")

    origin = first.file.name if len(sources) == 1 else name
    decimal = "." if first.file.is_sheet else None
    return PageTable.from_cells(origin, headings, columns, refusal, is_typed=first.is_typed, decimal=decimal)


def _chosen(name: str, sources: list[_Source]) -> list[_Source]:
    """The one that holds URLs; or several, if they are the numbered parts of one table."""
    if not sources:
        raise InputError(f"{name}: it is empty, so it cannot be joined")
    with_urls = [source for source in sources if any(map(_holds_urls, source.sample.columns))]
    headed = [source for source in sources if any(map(names_the_page, source.sample.headings or []))]
    chosen = with_urls or headed or sources
    shapes = {(re.sub(r"\d+", "", source.file.name), *(source.sample.headings or [])) for source in chosen}
    if len(chosen) == 1 or (len(shapes) == 1 and not chosen[0].file.is_sheet):
        return chosen
    names = [source.file.name.removeprefix(name).lstrip("/, ") for source in chosen]
    if with_urls or headed:
        raise InputError(f"{name}: the table could be any of {shown(names)}. Give that one as a file of its own")
    raise InputError(f"{name}: none of {shown(names)} has a column of URLs. Give the table as a file of its own")


def _holds_urls(cells: Sequence[str]) -> bool:
    return share(_is_url, present(cells)) > 0.5


def _is_url(cell: str) -> bool:
    return kind_of(cell.partition(" ")[0]) == Kind.URL


def _source(file: InputFile, encoding: str) -> _Source | None:
    """None for an empty file."""
    probe = Probe(file, InputSettings(encoding="utf-8" if file.is_sheet else encoding), False)
    if parquet.recognise(probe):
        stored = parquet.parquet_table(file)
        return _Source(file, stored.sample(), stored.pieces, is_typed=True)
    check_is_list(file, probe.opening)
    table = _text_table(probe)
    if table is None:
        return None
    sample = table.sample()
    pieces = partial(text_pieces, replace(table, allows_marked_text=True), split=False)
    return _Source(file, sample, pieces, lines_before=table.lines_before, skipped=_skipped_rows(table, sample))


def _skipped_rows(table: TextTable, sample: TableSample) -> str | None:
    """Where the first column surely names the pages, a pattern for those of its cells that do not."""
    if not names_the_page(sample.heading(0)) or any(map(_holds_urls, sample.columns[1:])):
        return None
    if any(line.lstrip('"').startswith("#") for line in table.preamble) and _starts_with_paths(table):
        return _NO_PATH
    return _SUM_ROW if _holds_urls(sample.columns[0]) else None


def _starts_with_paths(table: TextTable) -> bool:
    """Whether the first column holds paths, down to the first blank line."""
    rows = table.first_rows
    end = next((at for at, (row, below) in enumerate(pairwise(rows), 1) if below.line > row.line + 1), len(rows))
    return share(lambda cell: cell.startswith("/"), present([row.cell(0) for row in rows[:end]])) > 0.5


def _text_table(probe: Probe) -> TextTable | None:
    """The separator is the one that gives a known header, and most rows of that header's width."""
    quotes = False if probe.file.is_sheet else None
    separators = "\t" if probe.file.is_sheet else "\t;,|"
    layouts = {separator: _rows(probe, separator) for separator in separators}
    if not all(layouts.values()):
        return None
    separator = max(layouts, key=lambda separator: _fit(layouts[separator]))
    rows = layouts[separator]
    if not probe.file.is_sheet and not any(_fit(rows)):
        separator = list_separator(probe.file, probe.head) or "\t"
        rows = _rows(probe, separator)
    first = _header_place(rows)
    header = rows[first]
    is_headed = not any(map(_is_url, header.cells)) and not all(map(is_number_or_url, header.cells))
    return table_at(probe.file, probe.head, Dialect(separator, quotes, header.fields), rows, first, is_headed)


def _rows(probe: Probe, separator: str) -> list[Row]:
    """The first rows, without comments. A lone # heads a column of row numbers."""
    rows = probe.head.rows(separator, not probe.file.is_sheet)
    return [
        row
        for row in rows
        if not is_shell_frame(row) and (not row.is_remark or (row.cells[0] == "#" and _is_known_header(row)))
    ]


def _is_known_header(row: Row) -> bool:
    has_known_heading = any(names_the_page(cell) or is_summed(cell) for cell in row.cells)
    return len(row.cells) > 1 and has_known_heading and not any(map(_is_url, row.cells))


def _header_place(rows: list[Row]) -> int:
    """The first row that is no title: it has a known heading, or is as wide as most rows."""
    widths = sorted(len(row.cells) for row in rows)
    usual_width = widths[len(widths) // 2]
    top = list(enumerate(rows[: TITLE_ROWS + 1]))
    known = [place for place, row in top if _is_known_header(row) and _is_above_data(rows, place)]
    wide = [place for place, row in top if len(row.cells) >= usual_width]
    return (known or wide or [0])[0]


def _is_above_data(rows: list[Row], place: int) -> bool:
    """A row of data may hold a word such as `page` too, but then a row as wide stands right above it."""
    if not place:
        return True
    above = rows[place - 1]
    is_as_wide = len(above.cells) >= len(rows[place].cells) and above.line + 1 == rows[place].line
    return not is_as_wide or not any(map(is_number_or_url, rows[place].cells))


def _fit(rows: list[Row]) -> tuple[bool, int]:
    header, *body = rows[_header_place(rows) :]
    if len(header.cells) < 2:
        return False, 0
    return _is_known_header(header), sum(row.fields == header.fields for row in body)
