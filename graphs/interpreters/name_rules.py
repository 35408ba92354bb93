"""Cells that are no names, in a table whose pages are named by integers or by URLs.

Among words, nearly anything is a name. Among integers or URLs, `NA` is a missing value and `2,3` is a list and `Total`
starts a row of sums. Each would otherwise become a page that gathers rank.
"""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.intrinsics import matches, trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.tables import cells
from crawlrank.graphs.tables.cells import INTEGER_AS_FLOAT, INTEGER_LIST, MISSING_MARKS, URL_LIST, Kind
from crawlrank.graphs.tables.headings import LinkColumns, names_an_end, squashed
from crawlrank.graphs.tables.rows import Faults, Rows
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.tables.vocabulary import IDENTIFIER, LINK_ON_PAGE, TOTAL, USUAL_ENDS

_FRACTION = r"^-?\d+([.,]\d+[eE][+-]?\d+|\.\d+|[eE][+-]\d+)$"
_URL_MARKS = tuple(b"/.:#?")
_NO_URL = r"^([^/.:#?]+|-?\d+([.,]\d+)?|[^/.:#?]+:)$"  # a word, a number, or a label such as `Total:`
_HEADING_SHAPE = r"^\pL\D*[12]?$"  # as `source` and `node1` have
_USUAL_HEADERS = {
    pair
    for source, target in product(USUAL_ENDS["source"].split("|"), USUAL_ENDS["target"].split("|"))
    for pair in ((source, target), (target, source))
}
_STRAY_ROW = "so the row may be a second header or a total"
_LONGEST_MARK = max(map(len, MISSING_MARKS))
_SPACE = ord(" ")
_COLON = ord(":")
_SEPARATORS = tuple(b",;|@([{")


@dataclass(frozen=True)
class NameRules:
    kind: Kind = Kind.WORD  # NUMBER stands for integers
    float_columns: tuple[int, ...] = ()  # whose integers were saved as 2.0
    text_option: str = ""  # how the user says that names are text
    has_url_sources: bool = False  # so a bare word is no source, though as a target it may be a relative URL
    has_stray_header: bool = False  # among words, the first rows hold one such as `target,source`

    @classmethod
    def of(cls, sample: TableSample, link: LinkColumns) -> "NameRules":
        """The rules that the first rows call for."""
        text_option = sample.option("names", "text")
        names = sample.values[link.source] + sample.values[link.target]
        if "".join(names).isdigit() and not re.search(r" 0\d", " " + " ".join(names)):  # the usual case, told quickly
            return cls(Kind.NUMBER, (), text_option)
        sources, targets = _without_stray_rows(sample, link)
        kinds = {cells.usual_kind(sources), cells.usual_kind(targets)}
        names = sources + targets
        if kinds == {Kind.URL} or (Kind.URL in kinds and cells.share(cells.is_href, names) > 0.5):
            words = list(filter(_is_no_url, sources))
            are_rare = 10 * len(words) <= len(sources) or (len(words) == 1 and len(sources) > 2)
            return cls(Kind.URL, (), text_option, has_url_sources=are_rare)
        if Kind.NUMBER in kinds and cells.share(_is_integer_or_list, names) >= 0.9:
            floats = tuple(column for column in link.ends if _are_floats(sample.values[column]))
            return cls(Kind.NUMBER, floats, text_option)
        return cls(text_option=text_option, has_stray_header=_has_stray_header(sample, link))

    def as_meant(self, names: pa.Array, column: int) -> pa.Array:
        """The names of one column: as integers if they all are, also where they were saved as 2.0."""
        if self.kind != Kind.NUMBER or names.type != TEXT or names.null_count:
            return names
        if column in self.float_columns:
            names = pc.replace_substring_regex(names, INTEGER_AS_FLOAT, r"\1")
        return narrowed(names)

    def check(self, names: pa.Array, faults: Faults, are_targets: bool = False) -> None:
        """Enter in `faults` the rows whose cell is no name. Unless they `are_targets`, each must do for a source."""
        suspects = self._suspects(names)
        if not len(suspects):
            return
        values = names.take(to_arrow(suspects))

        def add(found: pa.Array, problem: str) -> None:
            bad = np.zeros(len(names), bool)
            bad[suspects[to_numpy(pc.indices_nonzero(found))]] = True
            faults.add(bad, f"{problem}. If it is a page's name, give {self.text_option}", names)

        add(pc.is_in(values, texts(sorted(MISSING_MARKS))), "{} stands for a missing value")
        is_list = pc.match_substring_regex(values, INTEGER_LIST if self.kind == Kind.NUMBER else URL_LIST)
        add(is_list, "{} is a list of pages, and a row is one link")
        if self.kind == Kind.NUMBER:
            add(pc.match_substring_regex(values, _FRACTION), "{} is no integer, unlike the other names")
        elif self.has_url_sources and not are_targets:
            add(pc.match_substring_regex(values, _NO_URL), f"{{}} is no URL, {_STRAY_ROW}")

    def check_rows(self, ends: Rows, faults: Faults) -> None:
        """Find second headers and totals. Among integers a word may be a page, as in `start,1`, so its row decides."""
        if not (self.kind == Kind.NUMBER or self.has_stray_header) or pa.types.is_integer(ends.sources.type):
            return
        is_stray = _is_usual_header if self.has_stray_header else _is_header_or_total
        sources = ends.sources.cast(TEXT)
        rows = to_numpy(pc.indices_nonzero(pc.match_substring_regex(sources, _HEADING_SHAPE)))
        if not len(rows):
            return
        words = sources.take(to_arrow(rows))
        known = [word for word in words.unique().to_pylist() if _is_heading(word) or _is_total(word)]
        bad = np.zeros(len(sources), bool)
        for row in rows[to_numpy(pc.is_in(words, texts(known)))].tolist():
            bad[row] = is_stray(sources[row].as_py(), str(ends.targets[row].as_py()))
        problem = "{} is a usual heading" if self.has_stray_header else "{} is no integer"
        faults.add(bad, f"{problem}, {_STRAY_ROW}. If it is a page's name, give {self.text_option}", sources)

    def _suspects(self, names: pa.Array) -> Array:
        """The rows that need a closer look. In a clean table there are next to none, and finding that is quick."""
        if self.kind == Kind.WORD or names.type != TEXT or not len(names):
            return np.empty(0, np.int64)
        if self.kind == Kind.NUMBER:
            return np.arange(len(names))
        offsets, data = text_buffers(names)
        return np.flatnonzero(_unusual_urls(data, offsets))


def _without_stray_rows(sample: TableSample, link: LinkColumns) -> tuple[list[str], list[str]]:
    """The first sources and targets. In a short table, one second header or total would hide what the others are."""
    everything = sample.values[link.source], sample.values[link.target]
    if sample.kinds[link.source] != Kind.WORD and sample.kinds[link.target] != Kind.WORD:
        return everything
    source_kinds = set(map(cells.kind_of, sample.values[link.source]))
    if source_kinds.isdisjoint((Kind.NUMBER, Kind.URL)):
        return everything
    rows = list(zip(sample.columns[link.source], sample.columns[link.target], strict=False))
    if Kind.URL in source_kinds:
        kept = [row for row in rows if not all(map(_is_no_url, row))]
    else:
        kept = [row for row in rows if not _is_header_or_total(*row)]
    if len(rows) - len(kept) > min(len(kept), 1 + len(rows) // 10):
        return everything
    return cells.present([source for source, _ in kept]), cells.present([target for _, target in kept])


def _has_stray_header(sample: TableSample, link: LinkColumns) -> bool:
    """Whether the sample has a usual header below its top row, and those words in no other row."""
    rows = list(zip(sample.columns[link.source], sample.columns[link.target], strict=False))
    headers = {row for row in rows if _is_usual_header(*row)}
    if not headers or rows[0] in headers:  # the top row was already judged to be a link
        return False
    names = {name for row in set(rows) - headers for name in row}
    return all(names.isdisjoint(header) for header in headers)


def _is_usual_header(first: str, second: str) -> bool:
    return (first.lower(), second.lower()) in _USUAL_HEADERS


def _is_integer_or_list(name: str) -> bool:
    return cells.is_integer(name) or cells.is_list(name)


def _is_no_url(name: str) -> bool:
    return bool(re.match(_NO_URL, name))


def _is_header_or_total(source: str, target: str) -> bool:
    return _is_total(source) or (_is_heading(source) and _is_heading(target))


def _is_heading(name: str) -> bool:
    return names_an_end(name) or bool(re.fullmatch(f"{IDENTIFIER}|{LINK_ON_PAGE}|[uv]|v[12]", squashed(name)))


def _is_total(name: str) -> bool:
    return bool(re.fullmatch(TOTAL, squashed(name)))


def _are_floats(names: list[str]) -> bool:
    integers = [name for name in names if cells.is_integer(name)]
    return bool(integers) and all(re.match(INTEGER_AS_FLOAT, name) for name in integers)


@kernel
def _unusual_urls(data: Array, offsets: Array) -> Array:
    """Mark the names that are as short as a missing value, are bare words, or hold a bracket or a separator."""
    unusual = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(unusual)):
        start = offsets[row]
        end = offsets[row + 1]
        unusual[row] = end - start <= _LONGEST_MARK
        if unusual[row] or data[start + 4] == _COLON or data[start + 5] == _COLON:  # as in http: and https:
            continue
        while start < end and data[start] not in _URL_MARKS:
            start += 1
        unusual[row] = start >= end - 1
    row = 0
    for first in range(offsets[0], offsets[-1], 64):
        marks = unsigned(0)  # a bit for each of up to 64 bytes
        if first + 64 <= offsets[-1]:
            marks = matches(data, first, 0, _SPACE)
            for separator in _SEPARATORS:
                marks |= matches(data, first, separator, separator)
        else:
            for place in range(first, offsets[-1]):
                marks |= unsigned(data[place] <= _SPACE or data[place] in _SEPARATORS) << unsigned(place - first)
        while marks:
            place = first + signed(trailing_zeros(marks))
            marks &= marks - unsigned(1)
            while offsets[row + 1] <= place:
                row += 1
            unusual[row] = True
    return unusual
