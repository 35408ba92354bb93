"""From names to page numbers. Pages are numbered in name order.

Names are text, taken literally. Where all of them are 64-bit integers in their ordinary spelling
they are held as integers, and ordered by value; otherwise they are ordered by their UTF-8 bytes.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.bitmaps import mark
from crawlrank.graphs.arrays.columns import TEXT, frozen, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.names.id_set import IdSet
from crawlrank.graphs.names.spans import Spans, distinct


def narrowed(names: pa.Array) -> pa.Array:
    """Integer or `TEXT` names in the first of `int64`, `uint64` and `TEXT` that holds them all unchanged."""
    if names.type == TEXT:
        integers = Spans.of(names).integers()
        return names if integers is None else integers
    if names.type == pa.uint64() and (pc.max(names).as_py() or 0) >= 2**63:
        return names
    return names.cast(pa.int64())


def common_type(samples: Iterable[pa.Array]) -> pa.DataType:
    """The type that holds several sets of narrowed names, given a sample of each that includes its least name."""
    samples = [sample for sample in samples if len(sample)]
    types = {sample.type for sample in samples}
    if types <= {pa.int64()}:
        return pa.int64()
    return TEXT if TEXT in types or any(pc.min(sample).as_py() < 0 for sample in samples) else pa.uint64()


def encode(columns: Sequence[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """The distinct names of these columns, narrowed, and each column as `uint32` indices into them.

    Dictionary columns must share one dictionary, which is distinct and narrowed already.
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


def _encode_dense(columns: list[Array], least: int, span: int) -> tuple[pa.Array, list[Array]]:
    bitmap = np.zeros(span // 64 + 1, np.uint64)
    for column in columns:
        mark(column, least, bitmap)
    found = IdSet.of(least, bitmap)
    return to_arrow(found.ids(0, len(bitmap))), [frozen(found.places(column)) for column in columns]
