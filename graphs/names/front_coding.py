"""Sorted names, each stored without the start that it shares with the name before.

Sorted URLs and reversed hosts share most of their bytes. Every 16th name is whole, so any name can be put together
from the few before it, and the table is read where it lies in a mapped file.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, to_numpy, whole
from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned

BUCKET = 16
MOST_SHARED = 255
_ROWS_AHEAD = 8


@dataclass(frozen=True)
class FrontCoded:
    """Name i is the first `shared[i]` bytes of the name before it, and then `suffixes[offsets[i]:offsets[i + 1]]`."""

    shared: Array
    offsets: Array
    suffixes: Array

    @classmethod
    def of(cls, names: pa.Array) -> Self:
        offsets, data = text_buffers(names)
        shared = np.empty(len(names), np.uint8)
        size = int(offsets[-1] - offsets[0])
        suffix_offsets = np.zeros(len(names) + 1, np.uint32 if size < 2**32 else np.uint64)
        suffixes = np.empty(size, np.uint8)
        _encode(offsets, data, shared, suffix_offsets, suffixes)
        return cls(shared, suffix_offsets, suffixes[: suffix_offsets[-1]])

    def __len__(self) -> int:
        return len(self.shared)

    def text_bytes(self) -> int:
        """Of all the names, written out."""
        return int(self.shared.sum()) + len(self.suffixes)

    def take(self, rows: Array) -> pa.Array:
        rows = rows.astype(np.int64)
        if len(rows) and rows.min() < 0:
            raise IndexError(f"there is no row {rows.min()}")
        lengths = self.offsets[1:].take(rows) - self.offsets[:-1].take(rows) + self.shared.take(rows)
        ends = np.zeros(len(rows) + 1, np.int64)
        np.cumsum(lengths, out=ends[1:])
        text = np.empty(ends[-1], np.uint8)
        _decode(self.shared, self.offsets, self.suffixes, rows, ends, text)
        return pa.Array.from_buffers(TEXT, len(rows), [None, pa.py_buffer(ends), pa.py_buffer(text)])

    def rows_around(self, names: pa.Array) -> Array:
        """The rows of the buckets that would hold these names, none of which may sort before the first row."""
        heads = self.take(np.arange(0, len(self), BUCKET))
        buckets = np.unique(to_numpy(whole(pc.search_sorted(heads, names, side="right"))).astype(np.int64)) - 1
        rows = (buckets[:, None] * BUCKET + np.arange(BUCKET)).ravel()
        return rows[rows < len(self)]


@kernel
def _encode(offsets: Array, data: Array, shared: Array, suffix_offsets: Array, suffixes: Array) -> None:
    filled = unsigned(0)
    for row in range(len(shared)):
        start, end = offsets[row], offsets[row + 1]
        common = 0
        if row % BUCKET:
            before = offsets[row - 1]
            most = min(end - start, start - before, MOST_SHARED)
            while common < most and data[unsigned(before + common)] == data[unsigned(start + common)]:
                common += 1
        shared[row] = common
        for place in range(start + common, end):
            suffixes[filled] = data[unsigned(place)]
            filled += unsigned(1)
        suffix_offsets[row + 1] = filled


@kernel
def _decode(shared: Array, offsets: Array, suffixes: Array, rows: Array, ends: Array, text: Array) -> None:
    """Each name is filled from its end: first its own suffix, and then what each earlier name adds to its start."""
    for index, row in enumerate(rows):
        coming = rows[min(index + _ROWS_AHEAD, len(rows) - 1)]
        prefetch(suffixes, signed(offsets[coming]))
        prefetch(suffixes, signed(offsets[coming - coming % BUCKET]))
        prefetch(offsets, rows[min(index + 2 * _ROWS_AHEAD, len(rows) - 1)])
        prefetch(shared, coming)
        start = ends[index]
        missing = ends[index + 1] - start
        while missing:
            known = signed(shared[unsigned(row)])
            if known < missing:
                source = signed(offsets[unsigned(row)])
                for place in range(missing - known):
                    text[unsigned(start + known + place)] = suffixes[unsigned(source + place)]
                missing = known
            row -= 1
