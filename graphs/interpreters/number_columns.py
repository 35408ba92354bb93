"""Columns of text that hold numbers as reports print them: 1,234 or 1.234, 3.5% or 3,5 %.

A cell such as 1.234 can be read in two ways. The other cells of its column decide, or else the table's other columns.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.tables.cells import MISSING_MARKS
from crawlrank.graphs.tables.sample import SAMPLE_ROWS

Refusal = Callable[[int, str], InputError]
"""Makes the error for a row, counted from 0, and its problem."""

_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \xa0\u202f'\u2019"  # they group thousands whatever the decimal mark is
_MISSING = sorted({"", "--", "#DIV/0!", "#NUM!", *MISSING_MARKS})
_LIKE_A_NUMBER = r"^[<>~]?\s*\d"


def _pattern(decimal: str) -> str:
    """007 is no number, and neither is an id of more digits than an integer holds."""
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[decimal]}{_SPACERS}]\d{{3}}){{1,5}}"
    fraction = rf"[{decimal}]\d+"
    return rf"^-?((0|[1-9]\d{{0,17}}|{grouped})({fraction})?|{fraction})([eE][+-]?\d{{1,3}}|[{_SPACERS}]?%)?$"


@dataclass(frozen=True)
class NumberColumn:
    """Each distinct cell is looked at once."""

    cells: pa.Array  # distinct, without the missing ones
    codes: pa.Array  # by row, the place in `cells`, or null
    decimals: str  # the decimal marks with which every cell is a number: none, one or both

    @classmethod
    def of(cls, column: pa.Array) -> "NumberColumn":
        encoded = column.dictionary_encode()
        is_present = ~to_numpy(pc.is_in(encoded.dictionary, texts(_MISSING)))
        cells = encoded.dictionary.filter(to_arrow(is_present))
        codes = to_arrow(np.cumsum(is_present, dtype=np.int32) - 1, is_present).take(encoded.indices)
        decimals = [mark for mark in ".," if _all_fit(cells[:SAMPLE_ROWS], mark) and _all_fit(cells, mark)]
        return cls(cells, codes, "".join(decimals))

    def numbers(self, table_decimal: str | None) -> pa.Array | None:
        """None unless every cell is a number, and can be read in only one way."""
        if not self.decimals or not len(self.cells):
            return None
        if len(self.decimals) == 1 or not self._has_mark().any():
            return self._read(self.decimals[0])
        return None if table_decimal is None else self._read(table_decimal)

    def counts(self, heading: str, table_decimal: str | None, refusal: Refusal) -> pa.Array | None:
        """As `numbers`, for whole numbers that are computed with. Only a column of words is left as it is."""
        if not self.decimals:
            self._check_is_words(heading, table_decimal, refusal)
            return None
        has_mark = self._has_mark()
        if len(self.decimals) == 1 or not has_mark.any():
            return self.numbers(table_decimal)
        marked = self.cells.filter(to_arrow(has_mark))
        mark = "," if "," in marked[0].as_py() else "."
        is_one_mark = pc.match_substring(marked, mark).false_count == 0
        # Counts have no fractions, so the mark groups thousands. But 5.000 and 12.000 may be 5 and 12.
        may_be_decimals = has_mark.all() and pc.ends_with(marked, "000").false_count == 0
        if is_one_mark and may_be_decimals and table_decimal is not None:
            return self._read(table_decimal)
        if is_one_mark and not may_be_decimals and table_decimal != mark:
            return self._read(_OTHER_MARK[mark])
        problem = "has either decimals or a thousands separator. Save the numbers without thousands separators"
        raise self._refused(has_mark, heading, problem, refusal)

    def _check_is_words(self, heading: str, table_decimal: str | None, refusal: Refusal) -> None:
        if 2 * pc.match_substring_regex(self.cells, _LIKE_A_NUMBER).true_count < len(self.cells):
            return
        fits = {mark: to_numpy(pc.match_substring_regex(self.cells, _pattern(mark))) for mark in ".,"}
        is_no_number = ~fits["."] & ~fits[","]
        if is_no_number.any():
            raise self._refused(is_no_number, heading, "is not a number. Write it in full, or leave it empty", refusal)
        problem = "has another decimal mark than other numbers of the table. Write them all alike"
        raise self._refused(~fits[table_decimal or "."], heading, problem, refusal)

    def _refused(self, is_bad: np.ndarray, heading: str, problem: str, refusal: Refusal) -> InputError:
        place = int(np.argmax(is_bad))  # cells are in the order of their first rows
        row = pc.indices_nonzero(to_arrow(is_bad).take(self.codes))[0].as_py()
        return refusal(row, f"{shown(self.cells[place].as_py())} under {shown(heading)} {problem}")

    def _has_mark(self) -> np.ndarray:
        return to_numpy(pc.or_(pc.match_substring(self.cells, "."), pc.match_substring(self.cells, ",")))

    def _read(self, decimal: str) -> pa.Array | None:
        """A percentage is a fraction of 1, as spreadsheets hold it."""
        is_percentage = pc.ends_with(self.cells, "%")
        if is_percentage.true_count and not _are_zero(self.cells.filter(pc.invert(is_percentage))):
            return None
        plain = self.cells
        spelled = plain.buffers()[2].to_pybytes()
        replacements = dict.fromkeys(_SPACERS + _OTHER_MARK[decimal], "") | {decimal: ".", "%": "e-2"}
        for old, new in replacements.items():
            if old != new and old.encode() in spelled:
                plain = pc.replace_substring(plain, old, new)
        try:
            return plain.cast(pa.int64()).take(self.codes)
        except pa.ArrowInvalid:
            return plain.cast(pa.float64()).take(self.codes)


def may_hold_numbers(column: pa.Array) -> bool:
    """A quick look at the first rows, which rules out most columns of text."""
    return column.type == TEXT and bool(NumberColumn.of(column[:SAMPLE_ROWS]).decimals)


def shared_decimal(columns: list[NumberColumn]) -> str | None:
    """The decimal mark of the columns that show one, if they agree."""
    marks = {column.decimals for column in columns if len(column.decimals) == 1}
    return marks.pop() if len(marks) == 1 else None


def _all_fit(cells: pa.Array, decimal: str) -> bool:
    return bool(pc.match_substring_regex(cells, _pattern(decimal)).false_count == 0)


def _are_zero(cells: pa.Array) -> bool:
    return bool(pc.match_substring_regex(cells, "^[0.,]+$").false_count == 0)
