"""Files that graph libraries write, against the graphs that they were written from."""

import gzip
from collections import Counter
from pathlib import Path

import igraph
import networkx as nx
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import links_of, scores_of

NAMES = ["home", "é & <b>", "http://s/?a=1&copy=2", "two words", "alone"]
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="directed">{}</graph></graphml>'
GEXF = '<gexf xmlns="http://gexf.net/1.2" version="1.2"><graph defaultedgetype="directed">{}</graph></gexf>'
NODES = '<nodes><node id="0" label="{}"/><node id="1" label="{}"/></nodes>'


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek, nx.write_gexf])
def test_what_networkx_writes(here, write, kind):
    graph = kind([(0, 1, {"weight": 3}), (1, 2), (2, 0, {"weight": 0.5}), (2, 3), (2, 3), (3, 3)])
    graph.add_node(4)
    graph = nx.relabel_nodes(graph, dict(enumerate(NAMES)))
    write(graph, "graph.gz")  # the name says nothing of the format
    run = crawlrank.run("graph.gz", out="out")
    assert scores_of(run) == pytest.approx(nx.pagerank(graph, tol=1e-14, max_iter=999), abs=1e-9)
    unweighted = crawlrank.run("graph.gz", out="out", weight="none")
    assert scores_of(unweighted) == pytest.approx(nx.pagerank(graph, weight=None, tol=1e-14, max_iter=999), abs=1e-9)


@pytest.mark.parametrize("format", ["graphml", "gml", "pajek"])
def test_what_igraph_writes(here, format):
    graph = igraph.Graph(4, [(0, 1), (1, 2), (2, 0), (0, 2)], True, edge_attrs={"weight": [1, 2, 3, 4]})
    graph.vs["name"] = list("dcba")
    graph.write("graph", format)
    expected = dict(zip("dcba", graph.pagerank(weights="weight"), strict=True))
    assert scores_of(crawlrank.run("graph", out="out")) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_adjlist])
def test_networkx_text_formats(here, write):
    graph = nx.DiGraph([("a", "b,c", {"weight": 2, "note": "x y"}), ("a", "d"), ("d", "a", {"oldweight": 7})])
    name = f"graph.{write.__name__.removeprefix('write_')}"
    write(graph, name)
    expected = nx.pagerank(graph, weight="weight" if write is nx.write_edgelist else None, tol=1e-14, max_iter=999)
    assert scores_of(crawlrank.run(name, out="out")) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ("*Vertices 3\n*Arcs\n1 2\n\n2 3\n*Edges\n", [(1, 2), (2, 3)]),
        ('% note\n*Network n\n*vertices 3\n1 "a"\n*Arcs :1 "r"\n1 2\n*Edges\n2 3\n', ["a2", "23", "32"]),
        (
            "*Vertices 2\n*Arcslist\n1 2\n*Matrix\n0 0\n2 0\n*Partition p\n*Vertices 2\n1\n1\n",
            [(1, 2, 1.0), (2, 1, 2.0)],
        ),
        (
            'Creator "x"\ngraph\n[ node [ id 5 ] node [ id 9 ] edge [ source 5 target 9 value 2 ] ]',
            [(5, 9, 2.0), (9, 5, 2.0)],
        ),
        (GEXF.format(NODES.format("a", "b") + '<edges><edge source="0" target="1"/></edges>'), ["ab"]),
        (GEXF.format(NODES.format("a", "a") + '<edges><edge source="0" target="1"/></edges>'), [(0, 1)]),
        (
            GEXF.format(NODES.format("a", "b") + '<edges><edge source="0" target="1" type="mutual"/></edges>'),
            ["ab", "ba"],
        ),
        (
            ('<?xml version="1.0" encoding="ISO-8859-1"?>' + GRAPHML.format('<edge source="é" target="b"/>')).encode(
                "latin-1"
            ),
            ["éb"],
        ),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_forms_that_the_libraries_alone_would_misread(rank, content, links):
    assert links_of(rank(content)) == Counter(map(tuple, links))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GRAPHML.format('<edge source="a" target="b" directed="false"/>'), {}, "mixes directed and undirected"),
        (GRAPHML.format('<node id="a"><graph edgedefault="directed"/></node>'), {}, "several graphs"),
        (GRAPHML.format('<edge source="a" target="b"/>'), {"weight": "cost"}, "no attribute 'cost'"),
        (GRAPHML[:90], {}, "cannot be read as GraphML"),
        (GEXF[:80], {}, "line 1: it is not well-formed"),
        (GEXF.format('<edges><edge source="0" target="1" type="undirected"/></edges>'), {}, "column Type"),
        (GEXF.format('<edges><edge source="0" target="1" weight="-1"/></edges>'), {}, "edge 1: .* is negative"),
        ("graph [ node [ id 1 ] ]\ngraph [ node [ id 2 ] ]", {}, "several graphs"),
        ("*Vertices 2\n*Arcs\n1 7\n", {}, "Invalid vertex ID"),
        ("*Vertices 2000000000\n", {}, "at most 20,000,000"),
        (gzip.compress(b"*Vertices 2\n*Arcs\n" + b"1 2\n" * 9_000_000), {}, "expands more than 100 times"),
        ("1 2\n2 {}\n3 {}\n", {"format": "adjlist", "names": "text"}, "line 2: .*multiline"),
        ("1 2:0.5 3:0.5\n2 3:1.0\n", {"format": "adjlist"}, "holds integers"),
        ("1 2\n2 3 NA\n", {"format": "adjlist"}, "line 2: 'NA' stands for a missing value"),
        ("1 2 {}\n1 2 3\n", {}, "line 2: .* is not two names and a dict"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_refusals(rank, content, options, message):
    with pytest.raises(InputError, match=message):
        rank(content, **options)


def test_an_adjacency_list_keeps_its_pages_without_links(here):
    Path("graph.adjlist.gz").write_bytes(gzip.compress(b"# note\r\n1 2 3\r\n\r\n9\r\n"))
    run = crawlrank.run("graph.adjlist.gz", out="out")
    assert set(run.ranks["node"]) == {1, 2, 3, 9}
    assert run.summary["rows"]["used"] == 2
