"""The parsing that is our own, against Python's csv module and against noise."""

import csv
import io
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank import InputError
from crawlrank.pipeline.readers.planning import plan_input
from crawlrank.pipeline.readers.sources.files import find_files
from crawlrank.pipeline.readers.text.records import BLANKS, Dialect, parse
from crawlrank.pipeline.readers.text.tidy import _tidy, tidy
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import DiskStore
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
        patch.setattr("crawlrank.pipeline.readers.text.tidy._tidy", _tidy.py_func)
        assert tidy(b"".join(noise), separator, quotes, [0, 1, 3], final).csv.tobytes() == compiled.csv.tobytes()


@settings(max_examples=2500)
@given(st.sampled_from(STARTS), NOISE)
def test_noise_is_read_or_refused_but_never_crashes(tmp_path, start, noise):
    (tmp_path / "noise").write_bytes(start + b"".join(noise))
    with suppress(InputError):
        for planned in plan_input(
            InputSettings(), DiskStore(str(tmp_path)), True, *find_files([str(tmp_path / "noise")])
        ):
            for batch in (batch for piece in planned.pieces for batch in piece.batches()):
                assert all(bad.place >= 1 and bad.problem for bad in batch.bad)
                assert len(batch.rows.sources) == len(batch.rows.targets)
                assert not {"", None} & {*batch.rows.sources.to_pylist(), *batch.rows.targets.to_pylist()}


def everything_in(path):
    (planned,) = plan_input(InputSettings(header=True), DiskStore(str(path.parent)), True, *find_files([str(path)]))
    return [
        ([list(map(str, column.tolist())) for column in batch.rows if column is not None], list(batch.bad), batch.span)
        for piece in planned.pieces
        for batch in piece.batches()
    ]


@settings(max_examples=1000)
@given(
    st.sampled_from(["source,target", "target,source,weight", "source,note,target", "note,source,target"]),
    st.sampled_from([["1", "25", "123456789012"], ["a", "b c", "é" * 40, "7", "007", "1.5"]]),
    st.lists(st.sampled_from(["", " 1", "a\xa0", "#1", "%", '"1"', "source", "target", "-1", "1,1", "\r"]), max_size=1),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n"]),
    st.randoms(use_true_random=False),
)
def test_the_fast_path_reads_what_the_general_one_does(
    tmp_path, monkeypatch, header, names, odd, separator, end, random
):
    rows = [random.choices(names, k=header.count(",") + 1) for _ in range(random.randint(1, 12))]
    for cell in odd:
        random.choice(rows)[random.randrange(2)] = cell
    rows += [header.split(",")] * (random.random() < 0.1)
    (path := tmp_path / "links").write_text(end.join([header, *map(",".join, rows), ""]).replace(",", separator))
    with suppress(InputError), monkeypatch.context() as patch:
        short = everything_in(path)
        patch.setattr("crawlrank.pipeline.readers.text.pieces.plain_batch", lambda *_: None)
        assert everything_in(path) == short


@pytest.mark.parametrize("rows", ["1,2\n2,3\n", "a,b c\r\nb c,é\r\n"])
def test_plain_text_takes_the_fast_path(tmp_path, monkeypatch, rows):
    (path := tmp_path / "links").write_text("source,target\n" + rows)
    monkeypatch.delattr("crawlrank.pipeline.readers.text.pieces.parse")
    assert everything_in(path) == [
        ([list(column) for column in zip(*csv.reader(rows.splitlines()), strict=True)], [], 2)
    ]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_link_that_looks_like_a_numeric_header_is_kept(rank, quote):
    assert links_of(rank(f"0,1\n{quote}0{quote},1\n1,2\n".encode(), header=True)) == Counter([(0, 1), (1, 2)])


@settings(max_examples=150)
@given(st.lists(st.tuples(*[CELL.map(lambda cell: f"x{cell}x")] * 2), min_size=1, max_size=5), st.sampled_from(",;|\t"))
def test_a_headed_table_of_odd_names_is_never_silently_misread(rank, rows, separator):
    try:
        run = rank(written([("source", "target"), *rows], separator, "\r\n", csv.QUOTE_MINIMAL))
    except InputError as error:
        assert "--quotes" in str(error)
    else:
        assert links_of(run) == Counter(rows)
