"""Counters against the sets that they count."""

import numba
import numpy as np
import pytest

from crawlrank.graphs.measures import vector_rows
from crawlrank.graphs.measures.counters import RELATIVE_ERRORS, add_page, count_of, estimator_tables
from crawlrank.graphs.measures.vector_rows import LOOK_AHEAD, WIDTHS, unite_counters


@numba.njit
def counters_of(pages, width, keys):
    """A row for each key."""
    counters = np.zeros((keys, width), np.uint8)
    for key in range(keys):
        for page in pages:
            add_page(counters[key], page, key)
    return counters


@pytest.mark.parametrize("is_portable", [False, True])
def test_the_union_of_counters_is_the_counter_of_the_union(monkeypatch, is_portable):
    if is_portable:
        monkeypatch.setattr(vector_rows, "_has_byte_shuffle", lambda _: False)
    unite = numba.njit(lambda rows, listed, union: unite_counters(rows, 0, listed, 0, 3, union))
    listed = np.array([1, 2, 3] + [0] * LOOK_AHEAD, np.uint32)
    random = np.random.default_rng(0)
    for width in WIDTHS * 100:
        sets = [random.integers(5000, size=size) for size in random.choice([0, 1, 10, 100, 1000], 4)]
        rows = np.concatenate([counters_of(pages, width, 1)[0] for pages in sets])
        union = np.empty(width, np.uint8)
        has_grown = unite(rows, listed, union)
        assert (union == counters_of(np.concatenate(sets), width, 1)[0]).all()
        assert has_grown == (union != rows[:width]).any()


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("pages", [2, 30, 300, 10_000])
def test_counts_have_no_bias_and_at_most_the_stated_error(width, pages):
    keys = 4000
    counts = [count_of(counter, *estimator_tables(width)) for counter in counters_of(np.arange(pages), width, keys)]
    errors = np.array(counts) / pages - 1
    assert abs(errors.mean()) < 3 * RELATIVE_ERRORS[width] / keys**0.5
    assert errors.std() < RELATIVE_ERRORS[width] * (1 + 3 / (2 * keys) ** 0.5)
