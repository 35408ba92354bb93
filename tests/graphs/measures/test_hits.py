"""HITS against igraph, NetworkX and a dense singular value decomposition."""

import warnings

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import crawlrank
from crawlrank import ConvergenceError, Graph
from tests.oracles import random_links


def totalling_one(values):
    return np.array(values) / np.sum(values)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from([1, 1, 1, 2, 0.3])), min_size=1))
def test_small_graphs_agree_with_a_decomposition(links):
    matrix = np.zeros((8, 8))
    for source, target, weight in links:
        matrix[source, target] += weight
    left, values, _ = np.linalg.svd(matrix)
    gaps = 1 - values / values[0]
    assume(not ((gaps > 1e-12) & (gaps < 1e-3)).any())
    leading = left[:, gaps <= 1e-12]
    hub = leading @ leading.T @ np.ones(8)  # where equal scores lead
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        found = Graph.from_scipy(matrix).hits().sort_index()
    np.testing.assert_allclose(found["hub"], totalling_one(hub), atol=1e-7)
    np.testing.assert_allclose(found["authority"], totalling_one(matrix.T @ hub), atol=1e-7)
    assert found.attrs["singular_value"] == pytest.approx(values[0])
    assert found.attrs["unique"] == (leading.shape[1] == 1) == (not warned)


@pytest.mark.filterwarnings("ignore:More than 30%")
@pytest.mark.parametrize("weighted", [False, True])
def test_several_blocks_agree_with_igraph_on_any_threads(weighted):
    links = random_links(70_000, 200_000, weighted=weighted)
    one, three = (Graph.from_edges(links, nodes=range(70_000), threads=threads).hits() for threads in (1, 3))
    assert one.equals(three) and one.attrs == three.attrs
    assert one["authority"].is_monotonic_decreasing
    theirs = igraph.Graph(70_000, links[["source", "target"]].to_numpy(), directed=True)
    weights = links["weight"].tolist() if weighted else None
    found = one.sort_index()
    assert abs(found["hub"] - totalling_one(theirs.hub_score(weights))).sum() < 1e-7
    assert abs(found["authority"] - totalling_one(theirs.authority_score(weights))).sum() < 1e-7


def test_a_weighted_undirected_graph_agrees_with_networkx():
    graph = nx.karate_club_graph()
    hubs, authorities = nx.hits(graph)
    found = Graph.from_networkx(graph).hits()
    assert found["hub"].to_dict() == pytest.approx(hubs, abs=1e-9)
    assert found["authority"].to_dict() == pytest.approx(authorities, abs=1e-9)


def test_the_last_residual_is_the_true_one():
    matrix = (np.random.default_rng(0).random((300, 300)) < 0.01).astype(float)
    found = Graph.from_scipy(matrix).hits(tol=1e-7).sort_index()
    hub = found["hub"].to_numpy() / np.linalg.norm(found["hub"])
    product = matrix @ matrix.T @ hub
    value = hub @ product
    *earlier, last = found.attrs["residuals"]
    assert np.linalg.norm(product - value * hub) / value == pytest.approx(last, rel=0.05)
    assert last <= 1e-7 < min(earlier)


def test_unlike_parts_that_tie():
    """A page with four out-links, and four pages that link to one."""
    links = {"source": [0, 0, 0, 0, 5, 6, 7, 8], "target": [1, 2, 3, 4, 9, 9, 9, 9]}
    with pytest.warns(RuntimeWarning, match="not unique"):
        found = crawlrank.pagerank(links).hits()
    assert found["hub"][[0, 5, 6, 7, 8]].tolist() == pytest.approx([0.2] * 5)


def test_without_links_all_scores_are_equal():
    with pytest.warns(RuntimeWarning, match="not unique"):
        found = Graph.from_scipy(np.zeros((4, 4))).hits()
    assert (found == 0.25).all(axis=None)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_the_weights_does_not_matter(scale):
    found = Graph.from_scipy(scale * np.array([[0, 3, 1], [0, 0, 0], [0, 0, 0]])).hits()
    assert found["authority"].to_dict() == pytest.approx({0: 0, 1: 0.75, 2: 0.25})


def test_running_out_of_iterations():
    with pytest.raises(ConvergenceError, match="HITS did not converge in 2 iterations"):
        Graph.from_networkx(nx.path_graph(50)).hits(max_iterations=2)
