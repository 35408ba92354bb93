"""A chain's file as lines of cells, and cells as numbers."""

import csv
import io
import re
from collections.abc import Iterable
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, TypeVar

from crawlrank.graphs.errors import InputError, shown
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import REMARK, Head
from crawlrank.pipeline.readers.text.separators import find_separator

_Item = TypeVar("_Item")

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?( ?%)?|\d+/0*[1-9]\d*")
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 1 << 20


class Line(NamedTuple):
    number: int
    cells: list[str]


def split_lines(file: InputFile, text: str) -> tuple[str, list[Line]]:
    """The separator, and the lines that are neither blank nor comments."""
    separator = _separator(file, text)
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True, strict=True)
    split: Iterable[tuple[int, list[str]]]
    if separator == " ":
        split = enumerate((line.split() for line in io.StringIO(text, None)), 1)
    else:
        split = ((reader.line_num, cells) for cells in reader)
    lines = []
    try:
        for number, cells in split:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not re.match(REMARK, cells[0]):
                lines.append(Line(number, cells))
    except csv.Error as error:
        raise file.error(
            f"its quotes do not pair up ({error}). If it is running text, give --kind words", reader.line_num
        ) from None
    if not lines:
        raise file.error("it holds nothing but comments")
    return separator, lines


def _separator(file: InputFile, text: str) -> str:
    """What `find_separator` finds, or a space if that is only punctuation in a few lines of sequences."""
    lines = (line for line in io.StringIO(text, None) if line.strip() and not re.match(REMARK, line))
    sample = "".join(islice(lines, _SAMPLE_LINES))[:_SAMPLE_CHARACTERS]
    # In `a;0,5;0,5`, commas cut the rows as evenly as semicolons do. So after a tie, try them as decimal marks.
    for variant in sample, re.sub(r"(?<=\d),(?=\d)", ".", sample):
        head = Head(variant.encode(), True, "utf-8")
        try:
            separator = find_separator(file, head, quotes=True)
        except InputError:
            continue
        rows = head.rows(separator, quotes=True)
        return separator if 2 * sum(row.fields > 1 for row in rows) >= max(len(rows), 1) else " "
    raise file.error("two separators fit it equally well. Save it with tabs between its cells")


def filled(file: InputFile, lines: list[Line], roles: dict[str, int]) -> list[Line]:
    """Check that there are lines, and that each has a cell in the column of every role."""
    if not lines:
        raise file.error("it holds only a header")
    for line in lines:
        for role, at in roles.items():
            if at >= len(line.cells) or not line.cells[at]:
                raise file.error(f"the {role} is missing", line.number)
    return lines


class Numbers(NamedTuple):
    file: InputFile
    separator: str
    are_counts: bool  # and so need not total 1

    def read(self, line: Line, cell: str) -> float:
        """0.25, 0,25, 25% or 1/4. A blank is 0."""
        if cell and not NUMBER.fullmatch(cell):
            raise self.file.error(f"{shown(cell)} is not a number", line.number)
        thousands_mark = "[,.]" if self.separator == ";" else ","
        if self.are_counts and re.fullmatch(rf"[1-9]\d{{0,2}}{thousands_mark}\d{{3}}", cell):
            problem = "has either decimals or a thousands separator. Save counts without one"
            raise self.file.error(f"{shown(cell)} {problem}", line.number)
        if "/" in cell:
            return float(Fraction(cell))
        return float(cell.rstrip(" %").replace(",", ".") or 0) / (100 if cell.endswith("%") else 1)


def but_first(items: list[_Item]) -> list[_Item]:
    """Without the first, which may be a heading; unless it is the only one."""
    return items[1:] or items
