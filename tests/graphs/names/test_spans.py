"""Names read from bytes, against Python's own int, dict and sort."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.names.spans import Spans, distinct

# Names that share long beginnings, and differ by trailing zero bytes or at the border of a word.
NAME = st.builds(
    str.__add__, st.sampled_from(["", "a" * 7, "a" * 8, "https://example.com/"]), st.text("\0aé\x7f", max_size=10)
)


@settings(max_examples=500)
@given(st.lists(st.lists(NAME, max_size=150), min_size=1, max_size=3))
def test_distinct_names_come_in_order_of_appearance(columns):
    names, codes = distinct([Spans.of(texts(["left out", *column])[1:]) for column in columns])
    names = names.to_pylist()
    assert names == list(dict.fromkeys(name for column in columns for name in column))
    assert [[names[code] for code in own] for own in codes] == columns


def test_a_full_table_keeps_names_apart():
    """With so many names, entries have few bits left for the hash, and comparing the text decides."""
    numbers = np.random.default_rng(0).permutation(1_300_000) % 1_200_000
    names, (codes,) = distinct([Spans.of(texts([f"page-{number}" for number in numbers.tolist()]))])
    assert len(names) == 1_200_000
    assert (np.array([int(name[5:]) for name in names.to_pylist()])[codes] == numbers).all()


@settings(max_examples=1000)
@given(st.text("0123456789", max_size=21), st.sampled_from(["", *"/:-. \0é"]), st.integers(0, 21), st.booleans())
def test_only_an_ordinary_integer_is_read_as_one(digits, stray, place, is_last):
    name = digits[:place] + stray + digits[place:]
    ordinary = name.removeprefix("-").isdigit() and str(int(name)) == name and -(2**63) <= int(name) < 2**64
    found = Spans.of(texts([name] if is_last else [name, "12345678"])).integers()
    assert (None if found is None else found[0].as_py()) == (int(name) if ordinary else None)
