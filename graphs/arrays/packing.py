"""Pack `uint32` values into few bytes, by the gaps between neighbours. Values that mostly ascend shrink most.

The least value is subtracted from all, which leaves values of some number of bits, b. Each is replaced by its
gap from the one before, modulo 2**b, so that a fall costs no more than the value itself would have. Gaps are stored in
groups of 16, all with as many bits as the group's largest needs. Decoding therefore takes no branch for a value.

The bytes are: the number of values, the least value and b, as 64-bit little-endian integers; a byte for each group,
with its width; the groups' bits, lowest first; and eight bytes of padding, so that a whole word can always be loaded.
"""

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.intrinsics import leading_zeros, put_word, word_at
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned

GROUP = 16  # a multiple of 8, so that each group ends at a whole byte
_HEADER = 24
_PADDING = 8


def pack(values: Array, allocate: Allocate = np.empty) -> Array:
    """The values as `uint8`."""
    least, greatest = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    bits = (greatest - least).bit_length()
    groups = -(-len(values) // GROUP)
    packed = allocate(_HEADER + groups + groups * GROUP * bits // 8 + _PADDING, np.uint8)
    packed[:_HEADER].view("<u8")[:] = len(values), least, bits
    return packed[: _pack(values, least, bits, packed)]


def packed_length(packed: Array) -> int:
    """The number of values."""
    return int.from_bytes(packed[:8].tobytes(), "little")


def unpack(packed: Array, allocate: Allocate = np.empty) -> Array:
    values = allocate(packed_length(packed), np.uint32)
    _unpack(packed, values)
    return values


@kernel
def _pack(values: Array, least: int, bits: int, packed: Array) -> int:
    """Fill `packed` from its header on. Return the number of bytes used."""
    mask = (unsigned(1) << unsigned(bits)) - unsigned(1)
    groups = (len(values) + GROUP - 1) // GROUP
    place = _HEADER + groups
    previous = unsigned(least)
    gaps = np.empty(GROUP, np.uint64)
    for group in range(groups):
        all_bits = unsigned(0)
        for index in range(GROUP):
            # The last group is filled up with repeats of the last value.
            value = unsigned(values[unsigned(min(group * GROUP + index, len(values) - 1))])
            gaps[index] = (value - previous) & mask
            all_bits |= gaps[index]
            previous = value
        width = unsigned(64) - leading_zeros(all_bits)
        packed[_HEADER + group] = width
        word = filled = unsigned(0)  # the bits that do not make a whole byte yet, and their number
        for index in range(GROUP):
            word |= gaps[index] << filled
            put_word(packed, place, word)
            filled += width
            place += signed(filled >> unsigned(3))
            word >>= filled & ~unsigned(7)
            filled &= unsigned(7)
    put_word(packed, place, unsigned(0))
    return place + _PADDING


@kernel
def _unpack(packed: Array, values: Array) -> None:
    least = word_at(packed, 8)
    mask = (unsigned(1) << word_at(packed, 16)) - unsigned(1)
    groups = (len(values) + GROUP - 1) // GROUP
    bit = unsigned(8 * (_HEADER + groups))
    total = unsigned(0)
    for group in range(groups):
        width = unsigned(packed[_HEADER + group])
        gap_mask = (unsigned(1) << width) - unsigned(1)
        first = group * GROUP
        for index in range(min(GROUP, len(values) - first)):
            total += (word_at(packed, signed(bit >> unsigned(3))) >> (bit & unsigned(7))) & gap_mask
            values[unsigned(first + index)] = least + (total & mask)
            bit += width
