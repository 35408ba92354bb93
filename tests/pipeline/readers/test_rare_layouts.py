"""What graph libraries, database shells and compressors write with their rarer options."""

from collections import Counter
from pathlib import Path

import igraph
import networkx as nx
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.readers.sources.streams import zstd
from tests.oracles import links_of


@pytest.mark.parametrize("delimiter", [",", ";", "|", "\t", ", "])
@pytest.mark.parametrize("names", [(1, 2, 3), ("http://s/a", "http://s/b", "http://s/c"), ("New York", "b", "c")])
def test_networkx_edgelist_with_a_delimiter(here, delimiter, names):
    a, b, c = names
    graph = nx.DiGraph([(a, b, {"colour": "red", "weight": 9}), (a, c, {})])
    nx.write_edgelist(graph, "links.csv", delimiter=delimiter)
    assert links_of(crawlrank.run("links.csv", out="out")) == Counter([(a, b, 9), (a, c, 1)])


@pytest.mark.parametrize("pages", [3, 4, 300])
def test_igraph_adjacency_matrix(here, pages):
    igraph.Graph.Ring(pages, directed=True).write_adjacency("graph.adj")
    with pytest.raises(InputError, match="adjacency matrix"):
        crawlrank.run("graph.adj", out="out")


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_networkx_multiline_adjacency_list(here, delimiter):
    graph = nx.DiGraph({"lonely": [], "a": ["b", "c"], "b": ["a"]})
    nx.write_multiline_adjlist(graph, "graph.txt", delimiter=delimiter)
    with pytest.raises(InputError, match="multiline adjacency list"):
        crawlrank.run("graph.txt", out="out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# 1\n2 3.5\n3 1\n# 2\n1 2\n", "LGL"),
        ('INSERT INTO "table" VALUES(1,2);\nINSERT INTO "table" VALUES(2,1);\n', "SQL statements"),
        ("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n", "SQL statements"),
        ("'source','target'\n'a','b'\n", "single quotes"),
        ("'a','it''s',2.5\n'b','a',NULL\n", "single quotes"),
        ("source|a\ntarget|b\n\nsource|b\ntarget|c\n", "one field on each line"),
        ("source|a\ntarget|b\n", "one field on each line"),
        ("page = a\nlink = b\n\npage = b\nlink = c\n", "one field on each line"),
        ("-[ RECORD 1 ]\nsource | a\ntarget | b\n", "one field on each line"),
        (
            "┌────────┬────────┐\n│ source │ target │\n├────────┼────────┤\n│ 1      │ 2      │\n└────────┴────────┘\n",
            "box",
        ),
    ],
)
def test_layouts_that_are_refused_by_name(rank, content, message):
    with pytest.raises(InputError, match=message):
        rank(content)


@pytest.mark.parametrize(
    ("name", "content", "links"),
    [
        ("links.txt", "# 1\n1 2\n1 3\n# 2\n2 1\n", [(1, 2), (1, 3), (2, 1)]),
        ("links.txt", "# menu\n1 2\n# footer\n2 1\n", [(1, 2), (2, 1)]),
        ("links.txt", "'source','target'\n1,2\n", [(1, 2)]),
        ("links.txt", "source,target\n'Tis,Rock 'n' roll\n", [("'Tis", "Rock 'n' roll")]),
        ("links.txt", "source|target\nto|b\n", [("to", "b")]),
        ("links.txt", "source,target,data\na,b,{}\n", [("a", "b")]),
        ("links.adj", "0 1 2\n1 0 2\n2 0 1\n", [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]),
    ],
)
def test_links_that_resemble_those_layouts_are_read(rank, name, content, links):
    assert links_of(rank(content, name)) == Counter(links)


@pytest.mark.parametrize(
    "content", ["  from to\n1    5  6\n2    6  7\n", "    source  target\n3        5       6\n10       6       7\n"]
)
def test_a_printed_frame(rank, content):
    assert links_of(rank(content)) == Counter([(5, 6), (6, 7)])


def with_long_window(content):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(content) + compressor.flush()


def test_zstd_with_a_long_window(rank):
    assert links_of(rank(with_long_window(b"source,target\na,b\n"))) == Counter([("a", "b")])


def test_zstd_with_a_long_window_in_a_later_frame(here):
    Path("links.zst").write_bytes(zstd.compress(b"1,2\n" * 50_000) + with_long_window(b"2,3\n"))
    with pytest.raises(InputError, match="zstd --long"):
        crawlrank.run("links.zst", out="out", bad_rows="skip")
