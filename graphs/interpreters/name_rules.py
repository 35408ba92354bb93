"""Cells that are no names, in a table whose pages are named by integers or by URLs.

Among words, anything is a name. Among integers or URLs, `NA` is a missing value and `2,3` is a list, and either
would otherwise become a page that gathers rank.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.intrinsics import matches
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.tables import cells
from crawlrank.graphs.tables.cells import INTEGER_AS_FLOAT, INTEGER_LIST, MISSING_MARKS, URL_LIST, Kind
from crawlrank.graphs.tables.headings import LinkColumns
from crawlrank.graphs.tables.rows import Faults
from crawlrank.graphs.tables.sample import TableSample

_FRACTION = r"^-?\d+([.,]\d+[eE][+-]?\d+|\.\d+|[eE][+-]\d+)$"
_LONGEST_MARK = max(map(len, MISSING_MARKS))
_SPACE = ord(" ")
_SEPARATORS = tuple(b",;|@([{")


@dataclass(frozen=True)
class NameRules:
    kind: Kind = Kind.WORD  # NUMBER stands for integers
    float_columns: tuple[int, ...] = ()  # whose integers were saved as 2.0
    text_option: str = ""  # how the user says that names are text

    @classmethod
    def of(cls, sample: TableSample, link: LinkColumns) -> "NameRules":
        """The rules that the first rows call for."""
        text_option = sample.option("names", "text")
        kinds = {sample.kinds[column] for column in link.ends}
        names = sample.values[link.source] + sample.values[link.target]
        if "".join(names).isdigit() and not re.search(r" 0\d", " " + " ".join(names)):  # the usual case, told quickly
            return cls(Kind.NUMBER, (), text_option)
        if kinds == {Kind.URL} or (Kind.URL in kinds and cells.share(cells.is_href, names) > 0.5):
            return cls(Kind.URL, (), text_option)
        if (
            Kind.NUMBER in kinds
            and cells.share(lambda name: cells.is_integer(name) or cells.is_list(name), names) >= 0.9
        ):
            floats = tuple(column for column in link.ends if _are_floats(sample.values[column]))
            return cls(Kind.NUMBER, floats, text_option)
        return cls()

    def as_meant(self, names: pa.Array, column: int) -> pa.Array:
        """The names of one column: as integers if they all are, also where they were saved as 2.0."""
        if self.kind != Kind.NUMBER or names.type != TEXT or names.null_count:
            return names
        if column in self.float_columns:
            names = pc.replace_substring_regex(names, INTEGER_AS_FLOAT, r"\1")
        return narrowed(names)

    def check(self, names: pa.Array, faults: Faults) -> None:
        """Enter in `faults` the rows whose cell is no name."""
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

    def _suspects(self, names: pa.Array) -> Array:
        """The rows that need a closer look. In a clean table there are next to none, and finding that is quick."""
        if self.kind == Kind.WORD or names.type != TEXT or not len(names):
            return np.empty(0, np.int64)
        if self.kind == Kind.NUMBER:
            return np.arange(len(names))
        offsets, data = text_buffers(names)
        return np.flatnonzero(_unusual_urls(data, offsets))


def _are_floats(names: list[str]) -> bool:
    integers = [name for name in names if cells.is_integer(name)]
    return bool(integers) and all(re.match(INTEGER_AS_FLOAT, name) for name in integers)


@kernel
def _unusual_urls(data: Array, offsets: Array) -> Array:
    """Mark the names that are as short as a missing value, or hold a bracket or a separator."""
    unusual = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(unusual)):
        unusual[row] = offsets[row + 1] - offsets[row] <= _LONGEST_MARK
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
