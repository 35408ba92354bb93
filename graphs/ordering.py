"""Stable sorts built on NumPy's vectorised sort of plain integers, which is several times faster than `argsort`."""

import numpy as np

from crawlrank.graphs.kernel import Allocate, Array, kernel, unsigned


def stable_order(values: Array, allocate: Allocate = np.empty) -> Array:
    """The indices that sort fewer than 2**32 `uint32` values, equal ones in their given order."""
    keys = allocate(len(values), np.uint64)
    if not _pack(values, keys):
        keys.sort()
    keys &= np.uint64(0xFFFFFFFF)
    return keys.view(np.int64)


def best_first(scores: Array) -> Array:
    """The pages by falling score, ties by page number, which is name order."""
    # Floats that are not negative sort as their bits do: order by the low half, then by the high half.
    bits = ~scores.view(np.uint64)
    by_low = stable_order(bits.astype(np.uint32))
    bits >>= np.uint64(32)
    return by_low[stable_order(bits.astype(np.uint32)[by_low])]


@kernel
def _pack(values: Array, keys: Array) -> bool:
    """Put each value above its index, and say whether the values were in order already."""
    ordered, previous = True, np.uint32(0)
    for index in range(len(values)):
        keys[index] = (unsigned(values[index]) << unsigned(32)) | unsigned(index)
        ordered &= previous <= values[index]
        previous = values[index]
    return ordered
