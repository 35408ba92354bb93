"""Sets of integers that lie close together, as a bit for each from `least` on."""

from crawlrank.graphs.arrays.intrinsics import trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned


@kernel
def mark(values: Array, least: int, bitmap: Array) -> None:
    for value in values:
        bit = unsigned(value - least)
        bitmap[bit >> unsigned(6)] |= unsigned(1) << (bit & unsigned(63))


@kernel
def list_marked(bitmap: Array, least: int, values: Array) -> None:
    """Fill `values` with those that are marked, in ascending order."""
    found = 0
    for word, bits in enumerate(bitmap):
        while bits:
            values[found] = least + 64 * word + signed(trailing_zeros(bits))
            bits &= bits - unsigned(1)  # clear the lowest bit
            found += 1


@kernel
def bit_count(word: int) -> int:
    count = 0
    while word:  # the compiler turns this loop into one population count
        word &= word - unsigned(1)
        count += 1
    return count
