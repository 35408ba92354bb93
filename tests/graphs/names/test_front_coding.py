import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.names.front_coding import FrontCoded
from crawlrank.graphs.names.name_table import NameTable

NAMES = st.builds(str.__add__, st.sampled_from(["", "a" * 254, "a" * 300]), st.text("abé😀", max_size=4))


@given(st.sets(NAMES, min_size=1, max_size=60), st.lists(NAMES, max_size=10), st.integers(0, 60))
def test_a_front_coded_table_takes_and_finds_as_a_list_does(names, asked, cut):
    names = sorted(names, key=str.encode)
    table = NameTable([FrontCoded.of(texts(names[:cut])), FrontCoded.of(texts(names[cut:]))])
    assert table.take(np.arange(len(names))[::-1]).to_pylist() == names[::-1]
    assert [name for part in table.parts for name in part.to_pylist()] == names
    asked += names[::3]
    assert table.find(texts(asked)).tolist() == [names.index(name) if name in names else -1 for name in asked]


def test_only_every_sixteenth_name_repeats_what_all_share():
    coded = FrontCoded.of(texts([f"com.example.{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]))
    assert len(coded.suffixes) == 2 * len("com.example.") + 26
