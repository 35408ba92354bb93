"""The parser of lines of two integers, against a regular expression and Python's `int`."""

import re

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from crawlrank.graphs.arrays.columns import frozen
from crawlrank.pipeline.readers.text.integer_pairs import integer_pairs

NUMBER = rb"(0|[1-9][0-9]{0,17})"
integers = st.integers(0, 19).flatmap(lambda digits: st.integers(10**digits // 10, 10**digits))
strays = st.sampled_from([b"", b"0", b"-", b"/", b":", b" ", b"\t", b"\r", b"\n", b"\0", b"\xcf", b"\xff"])


@given(st.lists(st.tuples(integers, integers), max_size=4), strays, st.integers(0, 80))
@example([(10**18 - 1, 0), (99_999_999, 100_000_000)], b"", 0)
@example([(1, 2)], b"\n", 12)
def test_only_ordinary_pairs_are_parsed(pairs, stray, place):
    text = b"".join(b"%d\t%d\n" % pair for pair in [(123, 456), *pairs])
    text = text[:place] + stray + text[place:]
    text = text if text.endswith(b"\n") else text + b"\n"
    columns = integer_pairs(frozen(np.frombuffer(text, np.uint8)), "\t", text.count(b"\n"))
    if re.fullmatch(b"(%s\t%s\n)+" % (NUMBER, NUMBER), text):
        numbers = list(map(int, text.split()))
        assert [column.to_pylist() for column in columns] == [numbers[::2], numbers[1::2]]
    else:
        assert columns is None
