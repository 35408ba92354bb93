"""KONECT's edge lists. Words of the header that are not known are passed over."""

import re
from dataclasses import dataclass, replace

from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.pipeline.readers.graph_files.numbered_pages import numbered_pages, prefixed
from crawlrank.pipeline.readers.plan import Declared, Piece, Plan, TableReading
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.tables.choices import declared_columns
from crawlrank.pipeline.readers.text.pieces import text_pieces

_BANNER = re.compile(r"%\s*(sym|asym|bip)\b(.*)", re.IGNORECASE)
_SIZES = re.compile(r"%\s*\d+\s+(\d{1,18})\s+(\d{1,18})$")  # links, and the nodes on each side
_WEIGHTED = re.compile(r"\b(multi)?(positive|posweighted|weighted|signed|dynamic)\b", re.IGNORECASE)
_SIDES = "left:", "right:"


@dataclass(frozen=True)
class _BipartiteRows:
    """The two sides of a bipartite network are each numbered from 1, so their names get a prefix."""

    edges: EdgeRows

    @property
    def columns(self) -> list[int]:
        return self.edges.columns

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        rows = self.edges.batch(cells, row_filter).rows
        return Batch(
            rows._replace(sources=prefixed(rows.sources, _SIDES[0]), targets=prefixed(rows.targets, _SIDES[1]))
        )


def recognise(probe: Probe) -> str | None:
    return "konect" if _first_match(_BANNER, probe.opening.splitlines()[:5]) else None


def plan(probe: Probe, _format: str) -> Plan:
    table = replace(probe.table, allows_further_fields=True)  # a weight and a time may follow in any row
    banner = _first_match(_BANNER, table.preamble)
    shape = banner[1].lower() if banner else "asym"
    widest = max((row.fields for row in table.first_rows), default=2)
    table = replace(table, dialect=replace(table.dialect, width=max(widest, 2)))
    is_weighted = bool(banner and _WEIGHTED.search(banner[2])) and widest > 2
    link = declared_columns(table.sample(), probe.settings, is_weighted)
    edges = EdgeRows(link)
    pieces: list[Piece] = [*text_pieces(table, _BipartiteRows(edges) if shape == "bip" else edges, probe.split)]
    if sizes := _first_match(_SIZES, table.preamble):
        for count, prefix in zip(sizes.groups(), _SIDES if shape == "bip" else [""], strict=False):
            pieces += numbered_pages(probe.file, range(1, int(count) + 1), prefix)
    declared = Declared(symmetric=shape != "asym")
    return Plan(probe.file, "konect", pieces, before=table.lines_before, table=TableReading(link), declared=declared)


def _first_match(pattern: re.Pattern[str], lines: list[str]) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(line.strip()) for line in lines)), None)
