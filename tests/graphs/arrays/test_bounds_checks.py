"""Proof that `make bounds` really checks bounds. Each array is the start of a longer one, so no access is unsafe."""

import numpy as np
import pytest

from crawlrank.graphs.arrays.intrinsics import matches, put_word, word_at
from crawlrank.graphs.arrays.kernel import kernel
from crawlrank.graphs.rank.step import spread

pytestmark = pytest.mark.bounds_checked


def test_a_kernel_of_the_solver_refuses_a_short_array():
    with pytest.raises(IndexError):
        spread(np.ones(4), 1.0, np.ones(4), np.zeros(4)[:3])


@kernel
def read_word(data, place):
    return word_at(data, place)


@kernel
def write_word(data, place):
    put_word(data, place, np.uint64(0))


@kernel
def read_vector(data, place):
    return matches(data, place, 0, 0)


@pytest.mark.parametrize(("access", "width"), [(read_word, 8), (write_word, 8), (read_vector, 64)])
def test_intrinsics_refuse_one_byte_too_many(access, width):
    data = np.zeros(300, np.uint8)[100:200]
    access(data, 100 - width)
    for place in -1, 101 - width:
        with pytest.raises(IndexError):
            access(data, place)
