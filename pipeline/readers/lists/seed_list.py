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
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.seeds import weighted_seeds
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.headings import squashed
from crawlrank.graphs.tables.rows import missing, weight_column
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.lists.list_layout import (
    check_is_list,
    list_rows,
    list_separator,
    list_table,
    name_columns,
    without_comments,
)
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

# pandas heads a Series 0.
_WEIGHT_HEADING = re.compile("weights?|gewicht(ung)?|poids|peso|score|value|prob(ability)?|0", re.IGNORECASE)
_NO_WEIGHT_HEADING = re.compile(r"|unnamed\d+|index|(node|page)?id|(http)?status(code)?|(crawl|click)?depth|year|date")
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?"


@dataclass
class _SeedRows:
    """A `RowInterpreter` that keeps the seeds it has read."""

    find: Find
    columns: list[int]  # of the names, and of the weights if they have one
    name_and_weight: str | None = None  # a pattern, where both stand in one cell
    decimal: str | None = None
    has_optional_weights: bool = False  # a seed without one weighs 1
    noun: str = "seed"  # what messages call each
    pages: list[Array] = field(default_factory=lambda: [np.empty(0, np.int64)])
    weights: list[Array] = field(default_factory=lambda: [np.empty(0)])
    names: list[pa.Array] = field(default_factory=list)

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        names, given = self._split(cells)
        weights = np.ones(len(names))
        if given is not None:
            if self.has_optional_weights:
                given = pc.if_else(to_arrow(missing(given)), texts(["1"])[0], given)
            weights = weight_column(with_decimal_points(given, self.decimal, row_filter.faults), row_filter.faults)
        pages = self.find(names)
        unknown = (pages < 0) & row_filter.remaining
        others = f", nor are {unknown.sum() - 1:,} more" if unknown.sum() > 1 else ""
        row_filter.faults.add(missing(names), "the name is missing")
        row_filter.faults.add(unknown, f"the {self.noun} {{}} is not a page of the graph{others}", names)
        self.pages.append(pages[row_filter.used()])
        self.weights.append(weights[row_filter.used()])
        self.names.append(row_filter.used_cells(names))
        return Batch()

    def _split(self, cells: Cells) -> tuple[pa.Array, pa.Array | None]:
        """The names, and the weights if there are any."""
        names = cells[self.columns[0]]
        if len(self.columns) > 1:
            return names, without_comments(cells[self.columns[1]], after_words=True)
        bare = without_comments(names, after_words=True)
        if bare is not names:
            is_page = to_arrow(self.find(names) >= 0)  # such as `C # minor`
            names = pc.if_else(is_page, names, bare)
        if self.name_and_weight is None:
            return names, None
        parts = pc.extract_regex(names, self.name_and_weight)
        return parts.field("name"), parts.field("weight")


def read_seeds(
    file: InputFile, settings: InputSettings, spool: Store, label_index: LabelIndex, noun: str = "seed"
) -> tuple[Seeds, list[str]]:
    """The seeds; and notes on how they were read, and then on those that count as other pages."""
    find = label_index.find_names
    files = unpacked(file, None, spool)
    if len(files) != 1:
        raise file.error(f"{noun}s must be one text file or one sheet")
    probe = Probe(files[0], InputSettings(encoding="utf-8" if files[0].is_sheet else settings.encoding), False)
    if parquet.recognise(probe):
        raise file.error(f"{noun}s must be one text file or one sheet")
    lines = table_at(probe.file, probe.head, Dialect("\t", None, 1), list_rows(probe.head, "\t"), 0, False)
    read_whole(probe.file, probe.encoding)  # all seeds are kept, so the limits for a whole file apply
    table = lines
    rows = _SeedRows(find, [0], noun=noun)
    try:
        _read(table, rows)
    except InputError:
        table, rows = _layout(probe, find, settings.decimal)
        rows.noun = noun
        _read(table, rows)
    seeds = weighted_seeds(np.concatenate(rows.pages), np.concatenate(rows.weights), noun, f"{file.name}: ")
    under = f" under {shown(table.headings)}" if table.headings else ""
    how = "with weights" if len(rows.columns) > 1 or rows.name_and_weight else "with no weights"
    aliases = label_index.counted_as(
        [name for names in rows.names for name in names.to_pylist()] if label_index.site else []
    )
    return seeds, [f"{file.name}: {len(seeds.pages):,} seeds{under}, {how}", *aliases]


def _read(table: TextTable, rows: _SeedRows) -> None:
    plan = Plan(table.file, "seeds", text_pieces(table, rows, split=False), before=table.lines_before)
    for _ in checked_batches(plan):
        pass


def _layout(probe: Probe, find: Find, decimal: str | None) -> tuple[TextTable, _SeedRows]:
    check_is_list(probe.file, probe.opening)
    separator = list_separator(probe.file, probe.head)
    table = list_table(probe.file, probe.head, separator)
    if separator is None:
        return _lines_layout(table, find, decimal)
    sample = table.sample()
    weights = _weight_columns(sample)
    names = [column for column in name_columns(sample) if column not in weights] or [0]
    # Of `id` and `url`, say, the one that holds no numbers is likelier to name the pages. A wrong guess finds none.
    name = min(names, key=lambda column: sample.kinds[column] == Kind.NUMBER)
    if not weights:
        _check_has_no_weights(sample, name)
    first_weights = sample.columns[weights[0]] if weights else []
    decimal = decimal_mark(decimal or ("either" if separator == ";" else None), first_weights)
    # A line that is only a name has no weight. An empty cell has lost its weight.
    is_optional = table.headings is None and all(row.fields == 1 or row.cell(1) for row in table.first_rows)
    is_optional = is_optional and any(row.fields == 1 for row in table.first_rows)
    return table, _SeedRows(find, [name, *weights], decimal=decimal, has_optional_weights=is_optional)


def _weight_columns(sample: TableSample) -> list[int]:
    """The column of the weights, or none."""
    if sample.headings is None or sample.headings == ["0", "1"]:
        return [1]
    return [column for column, heading in enumerate(sample.headings) if _WEIGHT_HEADING.fullmatch(heading)][:1]


def _check_has_no_weights(sample: TableSample, name: int) -> None:
    for column in sample.columns_of(Kind.NUMBER):
        heading = sample.heading(column)
        if column != name and not _NO_WEIGHT_HEADING.fullmatch(squashed(heading)):
            raise sample.error(
                f"cannot tell whether the column {shown(heading)} weighs the pages. "
                "If it does, head it 'weight'; if not, delete it"
            )


def _lines_layout(table: TextTable, find: Find, decimal: str | None) -> tuple[TextTable, _SeedRows]:
    """The separator is the one that stands before a number at the end of most lines."""
    lines = [row.cells[0].partition(" #")[0].rstrip() for row in table.first_rows]
    counts = {sign: sum(bool(re.search(rf"[{sign}]\s*{_NUMBER}$", line[-100:])) for line in lines) for sign in ";,| "}
    separator = max(counts, key=lambda sign: counts[sign])
    if not counts[separator]:
        return table, _SeedRows(find, [0])
    if table.headings is None and re.search(rf"[{separator}]\s*weights?$", lines[0], re.IGNORECASE) and len(lines) > 1:
        second = table.first_rows[1]
        table = replace(table, headings=[lines[0]], start=second.start, lines_before=second.line - 1)
    pattern = rf"(?s)^(?P<name>.*?)(?:\s*[{separator}]\s*(?P<weight>{_NUMBER}))?$"
    decimal = decimal or ("either" if separator == ";" else None)
    return table, _SeedRows(find, [0], pattern, decimal, has_optional_weights=True)
