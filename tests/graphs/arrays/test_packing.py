import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlrank.graphs.arrays.packing import pack, packed_length, unpack

VALUES = st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 40) | st.just(2**32 - 1), max_size=70)


@given(VALUES, st.booleans())
def test_any_values_come_back(values, in_order):
    values = np.array(sorted(values) if in_order else values, np.uint32)
    packed = pack(values)
    assert packed_length(packed) == len(values)
    assert unpack(packed).tolist() == values.tolist()


@pytest.mark.parametrize("gap", [0, 1, 7, 8, 1000])
def test_even_gaps_take_their_own_bits_and_a_byte_for_each_group(gap):
    values = (2**31 + gap * np.arange(1600)).astype(np.uint32)
    assert len(pack(values)) == 32 + 100 + 1600 * gap.bit_length() // 8


def test_values_in_no_order_take_no_more_than_their_range_needs():
    values = np.random.default_rng(0).integers(10**9, 10**9 + 2**15, 1600).astype(np.uint32)
    assert len(pack(values)) <= 32 + 100 + 1600 * 15 // 8


def test_the_bytes_are_as_the_format_says():
    # Less 5, the values are 0, 3 and 1, of two bits. Their gaps modulo 4 are 0, 3 and 2.
    header = b"".join(number.to_bytes(8, "little") for number in (3, 5, 2))
    assert pack(np.array([5, 8, 6], np.uint32)).tobytes() == header + bytes([2, 0b10_11_00, 0, 0, 0]) + bytes(8)
