"""Links with their flow, patterns, and the graphs for NetworkX and igraph."""

import shutil
import tracemalloc
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.questions.flow import flows, network
from crawlrank.graphs.questions.flow.links import LinkFlows
from tests.oracles import ROOT, dense_pagerank, links_of, random_links


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(flows, "SLICE_LINKS", 7)
    monkeypatch.setattr(network, "BATCH_PAGES", 5)


def rows_of(frame):
    return list(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize("seed", range(8))
def test_flows_match_a_dense_solve(seed, small_batches):
    frame = random_links(30, 150, seed, weighted=seed % 2)
    seeds = {3: 1.0, 11: 2.0} if seed & 2 else None
    undirected = bool(seed & 4)
    ranking = crawlrank.pagerank(frame, nodes=range(32), seeds=seeds, damping=0.7, tol=1e-13, undirected=undirected)
    links = rows_of(frame if seed % 2 else frame.assign(weight=1.0))
    if undirected:
        links += [(target, source, weight) for source, target, weight in links if source != target]
    scores = dense_pagerank(32, links, 0.7, seeds)
    out_weight = Counter()
    for source, _, weight in links:
        out_weight[source] += weight
    links.sort(key=lambda link: (link[1], link[0], link[2]))
    expected = [float(0.7 * scores[source] * weight / out_weight[source]) for source, _, weight in links]

    found = ranking.links()
    assert rows_of(found[["source", "target", "weight"]]) == links
    assert list(found["flow"]) == pytest.approx(expected, abs=1e-12)
    for n in 1, 4, 40, 10**30:
        best = found.sort_values("flow", ascending=False, kind="stable")
        assert rows_of(ranking.links(n=n)) == rows_of(best)[:n]
    chosen = found[found["source"].astype(str).str.startswith("1") & found["target"].isin([2, 5, 20])]
    assert rows_of(ranking.links(source="1*", target=[2, "5", "re:^20$"])) == rows_of(chosen)

    graph = ranking.to_networkx()
    assert list(graph) == list(range(32))
    ranks = nx.pagerank(graph, 0.7, seeds, tol=1e-14, max_iter=1000, backend="networkx")
    assert dict(graph.nodes(data="rank")) == pytest.approx(ranks, abs=1e-11)
    totals = found.groupby(["source", "target"])["flow"].sum().to_dict()
    assert nx.get_edge_attributes(graph, "flow") == pytest.approx(totals)
    other = ranking.to_igraph()
    assert other.vs["name"] == list(range(32))
    assert dict(zip(other.get_edgelist(), other.es["flow"], strict=True)) == pytest.approx(totals)
    assert other.vs["rank"] == pytest.approx([float(score) for score in scores], abs=1e-12)


def test_links_of_several_blocks_and_parts_of_names(here):
    frame = random_links(70_000, 200_000)
    ("http://s/" + frame.astype(str)).to_parquet("links.parquet")
    run = crawlrank.run("links.parquet", out="run")
    found = run.links()
    assert Counter(rows_of(found[["source", "target"]])) == Counter(rows_of(pd.read_parquet("links.parquet")))
    pages = run.ranks.set_index("node").loc[found["source"]]
    assert np.allclose(found["flow"], 0.85 * pages["rank"] / pages["out_degree"], rtol=1e-14, atol=0)
    assert rows_of(run.links(target="/99*")) == rows_of(found[found["target"].str.startswith("http://s/99")])


def test_an_evaporating_link_takes_its_share_and_has_no_row(rank):
    run = rank(
        "Type,Source,Destination,Follow\nHyperlink,http://s/a,http://s/b,true\nHyperlink,http://s/a,http://s/c,false\n",
        nofollow="evaporate",
    )
    half = 0.85 * run.ranks.set_index("node")["rank"]["http://s/a"] / 2
    links = run.links()
    assert list(links) == ["source", "target", "weight", "flow", "position", "sitewide"]
    assert rows_of(links.drop(columns="position")) == [("http://s/a", "http://s/b", 1.0, pytest.approx(half), False)]
    assert links["position"].isna().all()
    (section,) = run.sections().sections.to_dict("records")
    assert (section["flow_inside"], section["flow_evaporated"]) == pytest.approx((half, half))


@pytest.mark.parametrize(
    "stored", sorted(ROOT.glob("tests/stored/**/format-*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_stored_runs_answer(stored, here):
    run = crawlrank.open_run(shutil.copytree(stored, "run"))
    found = run.links()
    assert len(found) == run.summary["links"]
    assert set(rows_of(found[["source", "target"]])) == {link[:2] for link in links_of(run)}
    assert dict(run.to_networkx().nodes(data="rank")) == run.ranks.set_index("node")["rank"].to_dict()
    assert run.sections(patterns="*").flows["flow"].sum() == pytest.approx(found["flow"].sum())


def test_any_networkx_nodes_come_back():
    given = nx.DiGraph([((0, 1), "1"), ("1", 1), (1, frozenset([2]))])
    given.add_node(2.5)
    graph = crawlrank.Graph.from_networkx(given)
    assert set(rows_of(graph.links()[["source", "target"]])) == set(given.edges)
    assert list(graph.links(source=[(0, 1)])["target"]) == ["1"]
    assert list(graph.links(source=1)["target"]) == [frozenset([2])]
    assert list(graph.links(target="frozen*")["source"]) == [1]
    assert list(graph.to_networkx()) == graph.to_igraph().vs["name"] == list(given)
    assert set(graph.to_networkx().edges) == set(given.edges)
    part = graph.to_igraph(source=1)
    assert (part.vs["name"], part.get_edgelist()) == ([1, frozenset([2])], [(0, 1)])


def test_no_links_is_an_empty_table():
    graph = crawlrank.Graph.from_networkx(nx.empty_graph(["/a", "/b"]))
    assert list(graph.links()) == list(graph.links(n=3)) == ["source", "target", "weight", "flow"]
    assert len(graph.links()) == len(graph.sections().flows) == graph.to_igraph().ecount() == 0
    assert list(graph.to_networkx()) == ["/a", "/b"]


NAMES = [
    "https://a.example",
    "https://a.example/blog",
    "https://a.example/blog/",
    "https://a.example/blog/x.PDF",
    "https://a.example/blogs?page=2",
    "https://b.example/",
    "https://b.example/old/blog/x",
    "https://b.example/a b\n(é)[+\\",
    "/blog/relative",
]


@pytest.mark.parametrize(
    ("pattern", "places"),
    [
        ("/", [0, 5]),
        ("/blog", [1]),
        ("/blog/*", [2, 3, 8]),
        ("/blog*", [1, 2, 3, 4, 8]),
        ("*/blog/*", [2, 3, 6, 8]),
        ("*?*", [4]),
        ("/*?page=2", [4]),
        ("https://a.example/blog", [1]),
        ("https://b.*", [5, 6, 7]),
        ("/a b\n(é)[+\\", [7]),
        ("/a*\\", [7]),
        (r"re:(?i)\.pdf$", [3]),
        (["/blog", "re:old"], [1, 6]),
    ],
)
def test_patterns(pattern, places):
    graph = crawlrank.Graph.from_networkx(nx.DiGraph((name, name) for name in NAMES))
    assert set(graph.links(source=pattern)["source"]) == {NAMES[place] for place in places}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "/blo"}, "no page matches '/blo'. Pages have names such as 'https://a.example/"),
        ({"target": ["/", "/blog?"]}, "no page matches '/blog\\?'"),
        ({"source": ""}, "no page matches"),
        ({"source": "\udcff*"}, "no page matches"),
        ({"source": 7}, "no page matches 7"),
        ({"source": "re:("}, "not a regular expression"),
        ({"source": []}, "empty list"),
        ({"n": 0}, "n cannot be 0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        crawlrank.Graph.from_networkx(nx.DiGraph((name, name) for name in NAMES)).links(**arguments)


def test_memory_does_not_grow_with_a_blocks_links(here, monkeypatch):
    monkeypatch.setattr(flows, "SLICE_LINKS", 1000)
    answer = LinkFlows(crawlrank.pagerank(random_links(1000, 500_000))._solution)
    crawlrank.export(answer, "warm-up.parquet")
    tracemalloc.start()
    try:
        crawlrank.export(answer, "links.parquet")
        answer.arrow("links", 10)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 500_000  # a byte a link
    assert len(pd.read_parquet("links.parquet")) == 500_000
