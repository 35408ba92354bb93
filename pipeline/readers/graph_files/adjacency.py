"""Adjacency lists: on each line a page, and then the pages that it links to."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.interpreters.name_rules import NameRules
from crawlrank.graphs.tables.batch import Batch, RowFilter
from crawlrank.graphs.tables.link_rule import link_columns
from crawlrank.graphs.tables.rows import Faults, Rows, missing
from crawlrank.graphs.tables.sample import SAMPLE_ROWS, TableChoices, TableSample
from crawlrank.pipeline.readers.graph_files.line_pieces import line_pieces, sorted_lines
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.text.separators import find_separator
from crawlrank.pipeline.settings.run_settings import SEPARATORS

_QUOTES_AND_BRACKETS = " \t\"'[](){}"
_BARE_LIST = r"""^\d+:?\s*$|^\d+[\s:,;|][\d\s,;|\[\]()"]*$"""  # integers, however they are strung together


@dataclass(frozen=True)
class _AdjacencyLines:
    between_names: str  # a regular expression
    around_names: str  # characters that are trimmed off each
    names: NameRules = field(default_factory=NameRules)

    def __call__(self, lines: pa.Array, row_filter: RowFilter) -> Batch:
        names, line_of = self.split(lines)
        faults = Faults()
        self.names.check(names, faults)
        problem = "{} is a list of attributes, as in NetworkX's multiline adjacency lists. Save it as an edge list"
        faults.add(to_numpy(pc.starts_with(names, "{")), problem, names)
        for bad, message, _ in faults.kinds:
            first_bad = np.zeros(len(lines), np.int64)
            first_bad[line_of[bad][::-1]] = np.flatnonzero(bad)[::-1]
            row_filter.faults.add(
                np.isin(np.arange(len(lines)), line_of[bad]), message, names.take(to_arrow(first_bad))
            )
        return self.links(names, line_of, row_filter.used())

    def split(self, lines: pa.Array) -> tuple[pa.Array, Array]:
        """All the names, and the line of each."""
        if self.between_names == r"\s+":
            lists = pc.ascii_split_whitespace(lines)
        else:
            lists = pc.split_pattern_regex(lines, self.between_names)
        names = pc.utf8_trim(lists.flatten(), self.around_names)
        filled = ~missing(names)
        return names.filter(to_arrow(filled)), to_numpy(pc.list_parent_indices(lists))[filled]

    @staticmethod
    def links(names: pa.Array, line_of: Array, is_used: Array) -> Batch:
        is_source = np.diff(line_of, prepend=-1) != 0
        source_places = np.flatnonzero(is_source)
        targets = np.flatnonzero(~is_source & is_used[line_of])
        sources = source_places[np.cumsum(is_source)[targets] - 1]
        pages = source_places[is_used[line_of[source_places]]]
        return Batch(
            Rows(names.take(to_arrow(sources)), names.take(to_arrow(targets))), pages=names.take(to_arrow(pages))
        )


def recognise(probe: Probe) -> str | None:
    return "adjlist" if probe.suffix in (".adjlist", ".adj") else None


def plan(probe: Probe, _format: str) -> Plan:
    text = probe.head.text
    header_lines = 0
    if probe.settings.header:
        _, row_filter = sorted_lines(text, probe.encoding)
        header_lines = int(row_filter.remaining.argmax()) + 1
    start = sum(map(len, text.splitlines(keepends=True)[:header_lines]))
    lines, row_filter = sorted_lines(text[start:], probe.encoding)
    lines = row_filter.used_cells(lines)
    reader = _reader_for(probe, lines.to_pylist())

    # The first links pass the rule for any table, so that weights or counts are not taken for pages.
    rows = reader.links(*reader.split(lines), np.ones(len(lines), bool)).rows
    sample = TableSample(probe.file.name, None, [column[:SAMPLE_ROWS].to_pylist() for column in rows[:2]])
    if probe.settings.names != "text":
        reader = replace(reader, names=NameRules.of(sample, link_columns(sample, TableChoices())))
    return Plan(probe.file, "adjlist", line_pieces(probe, start, reader), before=header_lines)


def _reader_for(probe: Probe, lines: list[str]) -> _AdjacencyLines:
    """How the first lines separate their names."""
    if probe.settings.separator is None and all(re.match(_BARE_LIST, line) for line in lines):
        is_spaced = all(re.fullmatch(r"[\d\s]*", line) for line in lines)
        if not is_spaced:
            return _AdjacencyLines(r"[\s,;|]+|:\s|:\[", _QUOTES_AND_BRACKETS + ":")
        return _AdjacencyLines(r"\s+", " ")
    given = probe.settings.separator
    is_from_networkx = probe.suffix == ".adjlist" and not any("\t" in line for line in lines)
    if given or (is_from_networkx and any(" " in line for line in lines)):
        separator = SEPARATORS[given or "space"]
    else:
        separator = find_separator(probe.file, probe.head, quotes=False)
    between = r"\s+" if separator == " " else re.escape(separator)
    if any('"' in line for line in lines) or all(len(re.split(between, line)) <= 2 for line in lines):
        # A page and one cell: the cell is the list.
        return _AdjacencyLines(f"{between}|[,;|]", _QUOTES_AND_BRACKETS if any("[" in line for line in lines) else ' "')
    return _AdjacencyLines(between, " ")
