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
from crawlrank.graphs.tables.cells import URL_LIST, is_number_or_url
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.graphs.tables.link_rule import link_columns
from crawlrank.graphs.tables.rows import Faults, Rows, missing
from crawlrank.graphs.tables.sample import SAMPLE_ROWS, TableChoices, TableSample
from crawlrank.pipeline.readers.graph_files.line_pieces import filtered_lines, line_pieces
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.text.separators import find_separator
from crawlrank.pipeline.settings.run_settings import SEPARATORS

_QUOTES_AND_BRACKETS = " \t\"'[](){}"
_BARE_LIST = r"""^\d+:?\s*$|^\d+[\s:,;|][\d\s,;|\[\]()"]*$"""  # integers, however they are strung together
_JSON_START = r"""(\[\s*)?\{\s*"[^"]*"\s*:"""
_ANY_SEPARATOR = r"""[\s,;|"'\[\]{}]+"""
_BRACED_LIST = r"""[,;|\t]\s*"?\{(?!['"][^'"]*['"]:)[^}]"""  # a Postgres array or a Python set, but no dict


@dataclass(frozen=True)
class _AdjacencyLines:
    between_names: str  # a regular expression
    around_names: str  # characters that are trimmed off each
    names: NameRules = field(default_factory=NameRules)

    def __call__(self, lines: pa.Array, row_filter: RowFilter) -> Batch:
        names, line_of = self.split(lines)
        faults = Faults()
        self.names.check(names, faults, are_targets=True)
        problem = "{} is a list of attributes, as in NetworkX's multiline adjacency lists. Save it as an edge list"
        faults.add(to_numpy(pc.starts_with(names, "{")), problem, names)
        if self.names.has_url_sources and len(names):
            first_names = np.searchsorted(line_of, np.arange(len(lines))).clip(max=len(names) - 1)
            self.names.check(names.take(to_arrow(first_names)), row_filter.faults)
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
    if probe.start.startswith(b"PAR1") or re.match(_JSON_START, probe.opening):
        raise probe.file.error(
            "--format adjlist reads lines of names, not JSON or Parquet. "
            "Make a row of each link, as pandas' `explode` does, and leave --format out"
        )
    text = probe.head.text
    lines, row_filter = filtered_lines(text, probe.encoding)
    has_header = probe.settings.header
    if has_header is None:
        has_header = _starts_with_header(row_filter.used_cells(lines)[:SAMPLE_ROWS].to_pylist())
    header_lines = int(row_filter.remaining.argmax()) + 1 if has_header else 0
    start = sum(map(len, text.splitlines(keepends=True)[:header_lines]))
    lines, row_filter = filtered_lines(text[start:], probe.encoding)
    lines = row_filter.used_cells(lines)
    reader = _reader_for(probe, lines.to_pylist())

    # The first links pass the rule for any table, so that weights or counts are not taken for pages.
    rows = reader.links(*reader.split(lines), np.ones(len(lines), bool)).rows
    sample = TableSample(probe.file.name, None, [column[:SAMPLE_ROWS].to_pylist() for column in rows[:2]])
    if probe.settings.names != "text":
        reader = replace(reader, names=NameRules.of(sample, link_columns(sample, TableChoices(format="adjlist"))))
    return Plan(probe.file, "adjlist", line_pieces(probe, start, reader), before=header_lines)


def _starts_with_header(lines: list[str]) -> bool:
    """Whether the first line is a known pair whose words do not recur, or is words above numbers or URLs."""
    if len(lines) < 2:
        return False
    first = _words(lines[0])
    below = {word for line in lines[1:] for word in _words(line)}
    if len(first) < 2 or below.intersection(first) or any(map(is_number_or_url, first)):
        return False
    return (len(first) == 2 and has_known_pair(first)) or all(map(is_number_or_url, below))


def _words(text: str) -> list[str]:
    return [word for word in re.split(_ANY_SEPARATOR, text) if word]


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
    if separator == " " and not given and any(re.match(URL_LIST, line.split()[0]) for line in lines if line.split()):
        # A page, a comma, and then its targets between spaces.
        return _AdjacencyLines(r"[\s,;|]+", _QUOTES_AND_BRACKETS)
    between = r"\s+" if separator == " " else re.escape(separator)
    if any('"' in line for line in lines) or all(len(re.split(between, line)) <= 2 for line in lines):
        # A page and one cell: the cell is the list.
        has_brackets = any("[" in line or re.search(_BRACED_LIST, line) for line in lines)
        within_cell = r"[\s,;|]" if _has_spaced_lists(lines, between) else "[,;|]"
        return _AdjacencyLines(f"{between}|{within_cell}", _QUOTES_AND_BRACKETS if has_brackets else ' "')
    return _AdjacencyLines(between, " ")


def _has_spaced_lists(lines: list[str], between: str) -> bool:
    """Whether spaces in the second cell separate names, as in `a,b c`, and are not part of one, as in `a,New York`."""
    rows = [re.split(between, line, maxsplit=1) for line in lines]
    sources = {row[0].strip(' "') for row in rows}
    if any(" " in source for source in sources):
        return False
    items = [item for row in rows if len(row) > 1 for item in re.split("[,;|]", row[1])]
    spaced = [words for words in map(_words, items) if len(words) > 1]
    return any(all(word in sources or is_number_or_url(word) for word in words) for words in spaced)
