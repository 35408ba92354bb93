"""Common Crawl's web graphs: files of edges between ids, and files of vertices that give each id's reversed host."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.rows import missing
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.tables import delimited
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.readers.text.sniff import TextTable

VERTICES = "common-crawl vertices"
_REVERSED_HOST = re.compile(r"[a-z][a-z0-9-]*(\.[^\s/:]+)+")


@dataclass(frozen=True)
class _VertexRows:
    columns: list[int] = field(default_factory=lambda: [0, 1])

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        ids = cells[0]
        hosts = cells[1]
        if narrowed(ids).type == TEXT:
            is_id = to_numpy(pc.match_substring_regex(ids, r"^(0|[1-9]\d{0,17})$"))
            row_filter.faults.add(~is_id, "{} is not an id", ids)
        row_filter.faults.add(missing(hosts), "the vertex {} has no host", ids)
        return Batch(pages=row_filter.used_cells(ids), aliases=row_filter.used_cells(hosts))


def recognise(probe: Probe) -> str | None:
    """Vertices are ids beside reversed hosts; and the path says so, or the ids count up while the hosts are in order.

    Edges look like any other table of two integers, and are read as one.
    """
    if not _has_ids_and_words(probe.table):
        return None
    rows = [row.cells for row in probe.table.first_rows if len(row.cells) > 1]
    if 2 * sum(bool(_REVERSED_HOST.fullmatch(row[1])) for row in rows) <= len(rows):
        return None
    counts_up = len(rows) > 1 and all(
        row[0].isdigit() and following[0] == str(int(row[0][:18]) + 1) and row[1] < following[1]
        for row, following in pairwise(rows)
    )
    return "common-crawl" if counts_up or "vert" in probe.file.name.lower() else None


def plan(probe: Probe, _format: str) -> Plan:
    if not _has_ids_and_words(probe.table):
        return delimited.plan(probe, "tsv")
    table = replace(probe.table, allows_further_fields=True)
    return Plan(probe.file, VERTICES, text_pieces(table, _VertexRows(), probe.split), before=table.lines_before)


def _has_ids_and_words(table: TextTable) -> bool:
    return table.headings is None and table.kinds[:2] == [Kind.NUMBER, Kind.WORD]
