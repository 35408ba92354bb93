"""Edge lists whose own header describes the graph: Matrix Market, KONECT and SNAP. Unknown words are passed over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.blocks import MAX_PAGES
from crawlrank.graphs.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.names import narrowed
from crawlrank.graphs.tables.edge_table import LinkRows
from crawlrank.graphs.tables.headings import LinkColumns, choose
from crawlrank.graphs.tables.rows import Rows, checked_rows
from crawlrank.pipeline.readers.batch import Batch, Declared, Piece, Plan, RowFilter
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.delimited import text_pieces
from crawlrank.pipeline.readers.text.head import Head
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.sniff import Table, table_at
from crawlrank.pipeline.settings import InputSettings

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b(.*)", re.IGNORECASE)
_KONECT_WEIGHTS = re.compile(r"\b(multi)?(positive|posweighted|weighted|signed|dynamic)\b", re.IGNORECASE)
_SNAP = re.compile(r"#\s*((un)?directed\b|nodes:\s*\d)", re.IGNORECASE)
_SIDES = "left:", "right:"
_PIECE_PAGES = 1 << 20


@dataclass(frozen=True)
class NumberedPages:
    """Pages that a header declares."""

    numbers: range
    prefix: str = ""

    def batches(self) -> Iterator[Batch]:
        yield Batch(pages=_prefixed(to_arrow(np.arange(self.numbers.start, self.numbers.stop)), self.prefix))


@dataclass(frozen=True)
class _Entries(LinkRows):
    """A matrix's entries, which must lie inside it."""

    size: int = 0

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        ends = []
        for column in self.columns[:2]:
            numbers = narrowed(cells[column])
            if numbers.type != pa.int64():
                numbers = pc.if_else(pc.match_substring_regex(cells[column], r"^\d{1,18}$"), cells[column], "0").cast(
                    pa.int64()
                )
            outside = (to_numpy(numbers) < 1) | (to_numpy(numbers) > self.size)
            row_filter.faults.add(outside, f"the index {{}} is not from 1 to {self.size}", cells[column])
            ends.append(numbers)
        weights = None if self.link.weight is None else cells[self.link.weight]
        return Batch(row_filter.rows(checked_rows(ends[0], ends[1], weights, row_filter.faults)))


@dataclass(frozen=True)
class _TwoSided(LinkRows):
    """In a bipartite network each side has its own numbers."""

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        rows = super().batch(cells, row_filter).rows
        return Batch(Rows(_prefixed(rows.sources, _SIDES[0]), _prefixed(rows.targets, _SIDES[1]), rows.weights))


def graph_format(head: Head) -> str | None:
    lines = [line.strip() for line in head.text[:4096].decode("utf-8-sig", "replace").splitlines() if line.strip()]
    if any("%%matrixmarket" in line.lower() for line in lines[:5]):
        return "mtx"
    return "konect" if any(_KONECT.match(line) for line in lines[:5]) else None


def plan_matrix_market(file: InputFile, head: Head, settings: InputSettings, split: bool) -> Plan:
    rows = head.rows(" ", False)
    banner = next((row for row in rows if row.cells[0].lower() == "%%matrixmarket"), None)
    if banner is None:
        raise file.error("a Matrix Market file starts with %%MatrixMarket", 1)
    words = {cell.lower() for cell in banner.cells}
    if refused := words & {"array", "vector", "complex", "skew-symmetric"}:
        raise file.error(
            f"{refused.pop()} matrices are not links. It must be coordinate, with weights of 0 or more", banner.line
        )
    first = next((index for index, row in enumerate(rows) if row.line > banner.line and not row.is_marked), None)
    if (
        first is None
        or len(rows[first].cells) != 3
        or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in rows[first].cells)
    ):
        raise file.error("the size line, of rows, columns and entries, is missing", rows[first or -1].line)
    height, width, entries = map(int, rows[first].cells)
    if height != width:
        raise file.error(f"the matrix is {height} by {width}, and a graph's must be square", rows[first].line)
    table = table_at(
        file, head, settings.encoding, Dialect(" ", False, 2 if "pattern" in words else 3), rows, first + 1, False
    )
    table = replace(table, kinds=["number"] * table.dialect.width)
    link = _link(table, settings, weighted="pattern" not in words)
    pieces: list[Piece] = [
        *text_pieces(table, _Entries(link, size=height), split),
        *numbered_pages(file, range(1, height + 1)),
    ]
    declared = Declared(bool(words & {"symmetric", "hermitian"}), height, entries)
    return Plan(file, "mtx", pieces, before=table.lines_before, facts=link.facts(None), declared=declared)


def plan_konect(table: Table, settings: InputSettings, split: bool) -> Plan:
    banner = next(filter(None, (_KONECT.match(line.strip()) for line in table.preamble)), None)
    shape, words = (banner[1].lower(), banner[2]) if banner else ("asym", "")
    sizes = next(
        filter(None, (re.fullmatch(r"%\s*\d+\s+(\d{1,18})\s+(\d{1,18})", line.strip()) for line in table.preamble)),
        None,
    )
    link = _link(table, settings, weighted=bool(_KONECT_WEIGHTS.search(words)) and len(table.kinds) > 2)
    pieces: list[Piece] = [*text_pieces(table, (_TwoSided if shape == "bip" else LinkRows)(link), split)]
    for count, prefix in zip(sizes.groups() if sizes else (), _SIDES if shape == "bip" else [""], strict=False):
        pieces += numbered_pages(table.file, range(1, int(count) + 1), prefix)
    return Plan(
        table.file,
        "konect",
        pieces,
        before=table.lines_before,
        facts=link.facts(None),
        declared=Declared(shape != "asym"),
    )


def snap_header(table: Table) -> Declared | None:
    """SNAP's directed files also say "each unordered pair of nodes is saved once", so only the first word counts."""
    lines = [line.strip() for line in table.preamble if _SNAP.match(line.strip())]
    if not lines:
        return None
    nodes, edges = (
        re.search(rf"{word}:\s*(\d{{1,18}})", " ".join(lines), re.IGNORECASE) for word in ("nodes", "edges")
    )
    symmetric = any(re.match(r"#\s*undirected", line, re.IGNORECASE) for line in lines)
    return Declared(symmetric, int(nodes[1]) if nodes else None, int(edges[1]) if edges else None)


def numbered_pages(file: InputFile, numbers: range, prefix: str = "") -> list[NumberedPages]:
    if len(numbers) > MAX_PAGES:
        raise file.error(f"its header declares {len(numbers):,} pages, and the limit is {MAX_PAGES:,}")
    return [
        NumberedPages(numbers[start : start + _PIECE_PAGES], prefix) for start in range(0, len(numbers), _PIECE_PAGES)
    ]


def _link(table: Table, settings: InputSettings, weighted: bool) -> LinkColumns:
    link = choose(table.file, None, table.kinds, settings)
    return link._replace(weight=2) if weighted and settings.weight is None else link


def _prefixed(names: pa.Array, prefix: str) -> pa.Array:
    return pc.utf8_replace_slice(names.cast(TEXT), 0, 0, prefix) if prefix else names
