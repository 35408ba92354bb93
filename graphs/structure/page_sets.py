"""Sets of pages as bitmaps, which are small enough to cache and to exchange. A block's pages fill whole words."""

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned


def as_bitmap(mask: Array) -> Array:
    """The bits that fill up the last word are 0."""
    packed = np.packbits(mask, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view(np.uint64)


def as_mask(bitmap: Array, pages: int) -> Array:
    return np.unpackbits(bitmap.view(np.uint8), count=pages, bitorder="little").view(np.bool_)


def pages_in(mask: Array) -> Array:
    """As `np.flatnonzero`, in half the memory."""
    return np.arange(len(mask), dtype=np.uint32)[mask]


@kernel
def has_page(bitmap: Array, page: int) -> bool:
    return bool((bitmap[unsigned(page) >> unsigned(6)] >> (unsigned(page) & unsigned(63))) & unsigned(1))


@kernel
def prefetch_page(bitmap: Array, page: int) -> None:
    prefetch(bitmap, page >> 6)


@kernel
def add_page(bitmap: Array, page: int) -> None:
    bitmap[unsigned(page) >> unsigned(6)] |= unsigned(1) << (unsigned(page) & unsigned(63))
