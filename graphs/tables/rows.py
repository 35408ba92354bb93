"""Columns of a user's table as names and weights, and the faults found in them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, to_arrow, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown

_NUMBER_WITH_COMMA = r"^[\d.]*\d,\d[\d.,]*$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


class Rows(NamedTuple):
    """A batch of links, with names as integers, as `TEXT`, or as indices into one dictionary of it."""

    sources: pa.Array
    targets: pa.Array
    weights: Array | None = None
    undirected: Array | None = None  # a mask of the rows that are links both ways

    def at(self, rows: Array) -> "Rows":
        indices = to_arrow(rows)
        weights = None if self.weights is None else self.weights[rows]
        undirected = None if self.undirected is None else self.undirected[rows]
        return Rows(self.sources.take(indices), self.targets.take(indices), weights, undirected)


class Faults:
    """The bad rows of a batch, and what is wrong with each. Messages are made only on request."""

    def __init__(self) -> None:
        self.kinds: list[tuple[Array, str, pa.Array | None]] = []

    def add(self, bad: Array, message: str, values: pa.Array | None = None) -> None:
        """`message` has a `{}` for the row's value, if `values` are given."""
        if bad.any():
            self.kinds.append((bad, message, values))

    def rows(self) -> Array:
        """The numbers of the bad rows, in order."""
        if not self.kinds:
            return np.empty(0, int)
        return np.flatnonzero(np.any([bad for bad, _, _ in self.kinds], axis=0))

    def first(self) -> int | None:
        rows = self.rows()
        return int(rows[0]) if len(rows) else None

    def message(self, row: int) -> str:
        message, values = next((message, values) for bad, message, values in self.kinds if bad[row])
        return message if values is None else message.replace("{}", shown(values[int(row)].as_py()), 1)


def checked_ends(sources: pa.Array, targets: pa.Array, faults: Faults) -> Rows:
    """Links between these names. The rows that lack one are entered in `faults`."""
    no_source = missing(sources)
    no_target = missing(targets)
    faults.add(no_source & no_target, "the source and the target are missing")
    faults.add(no_source, "the source is missing, in a link to {}", targets)
    faults.add(no_target, "the target is missing, in a link from {}", sources)
    return Rows(sources, targets)


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def name_column(column: pa.Array | pa.ChunkedArray, role: str) -> pa.Array:
    """Names as integers or `TEXT`."""
    column = decoded(column)
    kind = column.type
    if pa.types.is_integer(kind):
        return whole(column)
    try:
        if pa.types.is_floating(kind):  # what pandas makes of integers that once had a gap
            values = to_numpy(whole(column.cast(pa.float64()).fill_null(np.nan)))
            if (np.abs(values) >= 2 ** (np.finfo(f"f{kind.byte_width}").nmant + 1)).any():
                raise InputError(f"the {role} column holds floats too large to be exact ids. Use integers or text")
            return pa.array(values, from_pandas=True).cast(pa.int64())
        if is_text(kind) or pa.types.is_null(kind) or pa.types.is_decimal(kind) or "binary" in str(kind):
            return whole(column.cast(TEXT))
    except pa.ArrowException as error:
        raise InputError(f"the {role} column holds neither integers nor UTF-8 text: {error}") from None
    raise InputError(f"the {role} column holds {kind} values, and names must be text or integers")


def missing(names: pa.Array) -> Array:
    absent = to_numpy(names.is_null()) if names.null_count else np.zeros(len(names), bool)
    if names.type == TEXT:
        offsets = text_buffers(names)[0]
        return absent | (offsets[1:] == offsets[:-1])
    return absent


def weight_column(column: pa.Array | pa.ChunkedArray, faults: Faults, comma_remedy: str = "") -> Array:
    """`comma_remedy` is the advice for a number that has a comma in it."""
    given = whole(decoded(column))
    if is_text(given.type):
        given = given.cast(TEXT)
    faults.add(missing(given), "the weight is missing")
    try:
        numbers = given.cast(pa.float64(), safe=False)
    except pa.ArrowException:
        if given.type != TEXT:
            raise InputError(f"the weight column holds {given.type} values, not numbers") from None
        if comma_remedy:
            has_comma = pc.match_substring_regex(given, _NUMBER_WITH_COMMA).fill_null(False)
            faults.add(to_numpy(has_comma), f"the weight {{}} has a comma in it. {comma_remedy}", given)
        numbers = pc.if_else(pc.match_substring_regex(given, _NUMBER), given, None).cast(pa.float64())
    weights = to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers)
    faults.add(~np.isfinite(weights), "the weight {} is not a finite number", given)
    faults.add(weights < 0, "the weight {} is negative", given)
    return weights


def decoded(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if not pa.types.is_dictionary(column.type):
        return column
    kind = TEXT if is_text(column.type.value_type) else column.type.value_type
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return pa.chunked_array([chunk.dictionary.cast(kind).take(chunk.indices) for chunk in chunks], kind)
