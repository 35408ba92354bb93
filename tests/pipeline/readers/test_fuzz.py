"""The parsing that is our own, against Python's csv module and against noise."""

import csv
import io
from collections import Counter
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank import InputError
from crawlrank.pipeline.readers.files import find_files
from crawlrank.pipeline.readers.formats import plan
from crawlrank.pipeline.readers.records import BLANKS, Dialect, parse
from crawlrank.pipeline.readers.tidy import _tidy, tidy
from crawlrank.pipeline.settings import InputSettings
from crawlrank.pipeline.store import DiskStore
from tests.oracles import links_of
from tests.pipeline.readers.archives import response

CELL = st.text(',;|\t" \r\n#%aé1', max_size=5)
NOISE = st.lists(
    st.sampled_from([*(bytes([byte]) for byte in b',;|\t" \r\n#%a1-.{}:\0\xff'), b"source", b"target", b"\n"]),
    max_size=40,
)
STARTS = [
    b"",
    b"source,target,weight\n",
    b"1 2\n",
    b"%%MatrixMarket matrix coordinate real general\n",
    b"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n",
    b"% bip weighted\n% 1 1 1\n",
    b"# Nodes: 2 Edges: 1\n",
    b'{"source": 1, "target": 2}\n',
    b'{"url": "http://a/", "links_url": "',
    b"Type,Source,Destination,Follow\nAHREF,",
    b"0\tcom.a\n1\tcom.b\n",
    response("http://a/", "<a href=x>")[:-20],
    b"WARC/1.0\r\nWARC-Type: ",
]


def written(rows, separator, ending, quoting):
    lines = [io.StringIO() for _ in rows]
    for line, row in zip(lines, rows, strict=True):
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(row)
    return "".join(line.getvalue().removesuffix("\r\n") + ending for line in lines).encode()


@settings(max_examples=1500)
@given(
    st.lists(st.lists(CELL, min_size=1, max_size=4), max_size=6),
    st.sampled_from(",;|\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(0, 60),
)
def test_what_the_csv_module_writes_is_read_back_wherever_it_is_cut(rows, separator, ending, quoting, cut):
    text, dialect = written(rows, separator, ending, quoting), Dialect(separator, True, 3)
    first = parse(text[:cut], dialect, [0, 2], final=False)
    second = parse(text[len(first.text) :], dialect, [0, 2], final=True)
    found = [
        pair
        for part in (first, second)
        for pair in zip(*(cells.to_pylist() for cells in part.cells.values()), strict=True)
    ]
    expected = [(row[0].strip(BLANKS), (row[2:] or [""])[0].strip(BLANKS)) for row in rows]
    assert [pair for pair in found if any(pair)] == [pair for pair in expected if any(pair)]
    assert first.line_count + second.line_count == len(text.splitlines())


@settings(max_examples=500)
@given(NOISE, st.sampled_from(", \t"), st.booleans(), st.booleans())
def test_the_kernel_stays_inside_its_arrays(monkeypatch, noise, separator, quotes, final):
    """As plain Python it checks every index."""
    compiled = tidy(b"".join(noise), separator, quotes, [0, 1, 3], final)
    with monkeypatch.context() as patch:
        patch.setattr("crawlrank.pipeline.readers.tidy._tidy", _tidy.py_func)
        assert tidy(b"".join(noise), separator, quotes, [0, 1, 3], final).csv.tobytes() == compiled.csv.tobytes()


@settings(max_examples=2500)
@given(st.sampled_from(STARTS), NOISE)
def test_noise_is_read_or_refused_but_never_crashes(tmp_path, start, noise):
    (tmp_path / "noise").write_bytes(start + b"".join(noise))
    with suppress(InputError):
        for planned in plan(InputSettings(), DiskStore(str(tmp_path)), True, *find_files([str(tmp_path / "noise")])):
            for batch in (batch for piece in planned.pieces for batch in piece.batches()):
                assert all(bad.place >= 1 and bad.problem for bad in batch.bad)
                assert len(batch.rows.sources) == len(batch.rows.targets)
                assert not {"", None} & {*batch.rows.sources.to_pylist(), *batch.rows.targets.to_pylist()}


@settings(max_examples=150)
@given(st.lists(st.tuples(*[CELL.map(lambda cell: f"x{cell}x")] * 2), min_size=1, max_size=5), st.sampled_from(",;|\t"))
def test_a_headed_table_of_odd_names_is_never_silently_misread(rank, rows, separator):
    try:
        run = rank(written([("source", "target"), *rows], separator, "\r\n", csv.QUOTE_MINIMAL))
    except InputError as error:
        assert "--quotes" in str(error)
    else:
        assert links_of(run) == Counter(rows)
