"""Lists of pages, as `--nodes` takes them."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.errors import shown
from crawlrank.graphs.interpreters.name_rules import NameRules
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import Kind, kind_of, share
from crawlrank.graphs.tables.headings import LinkColumns
from crawlrank.graphs.tables.rows import Faults, missing, name_column
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.lists.list_layout import (
    check_is_list,
    list_separator,
    list_table,
    name_column_of,
    without_comments,
)
from crawlrank.pipeline.readers.lists.sitemap import SitemapPiece, is_sitemap
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables import parquet
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store

_NO_URL = r"^([^/.:#?]+|[^/]*\s[^/]*)$"  # not even a relative one, or a host


@dataclass(frozen=True)
class _PageRows:
    columns: list[int]
    rules: NameRules | None  # None if every cell is a name as it stands

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        pages = name_column(cells[self.columns[0]], "name")
        row_filter.faults.add(missing(pages), "the name is missing")
        if self.rules is not None and pages.type == TEXT:
            pages = self._checked(pages, self.rules, row_filter.faults)
        return Batch(pages=row_filter.used_cells(pages))

    def _checked(self, pages: pa.Array, rules: NameRules, faults: Faults) -> pa.Array:
        """The names as they are meant. Those that are no names are entered in `faults`."""
        pages = without_comments(pages, after_words=False)
        remedy = "If it is a page's name, give --names text"
        may_have_comment = pc.match_substring(pages, " # ").fill_null(False)
        faults.add(to_numpy(may_have_comment), f"{{}} may end in a comment, which needs its own line. {remedy}", pages)
        meant = rules.as_meant(pages, self.columns[0])
        rules.check(meant, faults)
        if rules.kind == Kind.URL:
            is_no_url = pc.match_substring_regex(pages, _NO_URL).fill_null(False)
            faults.add(to_numpy(is_no_url), f"{{}} is no URL, unlike the other names. {remedy}", pages)
        return meant.cast(TEXT) if rules.float_columns else pages


def plan_page_list(encoding: str, spool: Store, split: bool, file: InputFile, *, names: str = "auto") -> list[Plan]:
    """A plan for each file that this one holds. `names` is the setting of that name."""
    return [
        _plan(Probe(each, InputSettings(encoding="utf-8" if each.is_sheet else encoding), split), names == "text")
        for each in unpacked(file, None, spool)
    ]


def _plan(probe: Probe, names_are_text: bool) -> Plan:
    file = probe.file
    if parquet.recognise(probe):
        stored = parquet.parquet_table(file)
        return Plan(file, "page list", stored.pieces(_page_rows(stored.sample(), names_are_text)), "row")
    if is_sitemap(probe.opening):
        return Plan(file, "sitemap", [SitemapPiece(file)], "entry")
    check_is_list(file, probe.opening)
    table = list_table(file, probe.head, list_separator(file, probe.head))
    pieces = text_pieces(table, _page_rows(table.sample(), names_are_text), probe.split)
    notes = [f"{shown(table.headings)} was read as a header"] if table.headings else []
    return Plan(file, "page list", pieces, before=table.lines_before, notes=notes)


def _page_rows(sample: TableSample, names_are_text: bool) -> _PageRows:
    """A list's names are held to the rules for the names of links."""
    column = name_column_of(sample)
    if names_are_text:
        return _PageRows([column], None)
    # A list may be so short that one stray line is half of it.
    if share(_starts_with_url, sample.values[column]) >= 0.5:
        return _PageRows([column], NameRules(kind=Kind.URL, text_option=sample.option("names", "text")))
    rules = NameRules.of(sample, LinkColumns(column, column, None))
    return _PageRows([column], rules if rules.kind == Kind.NUMBER else NameRules())


def _starts_with_url(cell: str) -> bool:
    return "/" in cell and kind_of(cell.partition(" ")[0]) == Kind.URL
