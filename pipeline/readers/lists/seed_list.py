"""A file of seeds. Names may hold commas, spaces and digits, so the graph decides how its lines are read."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.rank.surfer import Seeds
from crawlrank.graphs.seeds import found_seeds
from crawlrank.graphs.tables.edge_table import with_decimal_points
from crawlrank.graphs.tables.rows import Faults, weight_column
from crawlrank.pipeline.readers.lists.page_list import preamble_length
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import first_bytes
from crawlrank.pipeline.readers.tables.parquet import is_parquet
from crawlrank.pipeline.readers.text.head import Head, Row, kind, read_whole
from crawlrank.pipeline.store import Store

_WEIGHT = re.compile("weights?|score|value|prob(ability)?|0", re.IGNORECASE)


class _Reading(NamedTuple):
    separator: str
    headings: list[str] | None
    rows: list[Row]
    column: int
    pages: Array

    @property
    def found(self) -> tuple[bool, int]:
        return bool((self.pages >= 0).all()), int(np.count_nonzero(self.pages >= 0))


def read_seeds(file: InputFile, encoding: str, spool: Store, find: Callable[[pa.Array], Array]) -> tuple[Seeds, str]:
    """The seeds, and a note on how they were read. `find` gives the page of each name, or -1."""
    files = unpacked(file, None, spool)
    if len(files) != 1 or is_parquet(first_bytes(files[0], 1024)):
        raise file.error("seeds must be one text file or one sheet")
    best = None
    for reading in _readings(read_whole(files[0], "utf-8" if files[0].is_sheet else encoding), find):
        best = reading if best is None or reading.found > best.found else best
        if best.found[0]:
            break
    assert best is not None
    rows, headings, faults = best.rows, best.headings, Faults()
    others = [column for column in range(max((len(row.cells) for row in rows), default=0)) if column != best.column]
    weighed = [c for c in others if c < len(headings) and _WEIGHT.fullmatch(headings[c])] if headings else others[:1]
    given = texts([_cell(row, weighed[0]) or "1" if weighed else "1" for row in rows])
    weights = weight_column(with_decimal_points(given, faults) if best.separator == ";" else given, faults)
    for row in faults.rows()[:1]:
        raise file.error(faults.message(row), rows[row].line)

    def origin(row: int | None) -> str:
        return f"{file.name}{'' if row is None else f', line {rows[row].line}'}: "

    seeds = found_seeds([_cell(row, best.column) for row in rows], best.pages, weights, origin)
    how = f"weighed by column {weighed[0] + 1}" if weighed else "with no column of weights"
    return seeds, f"{file.name}: {len(seeds.pages):,} seeds{f' under {shown(headings)}' if headings else ''}, {how}"


def _readings(head: Head, find: Callable[[pa.Array], Array]) -> Iterator[_Reading]:
    """Whole lines first, then each column under each separator."""
    for separator in ["\t", *(sign for sign in ",;| " if sign.encode() in head.text)]:
        rows = head.rows("\t" if separator == " " else separator, True)
        if separator == " ":
            splits = [row.cells[0].rsplit(None, 1) for row in rows]
            rows = [
                row._replace(cells=cells) if kind(cells[-1]) == "number" or cells[-1] == "weight" else row
                for row, cells in zip(rows, splits, strict=True)
                if cells
            ]
        for column in range(min(max((len(row.cells) for row in rows), default=1), 20)):
            pages = find(texts([_cell(row, column) for row in rows]))
            kept = [index for index, row in enumerate(rows) if pages[index] >= 0 or not row.is_remark]
            listed, pages = [rows[index] for index in kept], pages[kept]
            above = preamble_length(listed)
            above *= not (pages[:above] >= 0).any()  # a page's name is never a heading
            headings = listed[above - 1].cells if above else None
            if column == 0 or (headings and not _WEIGHT.fullmatch(_cell(listed[above - 1], column))):
                yield _Reading(separator, headings, listed[above:], column, pages[above:])


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""
