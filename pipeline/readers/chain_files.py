"""A Markov chain's file: its matrix, a list of its transitions, or sequences that were observed."""

import csv
import io
import re
from collections import Counter
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.checks import SLACK
from crawlrank.pipeline.readers.containers import unpacked
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.head import REMARK, read_whole
from crawlrank.pipeline.readers.small_lists import found
from crawlrank.pipeline.readers.sniff import TITLE_ROWS
from crawlrank.pipeline.settings import ChainFileSettings

_ROLES = {
    "source": "source|from|src|from_?state",
    "target": "target|to|dst|destination|to_?state|next",
    "probability": r"p|(\w+_)?prob(ability)?|chance|percent|share",
    "count": "count|n|weight|frequency",
    "sequence": "(sequence|seq|session|user|customer|case|subject|visit)?(_?id)?",
    "time": r"(\w+_)?(time(stamp)?|date(time)?)|t|step|day|month|period",
    "state": "state|status|event|page|symbol",
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?( ?%)?|\d+/0*[1-9]\d*")


class Line(NamedTuple):
    number: int
    cells: list[str]


class ChainFile(NamedTuple):
    """It gives a chain, or else sequences."""

    how: str
    chain: MarkovChain | None = None
    sequences: Any = None


def read_chain_file(location: str, settings: ChainFileSettings) -> ChainFile:
    with found(location) as (files, spool):
        if len(files := [each for file in files for each in unpacked(file, None, spool)]) != 1:
            raise InputError(f"{location}: a chain is read from one file, not {len(files)}")
        file = files[0]
        text = read_whole(file, "utf-8" if file.is_sheet else settings.encoding).text.decode("utf-8-sig")
    if not text.strip():
        raise file.error("it is empty")
    if settings.kind in ("words", "letters"):
        symbols = text.split() if settings.kind == "words" else list(" ".join(text.split()))
        return ChainFile(f"one sequence of {len(symbols):,} {settings.kind}", sequences=symbols)
    if settings.kind == "states":
        return _sequences([Line(0, [line.strip()]) for line in text.splitlines() if line.strip()])
    separator, lines = _lines(file, text)
    width = max(Counter(len(line.cells) for line in lines).most_common(), key=lambda pair: pair[::-1])[0]
    table = lines[next((at for at, line in enumerate(lines[:TITLE_ROWS]) if len(line.cells) > 1), 0) * (width > 1) :]
    roles = _roles(file, table[0], settings)
    kind = settings.kind if settings.kind != "auto" else _kind(file, table, roles, separator)
    numbers = _Numbers(file, separator, settings.normalize)
    if kind == "matrix":
        return _matrix(file, table, numbers)
    if kind == "transitions":
        return _transitions(file, table, roles, numbers)
    return _events(file, table, roles, settings) if kind == "events" else _sequences(lines)


def _lines(file: InputFile, text: str) -> tuple[str, list[Line]]:
    """Those that hold anything, split at the first separator that most of them have."""
    filled = (line for line in io.StringIO(text, None) if line.strip() and not re.match(REMARK, line))
    sample = list(islice(filled, 50))[-30:]
    separator = next((sign for sign in "\t;,|" if 2 * sum(sign in line for line in sample) >= max(len(sample), 1)), " ")
    reader, lines = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True, strict=True), []
    split = (
        enumerate((line.split() for line in io.StringIO(text, None)), 1)
        if separator == " "
        else ((reader.line_num, cells) for cells in reader)
    )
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


def _roles(file: InputFile, header: Line, settings: ChainFileSettings) -> dict[str, int]:
    headings = [cell.lower().replace(" ", "_") for cell in header.cells]
    roles = {
        role: at
        for role, pattern in _ROLES.items()
        for at, name in reversed(list(enumerate(headings)))
        if name and re.fullmatch(pattern, name)
    }
    for role in "sequence", "time", "state":
        if (name := getattr(settings, role)) is not None:
            if (wanted := name.lower().replace(" ", "_")) not in headings:
                raise file.error(f"there is no column {shown(name)}, among {shown(header.cells)}", header.number)
            roles = {other: at for other, at in roles.items() if at != headings.index(wanted)} | {
                role: headings.index(wanted)
            }
    return roles


def _kind(file: InputFile, table: list[Line], roles: dict[str, int], separator: str) -> str:
    cells = [cell for line in table[len(table) > 1 :][:50] for cell in line.cells[len(line.cells) > 1 :]]
    is_numeric = 4 * sum(not cell or bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 3 * len(cells)
    width = max(len(line.cells) for line in table)
    if "source" in roles and "target" in roles:
        return "transitions"
    if is_numeric and abs(len(table) - width) <= 1 and not {"state", "time"} <= set(roles):
        return "matrix"
    if "state" in roles and (separator != " " or width == 1 or "time" in roles):
        return "events"
    has_fractions = is_numeric and any(set(cell) & set(".,/%") for cell in cells)
    if has_fractions and width > 1:
        return "matrix"
    is_lone_first = sum(line.cells[0] == table[0].cells[0] for line in table) == 1
    if separator == " " and not (width == 1 and is_lone_first and (file.is_sheet or ".csv" in file.name.lower())):
        return "lines"
    raise file.error(
        f"cannot tell what a table that starts {shown(table[0].cells[:5])} holds. For events, name their column with "
        "--state; or give --kind matrix, transitions, lines or words",
        table[0].number,
    )


class _Numbers(NamedTuple):
    file: InputFile
    separator: str
    are_counts: bool  # and so need not total 1

    def read(self, line: Line, cell: str) -> float:
        """0.25, 0,25, 25% or 1/4. A blank is 0."""
        if cell and not _NUMBER.fullmatch(cell):
            raise self.file.error(f"{shown(cell)} is not a number", line.number)
        if self.are_counts and re.fullmatch(rf"[1-9]\d{{0,2}}[,{'.' * (self.separator == ';')}]\d{{3}}", cell):
            problem = "has either decimals or a thousands separator. Save counts without one"
            raise self.file.error(f"{shown(cell)} {problem}", line.number)
        if "/" in cell:
            return float(Fraction(cell))
        return float(cell.rstrip(" %").replace(",", ".") or 0) / (100 if cell.endswith("%") else 1)


def _matrix(file: InputFile, table: list[Line], numbers: _Numbers) -> ChainFile:
    """States may be named above it, beside it, or both. Numbers are names under a corner, or if they count up."""

    def is_name(cell: str) -> bool:
        return bool(cell) and not _NUMBER.fullmatch(cell)

    first, width = table[0].cells, max(len(line.cells) for line in table)
    counting = [[str(number) for number in range(start, start + len(table) - 1)] for start in (0, 1)]
    has_corner = len(table) > 2 and sorted(first[1:]) == sorted(line.cells[0] for line in table[1:]) and all(first[1:])
    has_corner = has_corner and len(set(first[1:])) == len(first) - 1 and (not first[0] or is_name(first[0]))
    is_named_beside = has_corner or all(is_name(line.cells[0]) for line in table[len(table) > 1 :])
    is_named_above = has_corner or is_name(first[-1]) or first in counting
    body, beside = table[is_named_above:], int(is_named_beside)
    size = len(body)
    extra = [
        name for name in first[beside:] if is_named_above and beside and name not in {line.cells[0] for line in body}
    ]
    not_square = file.error(
        f"a matrix must be square, and this has {size:,} rows and {width - beside:,} columns of numbers"
        + (f". The column {shown(extra[0])} has no row" if extra else "")
    )
    if width - beside > size or not size or (is_named_above and len(first) - beside > size):
        raise not_square
    values = np.zeros((size, size))
    for row, line in zip(values, body, strict=True):
        row[: len(line.cells) - beside] = [numbers.read(line, cell) for cell in line.cells[beside:]]
    if width - beside < size and values[:, : width - beside].all():
        raise not_square
    rows, columns = [line.cells[0] for line in body] if beside else None, first[-size:] if is_named_above else None
    names = rows or columns or [str(state) for state in range(size)]
    if len(columns or names) != size:
        raise file.error(f"it names {len(first)} states, and has {size:,} rows", table[0].number)
    if numbers.are_counts:
        values /= np.where((totals := values.sum(axis=1, keepdims=True)) > 0, totals, 1)
    is_whole = not (rows or columns or (values % 1).any())
    advice = " If each line is a sequence of states, give --kind lines." * is_whole
    chain = _checked(file, pd.DataFrame(values, names, columns or names), None, [line.number for line in body], advice)
    return ChainFile(f"a matrix of {size:,} states", chain)


def _transitions(file: InputFile, table: list[Line], roles: dict[str, int], numbers: _Numbers) -> ChainFile:
    """With probabilities, with counts, or a row for each time that one was seen."""
    is_headed = "source" in roles and "target" in roles
    roles = (
        roles if is_headed else {"source": 0, "target": 1} | ({"probability": 2} if len(table[-1].cells) > 2 else {})
    )
    measure = next((role for role in ("probability", "count") if role in roles), None)
    body = _filled(file, table[is_headed:], {role: roles[role] for role in ("source", "target", measure) if role})
    for at, (heading, cell) in enumerate(zip(table[0].cells, body[0].cells, strict=False)):
        if not measure and heading and at not in roles.values() and _NUMBER.fullmatch(cell):
            remedy = "Head it probability or count; or delete it, if each row is one transition that was seen"
            raise file.error(f"it is not clear what the column {shown(heading)} holds. {remedy}", table[0].number)
    numbers = numbers._replace(are_counts=numbers.are_counts or measure != "probability")
    weights = np.array([numbers.read(line, line.cells[roles[measure]]) if measure else 1.0 for line in body])
    for bad in np.flatnonzero(weights < 0)[:1]:
        raise file.error(f"the {measure} is negative", body[bad].number)
    ends, states = pd.factorize(pd.Series([line.cells[roles[end]] for line in body for end in ("source", "target")]))
    matrix = sparse.csr_array((weights, (ends[::2], ends[1::2])), (len(states), len(states)))
    if numbers.are_counts:
        matrix += sparse.diags_array(1.0 * (matrix.sum(axis=1) == 0))
        matrix = sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix
    lines = [body[place // 2].number for place in np.unique(ends, return_index=True)[1]]
    what = {"probability": "probabilities", "count": "counts", None: "a row for each one seen"}[measure]
    return ChainFile(f"{len(body):,} transitions, with {what}", _checked(file, matrix, states, lines))


def _events(file: InputFile, table: list[Line], roles: dict[str, int], settings: ChainFileSettings) -> ChainFile:
    header, roles = table[0].cells, {role: roles[role] for role in ("sequence", "time", "state") if role in roles}
    others = [at for at, name in enumerate(header) if name and at not in roles.values()]
    if "state" not in roles:
        raise file.error(f"name the column of states with --state, among {shown(header)}", table[0].number)
    if others and len(roles) < 3 and not (settings.sequence or settings.time or settings.state):
        wanted = " or ".join(f"--{role}" for role in ("sequence", "time") if role not in roles)
        raise file.error(
            f"the columns {shown([header[at] for at in others])} may tell which events follow each other. "
            f"Name one with {wanted}, or give --state alone to leave them out",
            table[0].number,
        )
    body = _filled(file, table[1:], roles)
    frame = pd.DataFrame(
        {role: [line.cells[at] for line in body] for role, at in roles.items()},
        pd.Index([line.number for line in body], name="line"),
    )
    used = ", ".join(f"{role} is column {shown(header[at])}" for role, at in roles.items())
    ignored = f"; {shown([header[at] for at in others])} not used" * bool(others)
    return ChainFile(f"{len(body):,} events: {used}{ignored}", sequences=frame)


def _sequences(lines: list[Line]) -> ChainFile:
    if all(len(line.cells) == 1 for line in lines):
        return ChainFile(
            f"one sequence of {len(lines):,} states, a line each", sequences=[line.cells[0] for line in lines]
        )
    how = f"{len(lines):,} sequence{'s' * (len(lines) > 1)}, a line each" + " (or give --kind words or states)" * (
        len(lines) > 1
    )
    return ChainFile(how, sequences=[[cell or None for cell in line.cells] for line in lines])


def _filled(file: InputFile, lines: list[Line], roles: dict[str, int]) -> list[Line]:
    if not lines:
        raise file.error("it holds only a header")
    for line in lines:
        for role, at in roles.items():
            if at >= len(line.cells) or not line.cells[at]:
                raise file.error(f"the {role} is missing", line.number)
    return lines


def _checked(file: InputFile, matrix: Any, states: Any, lines: list[int], advice: str = "") -> MarkovChain:
    try:
        return MarkovChain(matrix, states)
    except InputError as error:
        values = sparse.csr_array(matrix)
        bad = [*np.flatnonzero((values < 0).sum(axis=1)), *np.flatnonzero(np.abs(values.sum(axis=1) - 1) > SLACK)]
        message = str(error).removeprefix("the matrix: ")
        advice = (" --normalize divides each row by its sum." + advice) * (
            "sums to" in message and "sums to 0," not in message
        )
        raise file.error(message + advice, lines[bad[0]] if bad else None) from None
