"""Parse names as integers, or dictionary-encode them, where they lie: in an Arrow column or in a file's text.

The hash table is crawlrank's own. Arrow's needs the names copied out first, and waits for each cache miss in turn,
where this one prefetches a batch of them. docs/benchmarks.md has what that gains.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, frozen, text_buffers, to_arrow
from crawlrank.graphs.arrays.intrinsics import prefetch, put_word, word_at
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned

_TWENTY_DIGITS = np.uint64(10**19)
_MULTIPLIER = unsigned(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing
_MINUS, _ZERO, _ONE = b"-01"
_BATCH = 64  # names whose cache misses overlap


class Spans(NamedTuple):
    """Name `i` is `data[starts[i] : ends[i]]`."""

    data: Array  # of at least eight bytes
    starts: Array
    ends: Array

    @classmethod
    def of(cls, column: pa.Array) -> "Spans":
        offsets, data = text_buffers(column)
        return cls(data if len(data) >= 8 else frozen(np.resize(data, 8)), offsets[:-1], offsets[1:])

    def integers(self) -> pa.Array | None:
        """As `int64` or else `uint64`, if one of those holds them all unchanged."""
        values = np.empty(len(self.starts), np.uint64)
        ordinary, negative, huge = _parse_integers(*self, values)
        if not ordinary or (negative and huge):
            return None
        return to_arrow(values if huge else values.view(np.int64))

    def texts(self) -> pa.Array:
        """A copy as `TEXT`. The spans must be in order."""
        borders = np.stack([self.starts, self.ends], axis=1, dtype=np.int64).ravel()
        return _column(borders, self.data).take(to_arrow(np.arange(0, len(borders), 2)))


def distinct(columns: Sequence[Spans]) -> tuple[pa.Array, list[Array]]:
    """The distinct names in order of appearance, and each column as `uint32` indices into them."""
    total = sum(len(column.starts) for column in columns)
    table = np.zeros(2 << (total * 3 // 4).bit_length(), np.uint32)
    # Sized for the worst case. Pages of memory that are never written cost nothing.
    offsets = np.empty(total + 1, np.int64)
    offsets[0] = 0
    text = np.empty(sum(map(_extent, columns)) + 8, np.uint8)
    codes = [np.empty(len(column.starts), np.uint32) for column in columns]
    seed = unsigned(secrets.randbits(64))  # so that no page's author can plan collisions
    count = 0
    for column, column_codes in zip(columns, codes, strict=True):
        count = _insert(*column, seed, table, offsets, text, count, column_codes)
    names = _column(offsets[: count + 1].copy(), text[: offsets[count]].copy())
    return names, [frozen(each) for each in codes]


def _extent(column: Spans) -> int:
    return int(column.ends[-1] - column.starts[0]) if len(column.starts) else 0


def _column(offsets: Array, data: Array) -> pa.Array:
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


@kernel
def word_of(data: Array, place: int, end: int) -> int:
    """One to eight bytes from `place`, the first one lowest, and zeros for those from `end` on."""
    at = min(place, len(data) - 8)  # no branch, or numba would count references to `data` at every call
    word = word_at(data, at) >> unsigned(8 * (place - at))
    return word & (~unsigned(0) >> unsigned(64 - 8 * min(end - place, 8)))


@kernel
def _mix(word: int) -> int:
    return (word * _MULTIPLIER) ^ ((word * _MULTIPLIER) >> unsigned(29))


@kernel
def _insert(
    data: Array,
    starts: Array,
    ends: Array,
    seed: int,
    table: Array,
    offsets: Array,
    text: Array,
    count: int,
    codes: Array,
) -> int:
    """Look up each name, add it if it is new, and fill in `codes`. Return the new `count` of distinct names.

    `table` uses linear probing. An entry is 0 if empty; otherwise its low bits are a name's code plus 1, and its
    high bits are a tag from the name's hash. The distinct names are kept in `offsets` and `text`, as Arrow keeps text.
    """
    mask = unsigned(len(table) - 1)
    hashes = np.empty(_BATCH, np.uint64)
    for first in range(0, len(starts), _BATCH):
        batch = min(_BATCH, len(starts) - first)
        # A look-up misses the cache three times: in the table, the offsets and the text. Prefetch each for the batch.
        for index in range(batch):
            start, end = signed(starts[first + index]), signed(ends[first + index])
            mixed = seed + unsigned(end - start)
            while start < end - 8:
                mixed = _mix(mixed ^ word_at(data, start))
                start += 8
            if start < end:
                mixed = _mix(mixed ^ word_of(data, start, end))
            mixed = (mixed * _MULTIPLIER) >> unsigned(32)
            hashes[index] = mixed
            prefetch(table, mixed & mask)
        for index in range(batch):
            prefetch(offsets, table[hashes[index] & mask] & mask)
        for index in range(batch):
            candidate = offsets[max(signed(table[hashes[index] & mask] & mask) - 1, 0)]
            prefetch(text, candidate)
            prefetch(text, candidate + 48)
        for index in range(batch):
            start, end = signed(starts[first + index]), signed(ends[first + index])
            slot = hashes[index] & mask
            tag = hashes[index] & ~mask
            while table[slot]:
                code = (table[slot] & mask) - unsigned(1)
                if table[slot] & ~mask == tag and offsets[code + unsigned(1)] - offsets[code] == end - start:
                    # The tags and the lengths agree, so compare the bytes, eight at a time.
                    place = start
                    shift = offsets[code] - start
                    while place < end - 8 and word_at(data, place) == word_at(text, place + shift):
                        place += 8
                    if place == end or word_of(data, place, end) == word_of(text, place + shift, end + shift):
                        break
                slot = (slot + unsigned(1)) & mask
            else:  # an empty slot: the name is new
                for place in range(start, end, 8):
                    put_word(text, offsets[count] + place - start, word_of(data, place, end))
                offsets[count + 1] = offsets[count] + end - start
                count += 1
                table[slot] = tag | unsigned(count)
            codes[first + index] = (table[slot] & mask) - unsigned(1)
    return count


@kernel
def _parse_integers(data: Array, starts: Array, ends: Array, values: Array) -> tuple[bool, bool, bool]:
    """Whether all are ordinary integers, whether any is negative, and whether any needs all 64 bits.

    Arrow's cast would read 007, 0x7 and -0 as numbers, and so merge distinct pages.
    """
    negative = False
    huge = False
    ten = unsigned(10)
    sign_bit = unsigned(1) << unsigned(63)
    for row in range(len(values)):
        start, end = signed(starts[row]), signed(ends[row])
        minus = end - start > 1 and data[unsigned(start)] == _MINUS
        start += minus
        if not 0 < end - start <= 20 or (data[unsigned(start)] == _ZERO and (minus or end - start > 1)):
            return False, False, False
        value, all_digits = eight_digits(word_of(data, start, end), min(end - start, 8))
        for place in range(start + 8, end):
            digit = unsigned(data[unsigned(place)]) - unsigned(_ZERO)
            value = value * ten + digit
            all_digits &= digit < ten
        # Twenty digits that fit start with a 1, and do not wrap round to something smaller.
        too_long = end - start == 20 and (data[start] != _ONE or value < _TWENTY_DIGITS)
        if not all_digits or too_long or (minus and value > sign_bit):
            return False, False, False
        negative |= minus
        huge |= not minus and value >= sign_bit
        values[row] = ~value + unsigned(1) if minus else value
    return True, negative, huge


@kernel
def eight_digits(word: int, count: int) -> tuple[int, bool]:
    """Parse a word's first `count` bytes at once (SWAR): digits join in twos, fours and eights. Also check them."""
    digits = (word ^ unsigned(0x3030303030303030)) << unsigned(64 - 8 * count)
    all_digits = (digits | (digits + unsigned(0x0606060606060606))) & unsigned(0xF0F0F0F0F0F0F0F0) == 0
    digits = (digits * unsigned(10) + (digits >> unsigned(8))) & unsigned(0x00FF00FF00FF00FF)
    digits = (digits * unsigned(100) + (digits >> unsigned(16))) & unsigned(0x0000FFFF0000FFFF)
    return (digits * unsigned(10000) + (digits >> unsigned(32))) & unsigned(0xFFFFFFFF), all_digits
