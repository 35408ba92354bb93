"""Convert between NumPy and Arrow arrays without copying.

`pa.array` and `to_numpy` would do, but they import pandas, which adds a third to a small run's time.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.kernel import Array

TEXT = pa.large_string()


def to_arrow(values: Array, valid: Array | None = None) -> pa.Array:
    """Null where `valid` is false."""
    buffers = [None if valid is None else _buffer(valid), _buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _buffer(values: Array) -> pa.Buffer:
    return pa.py_buffer(
        np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    )


def to_numpy(column: pa.Array) -> Array:
    """A read-only view of a numeric column that has no nulls, or a copy of a boolean one."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).view(bool)
    dtype = np.dtype(str(column.type) if pa.types.is_integer(column.type) else f"f{column.type.byte_width}")
    return frozen(np.frombuffer(column.buffers()[1] or b"", dtype, len(column), column.offset * dtype.itemsize))


def frozen(values: Array) -> Array:
    """The array, made read-only. numba would compile each kernel a second time for writable arrays."""
    values.flags.writeable = False
    return values


def texts(values: Sequence[str]) -> pa.Array:
    """A `TEXT` column of these strings."""
    encoded = [value.encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)])
    return pa.Array.from_buffers(TEXT, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))])


def text_buffers(column: pa.Array) -> tuple[Array, Array]:
    """The offsets and the bytes of a `TEXT` column."""
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int64, len(column) + 1, column.offset * 8)
    return frozen(ends), frozen(np.frombuffer(data or b"", np.uint8))


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as one contiguous array."""
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)
