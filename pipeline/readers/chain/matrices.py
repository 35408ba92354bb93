"""Files that give a chain: as a matrix, or as a list of transitions."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.checks import SLACK
from crawlrank.pipeline.readers.chain import ChainFile
from crawlrank.pipeline.readers.chain.cells import NUMBER, Line, Numbers, but_first, filled
from crawlrank.pipeline.readers.sources.files import InputFile


def read_matrix(file: InputFile, table: list[Line], numbers: Numbers) -> ChainFile:
    """States may be named above it, beside it, or both."""
    first = table[0].cells
    is_named_above, is_named_beside = _find_names(table)
    body = table[1:] if is_named_above else table
    start = 1 if is_named_beside else 0  # the first column of numbers
    size = len(body)
    width = max(len(line.cells) for line in table) - start
    row_names = [line.cells[0] for line in body] if is_named_beside else []
    column_names = first[-size:] if is_named_above else []

    def not_square() -> InputError:
        message = f"a matrix must be square, and this has {size:,} rows and {width:,} columns of numbers"
        without_row = [name for name in first[1:] if name not in row_names]
        if is_named_above and is_named_beside and without_row:
            message += f". The column {shown(without_row[0])} has no row"
        return file.error(message)

    if width > size or not size:
        raise not_square()
    values = np.zeros((size, size))
    for row, line in zip(values, body, strict=True):
        row[: len(line.cells) - start] = [numbers.read(line, cell) for cell in line.cells[start:]]
    # Short rows are fine where zeros were left blank. If no other cell is zero, a column is missing.
    if width < size and values[:, :width].all():
        raise not_square()
    if is_named_above and len(column_names) != size:
        raise file.error(f"it names {len(first)} states, and has {size:,} rows", table[0].number)
    if numbers.are_counts:
        totals = values.sum(axis=1, keepdims=True)
        values /= np.where(totals > 0, totals, 1)
    names = row_names or column_names or [str(state) for state in range(size)]
    may_be_sequences = not (row_names or column_names or (values % 1).any())
    advice = " If each line is a sequence of states, give --kind lines." if may_be_sequences else ""
    matrix = pd.DataFrame(values, names, column_names or names)
    chain = _checked(file, matrix, None, [line.number for line in body], advice)
    return ChainFile(f"a matrix of {size:,} states", chain)


def _find_names(table: list[Line]) -> tuple[bool, bool]:
    """Whether the states are named above the matrix, and whether beside it."""
    first = table[0].cells
    above = first[1:]
    beside = [line.cells[0] for line in table[1:]]
    # Even numbers are names, if the same ones run along the top and down the side from a corner that is no number.
    are_same = len(table) > 2 and sorted(above) == sorted(beside)
    are_distinct = all(above) and len(set(above)) == len(above)
    if are_same and are_distinct and not NUMBER.fullmatch(first[0]):
        return True, True
    counts_up = any(first == [str(start + state) for state in range(len(table) - 1)] for start in (0, 1))
    return _is_name(first[-1]) or counts_up, all(_is_name(line.cells[0]) for line in but_first(table))


def _is_name(cell: str) -> bool:
    return bool(cell) and not NUMBER.fullmatch(cell)


def read_transitions(file: InputFile, table: list[Line], roles: dict[str, int], numbers: Numbers) -> ChainFile:
    """With probabilities, with counts, or a row for each time that one was seen."""
    has_header = "source" in roles and "target" in roles
    if not has_header:
        roles = {"source": 0, "target": 1}
        if len(table[-1].cells) > 2:
            roles["probability"] = 2
    measure = next((role for role in ("probability", "count") if role in roles), None)
    needed = {role: roles[role] for role in ("source", "target", measure) if role}
    body = filled(file, table[1:] if has_header else table, needed)
    if measure is None:
        _refuse_unexplained_numbers(file, table[0], body[0], roles)
    numbers = numbers._replace(are_counts=numbers.are_counts or measure != "probability")
    weights = np.array([numbers.read(line, line.cells[roles[measure]]) if measure else 1.0 for line in body])
    if (weights < 0).any():
        raise file.error(f"the {measure} is negative", body[int(np.argmax(weights < 0))].number)
    # Sources and targets alternate in `ends`.
    ends, states = pd.factorize(pd.Series([line.cells[roles[end]] for line in body for end in ("source", "target")]))
    matrix = sparse.csr_array((weights, (ends[::2], ends[1::2])), (len(states), len(states)))
    if numbers.are_counts:
        never_left = matrix.sum(axis=1) == 0
        matrix += sparse.diags_array(never_left.astype(float))  # such a state is absorbing
        matrix = sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix
    first_lines = [body[place // 2].number for place in np.unique(ends, return_index=True)[1]]
    what = {"probability": "probabilities", "count": "counts", None: "a row for each one seen"}[measure]
    return ChainFile(f"{len(body):,} transitions, with {what}", _checked(file, matrix, states, first_lines))


def _refuse_unexplained_numbers(file: InputFile, header: Line, row: Line, roles: dict[str, int]) -> None:
    for column, (heading, cell) in enumerate(zip(header.cells, row.cells, strict=False)):
        if heading and column not in roles.values() and NUMBER.fullmatch(cell):
            remedy = "Head it probability or count; or delete it, if each row is one transition that was seen"
            raise file.error(f"it is not clear what the column {shown(heading)} holds. {remedy}", header.number)


def _checked(file: InputFile, matrix: Any, states: Any, lines: list[int], advice: str = "") -> MarkovChain:
    """The chain, or its error with the line of the first bad row. `lines` has the line of each state."""
    try:
        return MarkovChain(matrix, states)
    except InputError as error:
        values = sparse.csr_array(matrix)
        bad = [*np.flatnonzero((values < 0).sum(axis=1)), *np.flatnonzero(np.abs(values.sum(axis=1) - 1) > SLACK)]
        message = str(error).removeprefix("the matrix: ")
        if "sums to" in message and "sums to 0," not in message:
            message += f" --normalize divides each row by its sum.{advice}"
        raise file.error(message, lines[bad[0]] if bad else None) from None
