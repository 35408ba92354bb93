"""Harmonic centrality against igraph and closed forms; and its estimate against exact values."""

import igraph
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array

import crawlrank
from crawlrank import Graph, InputError
from crawlrank.graphs.measures import choice, hyperball


def graph_of(pages, links, **options):
    sources, targets = np.reshape(links, (-1, 2)).T.astype(int)
    return Graph.from_scipy(coo_array((np.ones(len(sources)), (sources, targets)), (pages, pages)), **options)


def by_igraph(pages, links, directed=True):
    return igraph.Graph(pages, links, directed=directed).harmonic_centrality(mode="in", normalized=False)


def by_page(graph, **options):
    return graph.harmonic(**options).sort_index().to_numpy()


def sparse_links(pages, count):
    """Half of the pages have no out-links, and the balls are of all sizes."""
    random = np.random.default_rng(0)
    return np.column_stack([2 * random.integers(pages // 2, size=count), random.integers(pages, size=count)])


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=30), st.booleans())
def test_small_graphs_agree_with_igraph(links, undirected):
    found = by_page(graph_of(12, links, undirected=undirected))
    np.testing.assert_allclose(found, by_igraph(12, links, not undirected), rtol=1e-13)


def test_many_batches_of_sources_agree_with_igraph():
    links = sparse_links(3000, 6000)
    np.testing.assert_allclose(by_page(graph_of(3000, links)), by_igraph(3000, links), rtol=1e-12)


def test_weights_and_repeats_play_no_part():
    ranking = crawlrank.pagerank({"source": ["a", "a", "b"], "target": ["b", "b", "c"], "weight": [5, 1, 0.1]})
    harmonic = ranking.harmonic()
    assert list(harmonic.items()) == [("c", 1.5), ("b", 1.0), ("a", 0.0)]
    assert (harmonic.name, harmonic.index.name) == ("harmonic", "node")
    assert harmonic.attrs == {"method": "exact", "error": 0.0}


@pytest.mark.parametrize(("method", "tolerance"), [("exact", 1e-12), ("estimate", 0.25)])
def test_a_path_across_two_blocks_gives_the_harmonic_numbers(method, tolerance):
    path = np.arange(32_000, 33_000)
    found = by_page(graph_of(33_000, np.column_stack([path[:-1], path[1:]])), method=method)
    np.testing.assert_allclose(found[path[1:]], np.cumsum(1 / np.arange(1, 1000)), rtol=tolerance)
    assert not found[: path[1]].any()


@pytest.mark.parametrize(("width", "error"), [(64, 0.05), (32, 0.15), (16, 0.2)])
def test_each_pages_error_is_as_stated(monkeypatch, width, error):
    monkeypatch.setattr(hyperball, "WIDTHS", [width])
    links = sparse_links(1500, 2500)
    graph = graph_of(1500, links)
    exact = np.array(by_igraph(1500, links))
    estimates = [graph.harmonic(method="estimate", error=error, seed=seed).sort_index() for seed in range(150)]
    stated = estimates[0].attrs["error"]
    assert error / 2 < stated <= error
    assert not np.array(estimates)[:, exact == 0].any()
    errors = np.array(estimates)[:, exact > 0] / exact[exact > 0] - 1
    page_errors = np.sqrt((errors**2).mean(axis=0))
    # 150 seeds measure a large ball's error to 6%. A small ball's comes from rare collisions, so it is noisier.
    assert page_errors[exact[exact > 0] > 20].max() < 1.15 * stated
    assert page_errors.mean() < stated
    assert page_errors[exact[exact > 0] == 1].mean() < stated
    assert abs(errors.mean()) < stated / 5


def test_more_precision_takes_more_runs_of_the_same_counters():
    graph = graph_of(100, sparse_links(100, 200))
    rough, fine = (graph.harmonic(method="estimate", error=error).attrs for error in (0.05, 0.02))
    assert rough["registers"] == fine["registers"]
    assert (rough["runs"], fine["runs"]) == (4, 25)


def test_counters_narrow_to_keep_to_the_memory_bound(monkeypatch):
    monkeypatch.setattr(hyperball, "FREE_BYTES", 0)
    ring = graph_of(100, [(page, (page + 1) % 100) for page in range(100)])
    assert ring.harmonic(method="estimate", error=0.3).attrs["registers"] == 16


def test_the_size_decides_the_method(monkeypatch):
    monkeypatch.setattr(choice, "MOST_EXACT_PAGES", 5)
    assert [graph_of(pages, [(0, 1)]).harmonic().attrs["method"] for pages in (5, 6)] == ["exact", "estimate"]


@pytest.mark.parametrize("method", ["exact", "estimate"])
def test_the_bits_do_not_depend_on_threads(method):
    links = sparse_links(70_000, 60_000)
    one, three = (graph_of(70_000, links, threads=threads).harmonic(method=method) for threads in (1, 3))
    assert one.equals(three)


def test_the_seed_decides_the_estimate():
    graph = graph_of(200, sparse_links(200, 600))
    first, again, other = (by_page(graph, method="estimate", seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_an_estimate_without_links_is_zero():
    assert by_page(graph_of(3, []), method="estimate").tolist() == [0, 0, 0]


@pytest.mark.parametrize(("name", "value"), [("error", 0), ("error", 1), ("seed", -1), ("method", "fast")])
def test_bad_settings(name, value):
    with pytest.raises(InputError, match=f"{name} cannot be"):
        graph_of(2, [(0, 1)]).harmonic(**{name: value})
