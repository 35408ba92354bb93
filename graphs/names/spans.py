"""Names as stretches of bytes, in an Arrow column or still in a file's text: read as integers, or numbered by hashing.

Arrow's dictionary encoding waits for each of its cache misses in turn, and needs the names copied out first.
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
_ODD = unsigned(0x9E3779B97F4A7C15)
_AHEAD = 64  # names whose cache misses overlap


class Spans(NamedTuple):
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
        return to_arrow(values if huge else values.view(np.int64)) if ordinary and not (negative and huge) else None

    def texts(self) -> pa.Array:
        """A copy as `TEXT`. The stretches must ascend."""
        borders = np.stack([self.starts, self.ends], axis=1, dtype=np.int64).ravel()
        return _column(borders, self.data).take(to_arrow(np.arange(0, len(borders), 2)))


def distinct(columns: Sequence[Spans]) -> tuple[pa.Array, list[Array]]:
    """The distinct names in order of appearance, and each column as `uint32` indices into them."""
    total = sum(len(column.starts) for column in columns)
    table = np.zeros(2 << (total * 3 // 4).bit_length(), np.uint32)
    # Room that is not used is never touched.
    offsets, text = np.empty(total + 1, np.int64), np.empty(sum(map(_extent, columns)) + 8, np.uint8)
    codes = [np.empty(len(column.starts), np.uint32) for column in columns]
    offsets[0], count, seed = 0, 0, unsigned(secrets.randbits(64))  # so that no page's author can plan collisions
    for column, own in zip(columns, codes, strict=True):
        count = _enter(*column, seed, table, offsets, text, count, own)
    return _column(offsets[: count + 1].copy(), text[: offsets[count]].copy()), [frozen(own) for own in codes]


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
def _stirred(word: int) -> int:
    return (word * _ODD) ^ ((word * _ODD) >> unsigned(29))


@kernel
def _enter(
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
    """Open addressing. An entry is a name's code plus 1, under as many bits of its hash as are left over."""
    mask, hashes = unsigned(len(table) - 1), np.empty(_AHEAD, np.uint64)
    for first in range(0, len(starts), _AHEAD):
        some = min(_AHEAD, len(starts) - first)
        for index in range(some):
            start, end = signed(starts[first + index]), signed(ends[first + index])
            mixed = seed + unsigned(end - start)
            while start < end - 8:
                mixed, start = _stirred(mixed ^ word_at(data, start)), start + 8
            if start < end:
                mixed = _stirred(mixed ^ word_of(data, start, end))
            hashes[index] = mixed = (mixed * _ODD) >> unsigned(32)
            prefetch(table, mixed & mask)
        for index in range(some):
            prefetch(offsets, table[hashes[index] & mask] & mask)
        for index in range(some):
            held = offsets[max(signed(table[hashes[index] & mask] & mask) - 1, 0)]
            prefetch(text, held)
            prefetch(text, held + 48)
        for index in range(some):
            start, end = signed(starts[first + index]), signed(ends[first + index])
            slot, tag = hashes[index] & mask, hashes[index] & ~mask
            while table[slot]:
                code = (table[slot] & mask) - unsigned(1)
                if table[slot] & ~mask == tag and offsets[code + unsigned(1)] - offsets[code] == end - start:
                    place, shift = start, offsets[code] - start
                    while place < end - 8 and word_at(data, place) == word_at(text, place + shift):
                        place += 8
                    if place == end or word_of(data, place, end) == word_of(text, place + shift, end + shift):
                        break
                slot = (slot + unsigned(1)) & mask
            else:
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
    negative, huge, ten, sign_bit = False, False, unsigned(10), unsigned(1) << unsigned(63)
    for row in range(len(values)):
        start, end = signed(starts[row]), signed(ends[row])
        minus = end - start > 1 and data[unsigned(start)] == 45
        start += minus
        if not 0 < end - start <= 20 or (data[unsigned(start)] == 48 and (minus or end - start > 1)):
            return False, False, False
        value, sound = _eight_digits(word_of(data, start, end), min(end - start, 8))
        for place in range(start + 8, end):
            digit = unsigned(data[unsigned(place)]) - unsigned(48)
            value, sound = value * ten + digit, sound & (digit < ten)
        # Twenty digits that fit start with a 1, and do not wrap round to something smaller.
        too_long = end - start == 20 and (data[start] != 49 or value < _TWENTY_DIGITS)
        if not sound or too_long or (minus and value > sign_bit):
            return False, False, False
        negative |= minus
        huge |= not minus and value >= sign_bit
        values[row] = ~value + unsigned(1) if minus else value
    return True, negative, huge


@kernel
def _eight_digits(word: int, count: int) -> tuple[int, bool]:
    """The value of a word's first bytes, and whether all are digits. Neighbours join in pairs, fours and eights."""
    digits = (word ^ unsigned(0x3030303030303030)) << unsigned(64 - 8 * count)
    sound = (digits | (digits + unsigned(0x0606060606060606))) & unsigned(0xF0F0F0F0F0F0F0F0) == 0
    digits = (digits * unsigned(10) + (digits >> unsigned(8))) & unsigned(0x00FF00FF00FF00FF)
    digits = (digits * unsigned(100) + (digits >> unsigned(16))) & unsigned(0x0000FFFF0000FFFF)
    return (digits * unsigned(10000) + (digits >> unsigned(32))) & unsigned(0xFFFFFFFF), sound
