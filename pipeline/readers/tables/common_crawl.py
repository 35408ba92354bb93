"""Common Crawl's web graphs: files of edges between ids, and files of vertices that give each id's reversed host."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.names import narrowed
from crawlrank.graphs.tables.rows import missing
from crawlrank.pipeline.readers.batch import Batch, Plan, RowFilter
from crawlrank.pipeline.readers.text.delimited import text_pieces
from crawlrank.pipeline.readers.text.head import Head
from crawlrank.pipeline.readers.text.sniff import Table

VERTICES = "common-crawl vertices"
_REVERSED_HOST = re.compile(r"[a-z][a-z0-9-]*(\.[^\s/:]+)+")


@dataclass(frozen=True)
class _Vertices:
    columns: list[int] = field(default_factory=lambda: [0, 1])

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        if narrowed(cells[0]).type == TEXT:
            row_filter.faults.add(
                ~to_numpy(pc.match_substring_regex(cells[0], r"^(0|[1-9]\d{0,17})$")), "{} is not an id", cells[0]
            )
        row_filter.faults.add(missing(cells[1]), "the vertex {} has no host", cells[0])
        return Batch(pages=row_filter.column(cells[0]), aliases=_unreversed(row_filter.column(cells[1])))


def holds_vertices(table: Table, head: Head, declared: bool) -> bool:
    """Ids beside hosts; and the user or the path says so, or else the ids count up while the hosts are in order."""
    if table.headings or table.kinds[:2] != ["number", "word"]:
        return False
    rows = [row.cells for row in head.rows(table.dialect.separator, False) if len(row.cells) > 1]
    if declared or 2 * sum(bool(_REVERSED_HOST.fullmatch(row[1])) for row in rows) <= len(rows):
        return declared
    counts_up = all(a[0].isdigit() and b[0] == str(int(a[0][:18]) + 1) and a[1] < b[1] for a, b in pairwise(rows))
    return "vert" in table.file.name.lower() or (counts_up and len(rows) > 1)


def plan_vertices(table: Table, split: bool) -> Plan:
    return Plan(table.file, VERTICES, text_pieces(table, _Vertices(), split), before=table.lines_before)


def _unreversed(hosts: pa.Array) -> pa.Array:
    labels = pc.split_pattern(hosts, ".")
    ends = to_numpy(labels.offsets)
    mirrored = np.repeat(ends[:-1] + ends[1:] - 1, np.diff(ends)) - np.arange(ends[-1])
    return pc.binary_join(
        type(labels).from_arrays(labels.offsets, labels.values.take(to_arrow(mirrored))), texts(["."])[0]
    )
