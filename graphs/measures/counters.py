"""HyperLogLog counters of pages, and the kernels that grow them along links.

A counter is a row of one-byte registers. A page's hash picks one register, and a value that is k with chance 2**-k.
Each register holds the greatest value among the counted pages, so the union of two counters is their maximum.
"""

import math
from functools import cache

import numpy as np

from crawlrank.graphs.arrays.intrinsics import put_word, trailing_zeros, word_at
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.measures.senders import is_sender, slot_of
from crawlrank.graphs.measures.vector_rows import LOOK_AHEAD, greatest_bytes

RELATIVE_ERRORS = {16: 1.106 / 16**0.5, 32: 1.070 / 32**0.5, 64: 1.054 / 64**0.5}
"""Of one counter, by its number of registers (Flajolet, Fusy, Gandouet and Meunier). Small counts do better."""

GREATEST_VALUE = 47
_EMPTY_SHIFT = 56  # `count_of` counts the empty registers above this bit of its one sum


@cache
def estimator_table(width: int) -> Array:
    """By number of empty registers: the numerator of the estimate, and what they add to its denominator.

    This is Ertl's estimator, which needs no separate rule for small counts. Taking a mean of runs does nothing for
    its bias, which rises from 0.5 / width for an empty counter to 1.1 / width for a full one. So that is divided
    out, along a curve that was fitted to simulated counters. At most 0.4% is left.
    """
    table = np.zeros((width, 2))
    for empty in range(width):
        share = empty / width
        filled = 1 - share
        bias = (0.5 + 0.6 * filled * filled * filled) / width
        sigma = power = share
        for step in range(20):  # by then the terms are 0
            power *= power
            sigma += power * 2**step
        table[empty] = (1 - bias) * width * width / (2 * math.log(2)), width * sigma
    return table


@kernel
def count_of(counter: Array, estimator: Array) -> float:
    """Estimate how many pages a counter has, which must be at least one. The sum is of integers, so it vectorises."""
    total = unsigned(0)
    for place in range(len(counter)):
        value = unsigned(counter[place])
        total += unsigned(1 << GREATEST_VALUE) >> value if value else unsigned(1 << _EMPTY_SHIFT)
    empty = total >> unsigned(_EMPTY_SHIFT)
    powers = signed(total & unsigned((1 << _EMPTY_SHIFT) - 1)) / (1 << GREATEST_VALUE)
    return estimator[empty, 0] / (estimator[empty, 1] + powers)


@kernel
def _mixed(word: int) -> int:
    """The last step of SplitMix64."""
    word = (word ^ (word >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return word ^ (word >> unsigned(31))


@kernel
def _add_page(counter: Array, page: int, key: int) -> None:
    """Each `key` gives another hash function."""
    hashed = _mixed(_mixed(unsigned(key)) + unsigned(page + 1) * unsigned(0x9E3779B97F4A7C15))
    register = hashed & unsigned(len(counter) - 1)
    value = 1 + signed(trailing_zeros((hashed >> unsigned(6)) | unsigned(1 << (GREATEST_VALUE - 1))))
    counter[register] = max(signed(counter[register]), value)


@kernel
def _copy_row(source: Array, source_row: int, target: Array, target_row: int, width: int) -> None:
    for byte in range(0, width, 8):
        put_word(target, signed(target_row) * width + byte, word_at(source, signed(source_row) * width + byte))


@kernel
def start_counters(first: int, senders: Array, key: int, estimator: Array, counts: Array, staged: Array) -> None:
    """Give each page of a block a counter of itself alone. Those of the senders go to `staged`."""
    width = len(estimator)
    counter = np.empty(width, np.uint8)
    sender = 0
    for row in range(len(counts)):
        counter[:] = 0
        _add_page(counter, first + row, key)
        counts[row] = count_of(counter, estimator)
        if is_sender(senders, first + row):
            _copy_row(counter, 0, staged, sender, width)
            sender += 1


@kernel
def plan_unions(
    offsets: Array, sources: Array, first: int, senders: Array, changed: Array
) -> tuple[Array, Array, Array]:
    """Find the rows of a block that have a source in the bitmap `changed`, and the counters that each must unite.

    Returns the rows, the slots of the counters, and where each row's slots start. A sender needs its own counter and
    those that changed. Any other page keeps no counter, and so needs those of all its sources.
    """
    row_count = len(offsets) - 1
    rows = np.empty(row_count, np.uint32)
    starts = np.zeros(row_count + 1, np.int64)
    listed = np.empty(len(sources) + row_count + LOOK_AHEAD, np.uint32)
    found = 0
    end = unsigned(0)
    for row in range(row_count):
        start = end
        for link in range(offsets[row], offsets[row + 1]):
            page = unsigned(sources[link])
            listed[end] = page  # it stays only if it changed, which spares a branch
            end += (changed[page >> unsigned(6)] >> (page & unsigned(63))) & unsigned(1)
        if end == start:
            continue
        if is_sender(senders, first + row):
            listed[end] = first + row
            end += unsigned(1)
        elif end - start < offsets[row + 1] - offsets[row]:
            end = start
            for link in range(offsets[row], offsets[row + 1]):
                listed[end] = sources[link]
                end += unsigned(1)
        rows[found] = row
        found += 1
        starts[found] = end
    for place in range(end):
        listed[place] = slot_of(senders, listed[place])
    listed[signed(end) : signed(end) + LOOK_AHEAD] = 0
    return rows[:found], listed, starts


@kernel
def unite(
    rows: Array,
    listed: Array,
    starts: Array,
    first: int,
    senders: Array,
    counters: Array,
    key: int,
    estimator: Array,
    distance: int,
    counts: Array,
    harmonic: Array,
    staged: Array,
    grown: Array,
) -> int:
    """Carry out `plan_unions`, and add to `harmonic` the pages that are new at this distance.

    The senders' counters that grew go to `staged`, and their rows into the bitmap `grown`. Returns how many did.
    """
    width = len(estimator)
    counter = np.empty(width, np.uint8)
    staged_count = 0
    for index, row in enumerate(rows):
        greatest_bytes(counters, listed, starts[index], starts[index + 1], counter)
        if is_sender(senders, first + row):
            own = signed(listed[starts[index + 1] - 1]) * width
            difference = unsigned(0)
            for byte in range(0, width, 8):
                difference |= word_at(counter, byte) ^ word_at(counters, own + byte)
            if not difference:
                continue
            _copy_row(counter, 0, staged, staged_count, width)
            grown[row >> 6] |= unsigned(1) << unsigned(row & 63)
            staged_count += 1
        else:
            _add_page(counter, first + row, key)
        count = np.float32(count_of(counter, estimator))
        harmonic[row] += (np.float64(count) - counts[row]) / distance
        counts[row] = count
    return staged_count


@kernel
def store_counters(
    grown: Array, staged: Array, first: int, senders: Array, width: int, counters: Array, shift: int, groups: Array
) -> int:
    """Copy a block's staged counters to their slots, and mark their `groups` of pages. Return how many there were."""
    count = 0
    for word, bits in enumerate(grown):
        while bits:
            page = first + 64 * word + signed(trailing_zeros(bits))
            bits &= bits - unsigned(1)  # clear the lowest bit
            _copy_row(staged, count, counters, slot_of(senders, page), width)
            groups[page >> (shift + 6)] |= unsigned(1) << unsigned((page >> shift) & 63)
            count += 1
    return count


@kernel
def mark_groups(pages: Array, shift: int, groups: Array) -> None:
    for page in pages:
        group = unsigned(page) >> unsigned(shift)
        groups[group >> unsigned(6)] |= unsigned(1) << (group & unsigned(63))


@kernel
def overlap(bitmap: Array, other: Array) -> bool:
    common = unsigned(0)
    for word in range(len(bitmap)):
        common |= bitmap[word] & other[word]
    return common != 0
