"""Matrix Market files. Entry (i, j) is a link from i to j. Words of the banner that are not known are passed over."""

import re
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_numpy
from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.rows import Faults, Rows
from crawlrank.pipeline.readers.graph_files.numbered_pages import numbered_pages
from crawlrank.pipeline.readers.plan import Declared, Piece, Plan, TableReading
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.tables.choices import declared_columns
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.sniff import table_at

_BANNER = re.compile(r"%+\s*MatrixMarket\b", re.IGNORECASE)  # Network Repository writes it with one %


@dataclass(frozen=True)
class _Entries:
    """A matrix's entries, which must lie inside it."""

    edges: EdgeRows
    size: int

    @property
    def columns(self) -> list[int]:
        return self.edges.columns

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        sources = self._indices(cells[self.edges.link.source], row_filter.faults)
        targets = self._indices(cells[self.edges.link.target], row_filter.faults)
        return self.edges.completed(Rows(sources, targets), cells, row_filter)

    def _indices(self, column: pa.Array, faults: Faults) -> pa.Array:
        numbers = narrowed(column)
        if numbers.type != pa.int64():
            numbers = pc.if_else(pc.match_substring_regex(column, r"^\d{1,18}$"), column, "0").cast(pa.int64())
        values = to_numpy(numbers)
        faults.add((values < 1) | (values > self.size), f"the index {{}} is not from 1 to {self.size}", column)
        return numbers


def recognise(probe: Probe) -> str | None:
    has_banner = any(_BANNER.match(line.strip()) for line in probe.opening.splitlines()[:10])
    return "mtx" if has_banner or probe.suffix == ".mtx" else None


def plan(probe: Probe, _format: str) -> Plan:
    file = probe.file
    rows = probe.head.rows(" ", False)
    banner = next((row for row in rows if _BANNER.match(" ".join(row.cells))), None)
    if banner is None:
        raise file.error(
            "a Matrix Market file starts with a banner, which says whether it is symmetric. Add one, such as "
            "'%%MatrixMarket matrix coordinate pattern general'; or for a plain list of links, give --format csv",
            1,
        )
    words = {cell.lower() for cell in banner.cells}
    if refused := words & {"array", "vector", "complex", "skew-symmetric"}:
        problem = f"{min(refused)} matrices are not links. It must be coordinate, with weights of 0 or more"
        raise file.error(problem, banner.line)

    sizes = next((row for row in rows if row.line > banner.line and not row.is_marked), rows[-1])
    if len(sizes.cells) != 3 or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in sizes.cells):
        raise file.error("the size line, of rows, columns and entries, is missing", sizes.line)
    height, width, entries = map(int, sizes.cells)
    if height != width:
        raise file.error(f"the matrix is {height} by {width}, and a graph's must be square", sizes.line)

    is_weighted = "pattern" not in words
    table = table_at(file, probe.head, Dialect(" ", False, 3 if is_weighted else 2), rows, rows.index(sizes) + 1, False)
    table = replace(table, kinds=[Kind.NUMBER] * table.dialect.width)
    link = declared_columns(table.sample(), probe.settings, is_weighted)
    pieces: list[Piece] = [
        *text_pieces(table, _Entries(EdgeRows(link), height), probe.split),
        *numbered_pages(file, range(1, height + 1)),
    ]
    declared = Declared(bool(words & {"symmetric", "hermitian"}), height, entries)
    return Plan(file, "mtx", pieces, before=table.lines_before, table=TableReading(link), declared=declared)
