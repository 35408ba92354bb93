"""Files that give a chain: as a matrix, or as a list of transitions."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.checks import SLACK
from crawlrank.pipeline.readers.chain import ChainFile
from crawlrank.pipeline.readers.chain.cells import NUMBER, Line, Numbers, filled
from crawlrank.pipeline.readers.sources.files import InputFile


def read_matrix(file: InputFile, table: list[Line], numbers: Numbers) -> ChainFile:
    """States may be named above it, beside it, or both. Numbers are names under a corner, or if they count up."""

    def is_name(cell: str) -> bool:
        return bool(cell) and not NUMBER.fullmatch(cell)

    first = table[0].cells
    width = max(len(line.cells) for line in table)
    counting = [[str(number) for number in range(start, start + len(table) - 1)] for start in (0, 1)]
    has_corner = len(table) > 2 and sorted(first[1:]) == sorted(line.cells[0] for line in table[1:]) and all(first[1:])
    has_corner = has_corner and len(set(first[1:])) == len(first) - 1 and (not first[0] or is_name(first[0]))
    is_named_beside = has_corner or all(is_name(line.cells[0]) for line in table[len(table) > 1 :])
    is_named_above = has_corner or is_name(first[-1]) or first in counting
    body = table[is_named_above:]
    beside = int(is_named_beside)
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
    rows = [line.cells[0] for line in body] if beside else None
    columns = first[-size:] if is_named_above else None
    names = rows or columns or [str(state) for state in range(size)]
    if len(columns or names) != size:
        raise file.error(f"it names {len(first)} states, and has {size:,} rows", table[0].number)
    if numbers.are_counts:
        values /= np.where((totals := values.sum(axis=1, keepdims=True)) > 0, totals, 1)
    is_whole = not (rows or columns or (values % 1).any())
    advice = " If each line is a sequence of states, give --kind lines." if is_whole else ""
    chain = _checked(file, pd.DataFrame(values, names, columns or names), None, [line.number for line in body], advice)
    return ChainFile(f"a matrix of {size:,} states", chain)


def read_transitions(file: InputFile, table: list[Line], roles: dict[str, int], numbers: Numbers) -> ChainFile:
    """With probabilities, with counts, or a row for each time that one was seen."""
    is_headed = "source" in roles and "target" in roles
    roles = (
        roles if is_headed else {"source": 0, "target": 1} | ({"probability": 2} if len(table[-1].cells) > 2 else {})
    )
    measure = next((role for role in ("probability", "count") if role in roles), None)
    body = filled(file, table[is_headed:], {role: roles[role] for role in ("source", "target", measure) if role})
    for at, (heading, cell) in enumerate(zip(table[0].cells, body[0].cells, strict=False)):
        if not measure and heading and at not in roles.values() and NUMBER.fullmatch(cell):
            remedy = "Head it probability or count; or delete it, if each row is one transition that was seen"
            raise file.error(f"it is not clear what the column {shown(heading)} holds. {remedy}", table[0].number)
    numbers = numbers._replace(are_counts=numbers.are_counts or measure != "probability")
    weights = np.array([numbers.read(line, line.cells[roles[measure]]) if measure else 1.0 for line in body])
    if (weights < 0).any():
        raise file.error(f"the {measure} is negative", body[int(np.argmax(weights < 0))].number)
    ends, states = pd.factorize(pd.Series([line.cells[roles[end]] for line in body for end in ("source", "target")]))
    matrix = sparse.csr_array((weights, (ends[::2], ends[1::2])), (len(states), len(states)))
    if numbers.are_counts:
        matrix += sparse.diags_array(1.0 * (matrix.sum(axis=1) == 0))
        matrix = sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix
    lines = [body[place // 2].number for place in np.unique(ends, return_index=True)[1]]
    what = {"probability": "probabilities", "count": "counts", None: "a row for each one seen"}[measure]
    return ChainFile(f"{len(body):,} transitions, with {what}", _checked(file, matrix, states, lines))


def _checked(file: InputFile, matrix: Any, states: Any, lines: list[int], advice: str = "") -> MarkovChain:
    try:
        return MarkovChain(matrix, states)
    except InputError as error:
        values = sparse.csr_array(matrix)
        bad = [*np.flatnonzero((values < 0).sum(axis=1)), *np.flatnonzero(np.abs(values.sum(axis=1) - 1) > SLACK)]
        message = str(error).removeprefix("the matrix: ")
        if "sums to" in message and "sums to 0," not in message:
            message += f" --normalize divides each row by its sum.{advice}"
        raise file.error(message, lines[bad[0]] if bad else None) from None
