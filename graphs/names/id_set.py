"""Integer names that lie close together need no hashing and no sort: a name's place is its rank in a bitmap."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crawlrank.graphs.arrays.bitmaps import bit_count, list_marked
from crawlrank.graphs.arrays.columns import frozen
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned


@dataclass(frozen=True)
class IdSet:
    least: int
    bitmap: Array  # `uint64` words, with a bit for each integer from `least` on
    before: Array  # the number of ids before each word, and then the number of all

    @classmethod
    def of(cls, least: int, bitmap: Array) -> Self:
        before = np.zeros(len(bitmap) + 1, np.uint32)
        np.cumsum(np.bitwise_count(bitmap), dtype=np.uint32, out=before[1:])
        return cls(least, frozen(bitmap), frozen(before))

    def __len__(self) -> int:
        return int(self.before[-1])

    def ids(self, first_word: int, end_word: int) -> Array:
        """Those in a range of the bitmap's words, in ascending order."""
        ids = np.empty(self.before[end_word] - self.before[first_word], np.int64)
        list_marked(self.bitmap[first_word:end_word], self.least + 64 * first_word, ids)
        return ids

    def places(self, ids: Array) -> Array:
        """The place of each among all, as `uint32`. They must be in the set."""
        return _rank(ids, self.least, self.bitmap, self.before)


@kernel
def _rank(values: Array, least: int, bitmap: Array, before: Array) -> Array:
    """For each value, the number of marked bits below it."""
    codes = np.empty(len(values), np.uint32)
    one = unsigned(1)
    for row in range(len(values)):
        bit = unsigned(values[row] - least)
        word = bit >> unsigned(6)
        codes[row] = before[word] + bit_count(bitmap[word] & ((one << (bit & unsigned(63))) - one))
    return codes
