"""Counters of pages: Ertl's UltraLogLog, which matches HyperLogLog's error with 57% as many one-byte registers.

A page's hash picks one register, and a level that is k with chance 2**-k. A register holds the highest level among
the counted pages, and two flags that say whether the two levels below that were seen. So it knows of some levels
that they were seen, and of some that they were not. The count is estimated from the number of the first, divided
by the chances of the second.
"""

from functools import cache

import numpy as np

from crawlrank.graphs.arrays.intrinsics import trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned

RELATIVE_ERRORS = {16: 0.2, 32: 0.14, 64: 0.099}
"""Of one counter, by its number of registers: a little over 0.783 / sqrt(registers). Small counts do better."""

TOP_LEVEL = 45
# A register is 4 * (level + 2) + flags, or 0 if it is empty. The 2 keeps an empty one out of reach of the flags.
_LEVEL_OFFSET = 2
_SEEN_WEIGHT = 1 / 8  # seen levels' chances join the divisor at this weight, which gives the least variance
# `count_of` takes both sums in one integer: the number above the first of these bits, and the divisor below it.
_NUMBER_SHIFT = 56
_DIVISOR_UNIT = 1 << 49
_STEPS = 1024  # of the table of corrections, which is by ratio / (ratio + _MIDDLE_RATIO)
_MIDDLE_RATIO = 4


def _register_states() -> dict[int, tuple[list[float], float]]:
    """By value of a register: the chances of the levels that it has seen, and the total of those that it has not."""
    states: dict[int, tuple[list[float], float]] = {0: ([], 1.0)}
    for level in range(1, TOP_LEVEL + 1):
        for flags in range(4):
            below = {level - 1: flags & 2, level - 2: flags & 1}
            seen = [level, *(each for each, flag in below.items() if flag)]
            unseen = [each for each, flag in below.items() if not flag and each >= 1]
            if min(seen) >= 1:
                unseen_chance = 2.0**-level + sum(2.0**-each for each in unseen)  # the first term is all higher levels
                states[4 * (level + _LEVEL_OFFSET) + flags] = [2.0**-each for each in seen], unseen_chance
    return states


@cache
def estimator_tables(width: int) -> tuple[Array, Array]:
    """For `count_of`: each register value's terms of the two sums, and the factors from their ratio to a count.

    The factors undo the ratio's expected value at each load, which is the number of pages a register. They undo its
    bias too, to second order, since taking the mean of many runs does nothing for that.
    """
    states = _register_states()
    numbers = np.array([len(seen) for seen, _ in states.values()])
    divisors = np.array([unseen + _SEEN_WEIGHT * sum(seen) for seen, unseen in states.values()])
    terms = np.zeros(256, np.uint64)
    terms[list(states)] = numbers.astype(np.uint64) << _NUMBER_SHIFT | (divisors * _DIVISOR_UNIT).astype(np.uint64)

    loads = np.geomspace(1e-3, 1e4, 200)
    chances = np.column_stack(
        [np.exp(-loads * unseen) * (-np.expm1(-np.outer(loads, seen))).prod(axis=1) for seen, unseen in states.values()]
    )
    ratios = (chances @ numbers) / (chances @ divisors)
    relative_divisors = divisors / (chances @ divisors)[:, None]
    deviations = numbers / (chances @ numbers)[:, None] - relative_divisors
    ratio_bias = -ratios * (chances * deviations * relative_divisors).sum(axis=1) / width
    ratio_variance = ratios**2 * (chances * deviations**2).sum(axis=1) / width
    slope = np.gradient(loads, ratios, edge_order=2)
    curvature = np.gradient(slope, ratios, edge_order=2)
    expected_loads = loads + slope * ratio_bias + curvature * ratio_variance / 2
    factors = loads / ratios * loads / expected_loads
    by_step = np.interp((np.arange(_STEPS + 1) + 0.5) / _STEPS, ratios / (ratios + _MIDDLE_RATIO), factors)
    return terms, width * by_step.round(4)  # rounded, since the last bits of `exp` depend on the processor


@kernel
def count_of(counter: Array, terms: Array, factors: Array) -> float:
    """Estimate how many pages a counter has."""
    total = unsigned(0)
    for place in range(0, len(counter), 8):
        for byte in range(8):  # a loop of fixed length is unrolled
            total += terms[counter[unsigned(place + byte)]]
    number = signed(total >> unsigned(_NUMBER_SHIFT))
    divisor = signed(total & unsigned((1 << _NUMBER_SHIFT) - 1)) / _DIVISOR_UNIT
    return number / divisor * factors[unsigned(_STEPS * number / (number + _MIDDLE_RATIO * divisor))]


@kernel
def _mixed(word: int) -> int:
    """The last step of SplitMix64."""
    word = (word ^ (word >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return word ^ (word >> unsigned(31))


@kernel
def add_page(counter: Array, page: int, key: int) -> None:
    """Each `key` gives another hash function."""
    hashed = _mixed(_mixed(unsigned(key)) + unsigned(page + 1) * unsigned(0x9E3779B97F4A7C15))
    register = hashed & unsigned(len(counter) - 1)
    level = 1 + signed(trailing_zeros((hashed >> unsigned(6)) | unsigned(1 << (TOP_LEVEL - 1))))
    added = 4 * (level + _LEVEL_OFFSET)
    high = max(signed(counter[register]), added)
    low = min(signed(counter[register]), added)
    counter[register] = high | ((4 | low & 3) >> (high // 4 - low // 4)) & 3
