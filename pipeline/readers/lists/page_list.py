"""Lists of pages, as `--nodes` takes them."""

from dataclasses import dataclass

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.rows import missing, name_column
from crawlrank.pipeline.readers.lists.list_layout import list_separator, list_table, name_column_of
from crawlrank.pipeline.readers.lists.sitemap import SitemapPiece, is_sitemap
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables import parquet
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store


@dataclass(frozen=True)
class _PageRows:
    columns: list[int]

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        pages = name_column(cells[self.columns[0]], "name")
        row_filter.faults.add(missing(pages), "the name is missing")
        return Batch(pages=row_filter.used_cells(pages))


def plan_page_list(encoding: str, spool: Store, split: bool, file: InputFile) -> list[Plan]:
    return [
        _plan(Probe(each, InputSettings(encoding="utf-8" if each.is_sheet else encoding), split))
        for each in unpacked(file, None, spool)
    ]


def _plan(probe: Probe) -> Plan:
    file = probe.file
    if parquet.recognise(probe):
        rows = _PageRows([name_column_of(parquet.parquet_sample(file))])
        return Plan(file, "page list", parquet.parquet_pieces(file, rows), "row")
    if is_sitemap(probe.opening):
        return Plan(file, "sitemap", [SitemapPiece(file)], "entry")
    table = list_table(file, probe.head, list_separator(file, probe.head))
    pieces = text_pieces(table, _PageRows([name_column_of(table.sample())]), probe.split)
    notes = [f"{shown(table.headings)} was read as a header"] if table.headings else []
    return Plan(file, "page list", pieces, before=table.lines_before, notes=notes)
