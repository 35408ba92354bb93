"""A file of seeds. Its layout is told from its own first rows:

- a table, with a column of names and perhaps one of weights; or
- a name a line, each with an optional weight after a comma, a semicolon, a pipe or a space.

A name such as `Apollo 11` looks like a name and a weight. So a file whose every line is a page's name is that list.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.decimals import decimal_mark, with_decimal_points
from crawlrank.graphs.model.seeds import weighted_seeds
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.rows import missing, weight_column
from crawlrank.pipeline.readers.lists.list_layout import list_rows, list_separator, list_table, name_columns
from crawlrank.pipeline.readers.plan import Plan, checked_batches
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables import parquet
from crawlrank.pipeline.readers.text.head import read_whole
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.sniff import TextTable, table_at
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store

Find = Callable[[pa.Array], Array]
"""Gives the page of each name, or -1."""

_WEIGHT_HEADING = re.compile("weights?|score|value|prob(ability)?|0", re.IGNORECASE)  # pandas heads a Series 0
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?"


@dataclass
class _SeedRows:
    """A `RowInterpreter` that keeps the seeds it has read."""

    find: Find
    columns: list[int]  # of the names, and of the weights if they have one
    name_and_weight: str | None = None  # a pattern, where both stand in one cell
    decimal: str | None = None
    pages: list[Array] = field(default_factory=lambda: [np.empty(0, np.int64)])
    weights: list[Array] = field(default_factory=lambda: [np.empty(0)])

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        names, given = self._split(cells)
        weights = np.ones(len(names))
        if given is not None:
            given = pc.if_else(to_arrow(missing(given)), texts(["1"])[0], given)
            weights = weight_column(with_decimal_points(given, self.decimal, row_filter.faults), row_filter.faults)
        pages = self.find(names)
        unknown = (pages < 0) & row_filter.remaining
        others = f", nor are {unknown.sum() - 1:,} more" if unknown.sum() > 1 else ""
        row_filter.faults.add(missing(names), "the name is missing")
        row_filter.faults.add(unknown, f"the seed {{}} is not a page of the graph{others}", names)
        self.pages.append(pages[row_filter.used()])
        self.weights.append(weights[row_filter.used()])
        return Batch()

    def _split(self, cells: Cells) -> tuple[pa.Array, pa.Array | None]:
        names = cells[self.columns[0]]
        if self.name_and_weight is None:
            return names, cells[self.columns[1]] if len(self.columns) > 1 else None
        parts = pc.extract_regex(names, self.name_and_weight)
        return parts.field("name"), parts.field("weight")


def read_seeds(file: InputFile, settings: InputSettings, spool: Store, find: Find) -> tuple[Seeds, str]:
    """The seeds, and a note on how they were read."""
    files = unpacked(file, None, spool)
    if len(files) != 1:
        raise file.error("seeds must be one text file or one sheet")
    probe = Probe(files[0], InputSettings(encoding="utf-8" if files[0].is_sheet else settings.encoding), False)
    if parquet.recognise(probe):
        raise file.error("seeds must be one text file or one sheet")
    lines = table_at(probe.file, probe.head, Dialect("\t", None, 1), list_rows(probe.head, "\t"), 0, False)
    read_whole(probe.file, probe.encoding)  # all seeds are kept, so the limits for a whole file apply
    table = lines
    rows = _SeedRows(find, [0])
    try:
        _read(table, rows)
    except InputError:
        table, rows = _layout(probe, find, settings.decimal)
        _read(table, rows)
    seeds = weighted_seeds(np.concatenate(rows.pages), np.concatenate(rows.weights), f"{file.name}: ")
    under = f" under {shown(table.headings)}" if table.headings else ""
    how = "with weights" if len(rows.columns) > 1 or rows.name_and_weight else "with no weights"
    return seeds, f"{file.name}: {len(seeds.pages):,} seeds{under}, {how}"


def _read(table: TextTable, rows: _SeedRows) -> None:
    plan = Plan(table.file, "seeds", text_pieces(table, rows, split=False), before=table.lines_before)
    for _ in checked_batches(plan):
        pass


def _layout(probe: Probe, find: Find, decimal: str | None) -> tuple[TextTable, _SeedRows]:
    separator = list_separator(probe.file, probe.head)
    table = list_table(probe.file, probe.head, separator)
    if separator is None:
        return _lines_layout(table, find, decimal)
    sample = table.sample()
    weights = (
        [1]
        if table.headings is None
        else [column for column, heading in enumerate(table.headings) if _WEIGHT_HEADING.fullmatch(heading)][:1]
    )
    names = [column for column in name_columns(sample) if column not in weights] or [0]
    # Of `id` and `url`, say, the one that holds no numbers is likelier to name the pages. A wrong guess finds none.
    name = min(names, key=lambda column: sample.kinds[column] == Kind.NUMBER)
    first_weights = sample.columns[weights[0]] if weights else []
    decimal = decimal_mark(decimal or ("either" if separator == ";" else None), first_weights)
    return table, _SeedRows(find, [name, *weights], decimal=decimal)


def _lines_layout(table: TextTable, find: Find, decimal: str | None) -> tuple[TextTable, _SeedRows]:
    """The separator is the one that stands before a number at the end of most lines."""
    lines = [row.cells[0] for row in table.first_rows]
    counts = {sign: sum(bool(re.search(rf"[{sign}]\s*{_NUMBER}$", line[-100:])) for line in lines) for sign in ";,| "}
    separator = max(counts, key=lambda sign: counts[sign])
    if not counts[separator]:
        return table, _SeedRows(find, [0])
    if table.headings is None and re.search(rf"[{separator}]\s*weights?$", lines[0], re.IGNORECASE) and len(lines) > 1:
        second = table.first_rows[1]
        table = replace(table, headings=[lines[0]], start=second.start, lines_before=second.line - 1)
    pattern = rf"(?s)^(?P<name>.*?)(?:\s*[{separator}]\s*(?P<weight>{_NUMBER}))?$"
    return table, _SeedRows(find, [0], pattern, decimal or ("either" if separator == ";" else None))
