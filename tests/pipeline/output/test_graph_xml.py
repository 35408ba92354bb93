"""GraphML and GEXF, as NetworkX and igraph read them back."""

import datetime
import math

import igraph
import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.flow import flows, network
from tests.oracles import random_links

READERS = {"a.graphml": nx.read_graphml, "a.gexf": nx.read_gexf}


def read_back(file):
    graph = READERS[file](file)
    assert type(graph) is nx.DiGraph  # with repeated edges it would be a MultiDiGraph
    return nx.relabel_nodes(graph, dict(graph.nodes(data="label")))


@pytest.mark.parametrize("file", READERS)
def test_pages_and_merged_links_come_back(file, here, monkeypatch):
    monkeypatch.setattr(flows, "SLICE_LINKS", 3)
    monkeypatch.setattr(network, "BATCH_PAGES", 4)
    frame = random_links(10, 200, weighted=True)
    frame[["source", "target"]] = "http://s/" + frame[["source", "target"]].astype(str)
    frame.to_parquet("links.parquet")
    run = crawlrank.run("links.parquet", out="run")
    crawlrank.export(run, file)
    graph = read_back(file)
    for row in run.ranks.to_dict("records"):
        expected = {name: value for name, value in row.items() if not pd.isna(value)}
        expected["label"] = expected.pop("node")
        assert graph.nodes[row["node"]] == expected
    weights = frame.groupby(["source", "target"])["weight"].sum()
    assert nx.get_edge_attributes(graph, "weight") == pytest.approx(weights.to_dict())
    out_weights = frame.groupby("source")["weight"].sum()
    for source, target, flow in graph.edges(data="flow"):
        assert flow == pytest.approx(0.85 * graph.nodes[source]["rank"] * weights[source, target] / out_weights[source])
    assert crawlrank.run(file, out="again").ranks["rank"].tolist() == pytest.approx(run.ranks["rank"].tolist())
    if file == "a.graphml":
        other = igraph.Graph.Read_GraphML(file)
        assert other.pagerank(weights="weight") == pytest.approx(other.vs["rank"], abs=1e-8)
        assert other.vs["label"] == run.ranks["node"].tolist()


@pytest.mark.parametrize("file", READERS)
def test_any_name_is_safe_and_stays_its_own(file, here):
    kept = ['<a href="x">&amp;\'', "]]>", "a\tb", "a\nb", "a\r\nb", "a b", "é😀", "back\\slash", "\x7f\x85"]
    spelled = {
        "a\x00": r"a\x00",
        "a\x01": r"a\x01",
        r"a\x01": r"a\x5cx01",
        r"a\x5cx01": r"a\x5cx5cx01",
        "\\\x1b": r"\\x1b",
        "\uffff": r"\uffff",
        r"\uffff": r"\x5cuffff",
    }
    crawlrank.export(crawlrank.Graph.from_networkx(nx.cycle_graph([*kept, *spelled], nx.DiGraph)), file)
    assert set(read_back(file).edges) == set(nx.cycle_graph([*kept, *spelled.values()], nx.DiGraph).edges)
    if file == "a.graphml":
        assert set(igraph.Graph.Read_GraphML(file).vs["label"]) == {*kept, *spelled.values()}


@pytest.mark.parametrize("file", READERS)
def test_columns_of_any_type_are_written_and_nulls_are_left_out(file, here, monkeypatch):
    columns = {
        "node": ["a", "b"],
        "status": pa.array([404, None], pa.int16()),
        "indexable": [False, None],
        'a "<title>"': ["<b>\x0b", None],
        "ratio": [math.inf, math.nan],
        "seen": [datetime.date(2026, 1, 2), None],
        "tags": [["x"], None],
        "empty": [None, None],
        "label": pa.array(["mine", None]).dictionary_encode(),
    }
    monkeypatch.setattr(Solution, "page_table", lambda *_: pa.table(columns))
    ranking = crawlrank.pagerank({"source": ["b"], "target": ["a"]})
    crawlrank.export(ranking, file)
    known = {"status": 404, "indexable": False, 'a "<title>"': r"<b>\x0b", "ratio": math.inf, "seen": "2026-01-02"}
    assert dict(read_back(file).nodes(data=True)) == {
        "a": known | {"label": "a", "tags": "['x']", "label_": "mine"},
        "b": {"label": "b"},
    }
    assert "status" not in ranking.to_networkx().nodes["b"]


def test_a_table_is_no_graph(here):
    ranking = crawlrank.pagerank({"source": ["b"], "target": ["a"]})
    for table in ranking.links(), ranking.explain("a"):
        with pytest.raises(InputError, match="export of a Ranking or a Run"):
            crawlrank.export(table, "a.gexf")
    assert not list(here.iterdir())
