"""The Python API: what goes in, and how results look."""

import dask.dataframe as dd
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import crawlrank
from crawlrank import Graph, InputError
from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.arrays.ordering import best_first
from crawlrank.graphs.names.encoding import narrowed
from tests.oracles import random_links

WORDS = pd.DataFrame({"source": ["p", "q", "q"], "target": ["q", "p", "r"], "other": None})
NUMBERS = pd.DataFrame({"source": [9, 10, 10], "target": [10, 9, 11]})
EXACT = [37 / 94, 57 / 188, 57 / 188]
TABLES = {
    "pandas": lambda frame: frame,
    "object": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda frame: frame.astype("category"),
    "unused categories": lambda frame: pd.concat([frame, frame.map(lambda name: name and name * 2)]).astype("category")[
        :3
    ],
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "polars categorical": lambda frame: pl.from_pandas(frame).with_columns(pl.col(pl.String).cast(pl.Categorical)),
    "arrow": lambda frame: pa.concat_tables([pa.table(frame)[:1], pa.table(frame)[1:]]),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=2),
    "dict": lambda frame: frame.to_dict("list"),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("frame", "order"), [(WORDS, ["q", "p", "r"]), (NUMBERS, [10, 9, 11])])
def test_every_kind_of_table(kind, frame, order):
    scores = crawlrank.pagerank(TABLES[kind](frame)).scores
    assert list(scores.index) == order
    assert list(scores) == pytest.approx(EXACT, abs=1e-9)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["10", "9"], ["9", "10"]),
        ([2**64 - 1, 5], [5, 2**64 - 1]),
        ([2**63 - 1, -(2**63)], [-(2**63), 2**63 - 1]),
        ([2**70, "a"], [str(2**70), "a"]),
        ([2.0, 1.0], [1, 2]),
        (["é", "z"], ["z", "é"]),
    ],
)
def test_names_keep_their_values_and_ties_go_by_name(names, expected):
    graph = Graph.from_edges({"source": names, "target": names[::-1]})
    assert list(graph.pagerank().scores.index) == expected
    assert graph.pagerank(seeds=expected[1:]).scores.index[0] == expected[1]


@given(st.lists(st.integers(-(2**64), 2**66).map(str) | st.text("0123456789-+ x.", max_size=3), min_size=1, max_size=3))
def test_names_become_integers_only_when_nothing_is_lost(names):
    values = [
        int(name) for name in names if name.lstrip("-").isdigit() and name.count("-") < 2 and str(int(name)) == name
    ]
    fits = len(values) == len(names) and any(low <= min(values) and max(values) < low + 2**64 for low in (0, -(2**63)))
    assert narrowed(texts(names)).to_pylist() == (values if fits else names)
    assert narrowed(texts(names)).cast(TEXT).to_pylist() == names


@given(st.lists(st.sampled_from([0.0, 0.5, np.nextafter(0.5, 1), 5e-324]) | st.floats(0, 1).map(abs), min_size=1))
def test_best_first_is_a_stable_sort(scores):
    assert list(best_first(np.array(scores))) == sorted(range(len(scores)), key=lambda page: -scores[page])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("label", [int, str, lambda node: (node, "x")])
def test_from_networkx(kind, label):
    graph = kind([(0, 1, {"weight": 3}), (1, 2), (2, 0), (0, 2), (0, 2, {"weight": 0.5}), (2, 2), (2, 3)])
    graph.add_node(4)
    graph = nx.relabel_nodes(graph, label)
    expected = nx.pagerank(graph, personalization={label(0): 1, label(4): 2}, tol=1e-14, max_iter=999)
    ours = Graph.from_networkx(graph).pagerank(seeds={label(0): 1, label(4): 2})
    assert ours.scores.to_dict() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("directed", [True, False])
def test_from_igraph(directed):
    graph = igraph.Graph(5, [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3)], directed, edge_attrs={"weight": [1, 2, 3, 4, 5]})
    graph.vs["name"] = list("edcba")
    expected = dict(zip("edcba", graph.pagerank(weights="weight"), strict=True))
    assert Graph.from_igraph(graph).pagerank().scores.to_dict() == pytest.approx(expected, abs=1e-9)


def test_from_scipy():
    matrix = scipy.sparse.random_array((30, 30), density=0.05, rng=0, format="csr")
    expected = nx.pagerank(nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph), tol=1e-14, max_iter=999)
    assert Graph.from_scipy(matrix).pagerank().scores.to_dict() == pytest.approx(expected, abs=1e-9)
    with pytest.raises(InputError, match="square"):
        Graph.from_scipy(matrix[:5])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"source": ["a", None], "target": ["b", "c"]}, "row 1 .*source is missing"),
        (pd.DataFrame({"source": [1, 2], "target": pd.array([None, 2], "Int64")}), "row 0 .*target is missing"),
        ({"source": [1, 2], "target": [2, float("nan")]}, "row 1 .*target is missing"),
        ({"source": [1], "target": [2], "weight": [-2]}, "row 0 .*weight -2 is negative"),
        ({"source": [1], "target": [2], "weight": [float("inf")]}, "inf is not a finite number"),
        ({"source": [1], "target": [2], "weight": ["heavy"]}, "'heavy' is not a finite number"),
        ({"source": [1.5], "target": [2]}, "source column"),
        ({"source": [2.0**60], "target": [2]}, "too large"),
        ({"sauce": [1], "target": [2]}, "Did you mean 'sauce'"),
        ({"source": [], "target": []}, "no links"),
        ("links.csv", "crawlrank.run"),
    ],
)
def test_bad_tables_are_refused(frame, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(frame)


def test_a_series_of_seeds_holds_weights_by_name_or_else_names():
    graph = Graph.from_edges(NUMBERS)
    assert graph.pagerank(0, seeds=pd.Series({9: 3, 10: 1})).scores.to_dict() == {9: 0.75, 10: 0.25, 11: 0}
    assert crawlrank.pagerank(WORDS, damping=0, seeds=WORDS["source"][:1]).scores["p"] == 1
    with pytest.raises(InputError, match="names or their weights"):
        graph.pagerank(seeds=NUMBERS["source"])
    with pytest.raises(InputError, match="one column"):
        Graph.from_edges(NUMBERS, nodes=NUMBERS)


def test_the_graph_does_not_change_with_the_table_it_came_from():
    columns = {"source": np.array([0, 1, 1]), "target": np.array([1, 0, 2]), "weight": np.ones(3)}
    graph = Graph.from_edges(columns)
    for column in columns.values():
        column[:] = [7, 1, 9]
    assert graph.pagerank().scores.to_dict() == pytest.approx(dict(zip([1, 0, 2], EXACT, strict=True)))


def test_notebook_views_show_names_as_text():
    graph = Graph.from_edges({"source": ["<b>", "q"], "target": ["q", "<b>"]})
    ranking = graph.pagerank()
    for view in ranking._repr_html_(), graph.structure(ranking)._repr_html_():
        assert "&lt;b&gt;" in view
        assert "<b>" not in view


@pytest.mark.parametrize("prefix", ["", "https://a.example/"])
def test_the_same_bits_however_rows_are_shared_among_threads(prefix):
    frame = prefix + random_links(40_000, 400_000).astype(str)
    one, three = (crawlrank.pagerank(frame, threads=count).scores for count in (1, 3))
    assert one.equals(three)
