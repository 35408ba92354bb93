"""From names to page numbers and back. Pages are numbered in name order.

Names are text, taken literally. Where all of them are 64-bit integers in their ordinary spelling
they are held as integers, and ordered by value; otherwise they are ordered by their UTF-8 bytes.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.columns import TEXT, frozen, texts, to_arrow, to_numpy, whole
from crawlrank.graphs.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.spans import Spans, distinct

_INTEGER = r"^(0|-?[1-9][0-9]{0,19})$"


def narrowed(names: pa.Array) -> pa.Array:
    """Integer or `TEXT` names in the first of `int64`, `uint64` and `TEXT` that holds them all unchanged."""
    if names.type == TEXT:
        integers = Spans.of(names).integers()
        return names if integers is None else integers
    return names if names.type == pa.uint64() and (pc.max(names).as_py() or 0) >> 63 else names.cast(pa.int64())


def common_type(samples: Iterable[pa.Array]) -> pa.DataType:
    """The type that holds several sets of narrowed names, given a sample of each that includes its least name."""
    samples = [sample for sample in samples if len(sample)]
    types = {sample.type for sample in samples}
    if types <= {pa.int64()}:
        return pa.int64()
    return TEXT if TEXT in types or any(pc.min(sample).as_py() < 0 for sample in samples) else pa.uint64()


def encode(columns: Sequence[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """The distinct names of these columns, narrowed, and each column as `uint32` indices into them.

    Dictionary columns must share one dictionary that is so already.
    """
    if pa.types.is_dictionary(columns[0].type):
        return columns[0].dictionary, [to_numpy(column.indices) for column in columns]
    columns = [narrowed(column) for column in columns]
    kind = common_type(columns)
    columns = [column.cast(kind) for column in columns]
    if kind == TEXT:
        return distinct([Spans.of(column) for column in columns])
    count = sum(map(len, columns))
    if kind == pa.int64() and count:
        values = [to_numpy(column) for column in columns]
        least = min(int(column.min()) for column in values if len(column))
        span = max(int(column.max()) for column in values if len(column)) - least
        if span < 64 * count:
            return _encode_dense(values, least, span)
    encoded = pa.chunked_array(columns, kind).dictionary_encode()
    if not count:
        return columns[0], [frozen(np.empty(0, np.uint32)) for _ in columns]
    codes = to_numpy(pa.concat_arrays([chunk.indices for chunk in encoded.chunks])).view(np.uint32)
    return encoded.chunk(0).dictionary, np.split(codes, np.cumsum([len(column) for column in columns[:-1]]))


def number(dictionaries: Sequence[pa.Array], kind: pa.DataType) -> tuple[pa.Array, list[Array]]:
    """All these names in order, as type `kind`, and the place among them of each name of each dictionary."""
    names, codes = encode(dictionaries)
    names = names.cast(kind)
    order = pc.sort_indices(names)
    place = np.empty(len(names), np.uint32)
    place[to_numpy(order)] = np.arange(len(names), dtype=np.uint32)
    return names.take(order), [place.take(column) for column in codes]


class NameTable:
    """The names of all pages, as consecutive sorted parts, which may be mapped from files."""

    def __init__(self, parts: Sequence[pa.Array]) -> None:
        self.parts, self.type = parts, parts[0].type
        self.starts = np.cumsum([0, *map(len, parts)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def take(self, pages: Array) -> pa.Array:
        """The names of these pages. Arrow's own `take` would first copy all parts into one."""
        if len(self.parts) == 1:
            return self.parts[0].take(to_arrow(pages))
        owner = (np.searchsorted(self.starts, pages, side="right") - 1).astype(np.uint16)
        order = np.argsort(owner, kind="stable")
        grouped, ends = pages[order], np.searchsorted(owner[order], np.arange(len(self.starts)))
        taken = [
            part.take(to_arrow(grouped[low:high] - start))
            for part, start, (low, high) in zip(self.parts, self.starts, pairwise(ends), strict=False)
        ]
        return pa.concat_arrays(taken).take(pc.inverse_permutation(to_arrow(order)))

    def name(self, page: int) -> int | str:
        return self.take(np.array([page]))[0].as_py()

    def find(self, names: pa.Array) -> Array:
        """The page of each of these names, or -1. They may be of another type than the table's."""
        pages, asked = np.full(len(names), -1), np.arange(len(names))
        if names.type != self.type and self.type != TEXT:
            asked, names = _as_integers(names.cast(TEXT), self.type)
        names, filled = names.cast(self.type), [index for index, part in enumerate(self.parts) if len(part)]
        firsts = pa.concat_arrays([self.parts[index][:1] for index in filled])
        owners = to_numpy(whole(pc.search_sorted(firsts, names, side="right"))) if len(names) else asked
        for owner in np.flatnonzero(np.bincount(owners.astype(np.int64))[1:]):
            part, rows = self.parts[filled[owner]], np.flatnonzero(owners == owner + 1)
            wanted = names.take(to_arrow(rows))
            places = to_numpy(whole(pc.search_sorted(part, wanted, side="right"))).astype(np.int64) - 1
            found = to_numpy(pc.equal(part.take(to_arrow(places)), wanted))
            pages[asked[rows[found]]] = self.starts[filled[owner]] + places[found]
        return pages


def _as_integers(names: pa.Array, kind: pa.DataType) -> tuple[Array, pa.Array]:
    """The places and the values of those names that are ordinary integers of this type."""
    places, limits = np.flatnonzero(to_numpy(pc.match_substring_regex(names, _INTEGER))), np.iinfo(str(kind))
    values = names.take(to_arrow(places)).cast(pa.decimal128(21))
    least, greatest = texts([str(limits.min), str(limits.max)]).cast(values.type)
    fits = pc.and_(pc.greater_equal(values, least), pc.less_equal(values, greatest))
    return places[to_numpy(fits)], values.filter(fits).cast(kind)


def _encode_dense(columns: list[Array], least: int, span: int) -> tuple[pa.Array, list[Array]]:
    """Integers that lie close together need no hashing: a name's code is its rank in a bitmap."""
    bitmap = np.zeros(span // 64 + 1, np.uint64)
    for column in columns:
        _mark(column, least, bitmap)
    counts = np.bitwise_count(bitmap)
    before = np.cumsum(counts, dtype=np.uint32) - counts
    names = _marked(bitmap, least, int(counts.sum()))
    return to_arrow(names), [frozen(_rank(column, least, bitmap, before)) for column in columns]


@kernel
def _mark(values: Array, least: int, bitmap: Array) -> None:
    for value in values:
        bit = unsigned(value - least)
        bitmap[bit >> unsigned(6)] |= unsigned(1) << (bit & unsigned(63))


@kernel
def _marked(bitmap: Array, least: int, count: int) -> Array:
    values, found = np.empty(count, np.int64), 0
    for word, bits in enumerate(bitmap):
        while bits:
            values[found] = least + 64 * word + signed(trailing_zeros(bits))
            bits, found = bits & (bits - unsigned(1)), found + 1
    return values


@kernel
def _rank(values: Array, least: int, bitmap: Array, before: Array) -> Array:
    codes, one = np.empty(len(values), np.uint32), unsigned(1)
    for row in range(len(values)):
        bit = unsigned(values[row] - least)
        word = bit >> unsigned(6)
        lower, code = bitmap[word] & ((one << (bit & unsigned(63))) - one), unsigned(before[word])
        while lower:  # the compiler turns this loop into one population count
            lower &= lower - one
            code += one
        codes[row] = code
    return codes
