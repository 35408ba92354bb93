"""`harmonic_centrality` and `hits`, against NetworkX's own."""

import networkx as nx
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def example(kind):
    """With repeated edges, loops, weights, a lone node, and nodes that cannot be sorted."""
    graph = kind()
    graph.add_edges_from(nx.gnm_random_graph(40, 120, seed=1, directed=True).edges)
    graph.add_weighted_edges_from([(0, 1, 2.5), (0, 1, 0.5), (3, 3, 2), ("a", 4, 3), (5, (1, 2), 0)])
    graph.add_node("alone")
    return graph


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options",
    [{}, {"nbunch": [3, "a", "absent"]}, {"sources": [0, "a"], "nbunch": 4}, {"sources": []}, {"distance": "x"}],
)
def test_harmonic_centrality(kind, options):
    graph = example(kind)
    expected = nx.harmonic_centrality(graph, **options)
    found = nx.harmonic_centrality(graph, **options, backend="crawlrank")
    assert found == pytest.approx(expected, rel=1e-12)
    assert list(found) == list(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalized", [True, False])
def test_hits(kind, normalized):
    graph = example(kind)
    found = nx.hits(graph, normalized=normalized, backend="crawlrank")
    for ours, theirs in zip(found, nx.hits(graph, normalized=normalized), strict=True):
        assert list(ours) == list(theirs)
        assert list(ours.values()) == pytest.approx([abs(score) for score in theirs.values()], abs=1e-10)


def test_an_empty_graph():
    assert nx.harmonic_centrality(nx.DiGraph(), backend="crawlrank") == {}
    assert nx.hits(nx.DiGraph(), backend="crawlrank") == ({}, {})


@pytest.mark.parametrize("max_iter", [0, 1])
def test_hits_that_does_not_converge(max_iter):
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nx.hits(nx.path_graph(200), max_iter=max_iter, backend="crawlrank")


@pytest.mark.parametrize(
    ("function", "edges", "options"),
    [
        (nx.harmonic_centrality, [(0, 1, 2)], {"distance": "weight"}),
        (nx.harmonic_centrality, [(0, 1, 0)], {"distance": "weight"}),
        (nx.harmonic_centrality, [(0, 1, 1)], {"distance": lambda *_: 2}),
        (nx.hits, [(0, 1, -1)], {}),
        (nx.hits, [(0, 1, 0)], {}),
    ],
)
def test_what_is_declined(function, edges, options):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges)
    with pytest.raises(NotImplementedError):
        function(graph, **options, backend="crawlrank")
