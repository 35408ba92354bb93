"""Stable sorts built on NumPy's vectorised sort of plain integers, which is several times faster than `argsort`."""

from typing import Any

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, unsigned


def stable_order(values: Array, allocate: Allocate = np.empty) -> Array:
    """The indices that sort fewer than 2**32 `uint32` values, equal ones in their given order."""
    keys = allocate(len(values), np.uint64)
    _pack(values, None, keys)
    keys.sort()
    keys &= np.uint64(0xFFFFFFFF)
    return keys.view(np.int64)


def by_source(sources: Array, ends: Array, weights: Weights, allocate: Allocate) -> tuple[Array, Array, Weights]:
    """Sort links by their `uint32` sources. If their other `ends` were in order, they still are for each source."""
    if _is_sorted(sources):
        return sources, ends, weights
    new_sources = allocate(len(sources), np.uint32)
    new_ends = allocate(len(sources), ends.dtype)
    if weights is not None:
        order = stable_order(sources, allocate)
        new_weights = allocate(len(sources), np.float64)
        for old, new in (sources, new_sources), (ends, new_ends), (weights, new_weights):
            np.take(old, order, out=new, mode="clip")
        return new_sources, new_ends, new_weights
    keys = allocate(len(sources), np.uint64)  # a whole link fits in a key, so nothing is gathered afterwards
    _pack(sources, ends, keys)
    keys.sort()
    new_sources[:] = keys.view(np.uint32)[1::2]  # the high halves
    new_ends[:] = keys  # the cast keeps the low bits
    return new_sources, new_ends, None


def best_first(scores: Array) -> Array:
    """The pages by falling score, ties by page number, which is name order."""
    # Floats that are not negative sort as their bits do: order by the low half, then by the high half.
    # Every temporary but the sort's keys is of 32 bits, so this takes 16 bytes a page at the peak.
    halves = np.ascontiguousarray(scores).view(np.uint32)
    by_low = stable_order(~halves[0::2]).astype(np.uint32)
    order = stable_order(~halves[1::2][by_low])
    order[:] = by_low[order]
    return order


@kernel
def _is_sorted(values: Array) -> bool:
    falls = 0
    for index in range(len(values) - 1):
        falls += values[index] > values[index + 1]
    return not falls


@kernel
def _pack(values: Array, lower: Any, keys: Array) -> None:
    """Fill `keys`: the high half is the value, and the low half is `lower`, or the index if that is None."""
    for index in range(len(values)):
        keys[index] = (unsigned(values[index]) << unsigned(32)) | unsigned(index if lower is None else lower[index])
