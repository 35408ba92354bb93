from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank import Graph
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import BLOCK, Links
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.structure import adjacency, analysis, components, extraction, giant, reach, search, with_igraph
from crawlrank.graphs.structure.distances import UNREACHED
from crawlrank.graphs.structure.distances_by_blocks import distances_by_blocks
from crawlrank.graphs.structure.remainder import load_remainder
from crawlrank.graphs.structure.workspace import Workspace
from tests.oracles import bow_tie, period_by_powers, random_links, transitions


@st.composite
def digraphs(draw):
    pages = draw(st.integers(1, 16))
    graph = nx.empty_graph(pages, nx.MultiDiGraph)
    graph.add_edges_from(draw(st.lists(st.tuples(*[st.integers(0, pages - 1)] * 2), max_size=26)))
    return graph


@contextmanager
def searched_by(method, max_passes=search.MAX_PASSES):
    """As `igraph` or the `kernels` search a whole graph, or after `passes` that contract whatever they find."""
    with (
        patch.object(analysis, "fits_igraph", lambda *_: method == "igraph"),
        patch.multiple(giant, GIANT_LINKS=0, MAX_PASSES=max_passes),
        patch.multiple(search, COPIED_LINKS=0 if method == "passes" else np.inf, SPARSE=0, MAX_PASSES=max_passes),
    ):
        yield


def graph_of(pages, links):
    sources, targets = np.array(links, np.uint32).reshape(-1, 2).T.copy()
    return BlockGraph.numbered(pages, [Links(sources, targets)], weighted=False)


def structure_of(pages, links):
    return graph_of(pages, links).structure


@st.composite
def assembled_graphs(draw):
    """Parts of many kinds, a few links at random between them, and pages without links, all shuffled."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    links, pages = [], 0
    for kind in draw(st.lists(st.sampled_from(["periodic", "random", "path", "self links", "rings"]), max_size=8)):
        size = draw(st.integers(1, 30))
        if kind == "periodic":  # a ring, with chords that keep its period a multiple of `period`
            period = draw(st.integers(1, 7))
            size *= period
            chords = random.integers(0, size, (draw(st.integers(0, 6)), 2))
            part = [(page, (page + 1) % size) for page in range(size)]
            part += [(page, (page + 1 + period * turns) % size) for page, turns in chords]
        elif kind == "random":
            part = random.integers(0, size, (draw(st.integers(0, 3 * size)), 2))
        elif kind == "path":
            part = [(page, page + 1) for page in range(size - 1)]
        elif kind == "self links":
            part = [(page, page) for page in range(size)]
        else:
            length = draw(st.integers(2, 5))
            size *= 20 * length
            part = [(page, page - page % length + (page + 1) % length) for page in range(size)]
        links += [(pages + source, pages + target) for source, target in part]
        pages += size
    if pages:
        links += random.integers(0, pages, (draw(st.integers(0, 12)), 2)).tolist()
    links += links[: draw(st.integers(0, 20))]
    pages += draw(st.sampled_from([0, 1, 9, 2 * BLOCK])) if pages else 1
    return pages, random.permutation(pages)[np.array(links, int)]


@settings(max_examples=200)
@given(assembled_graphs(), st.sampled_from([0, 30, with_igraph.IGRAPH_LINKS]), st.sampled_from([1, 2, 12]))
def test_igraph_the_kernels_and_the_passes_give_the_same_arrays(graph, unpeeled_links, max_passes):
    with searched_by("igraph"):
        by_igraph = structure_of(*graph)
    for method in "kernels", "passes":
        with searched_by(method, max_passes), patch.object(components, "IGRAPH_LINKS", unpeeled_links):
            found = structure_of(*graph)
        for name in analysis.GraphStructure._fields:
            np.testing.assert_array_equal(getattr(by_igraph, name), getattr(found, name), name, strict=True)


@settings(max_examples=100)
@given(assembled_graphs(), st.sampled_from([1, 2, 12]), st.data())
def test_reach_and_distances_are_a_breadth_first_search_however_few_passes_are_made(graph, max_passes, data):
    pages, links = graph
    peer = nx.DiGraph(links.reshape(-1, 2).tolist())
    starts = np.array(data.draw(st.lists(st.sampled_from([0, *peer]), min_size=1, max_size=3)))
    peer.add_edges_from((-1, start) for start in starts.tolist())
    depths, via = np.full(pages, UNREACHED), np.full(pages, -1)
    for source, target in nx.bfs_edges(peer, -1, sort_neighbors=sorted):
        depths[target] = 0 if source < 0 else depths[source] + 1
        via[target] = source
    ours = graph_of(pages, links)
    for method in "kernels", "passes":
        with searched_by(method, max_passes):
            reached = reach.reach(ours.blocks, ours.outflow.degree, starts, np.empty)
            found = distances_by_blocks(ours.blocks, ours.outflow.degree, starts, np.empty, Threads(2))
        np.testing.assert_array_equal(reached, depths != UNREACHED)
        np.testing.assert_array_equal(found, [depths, via])


@pytest.mark.parametrize("period", [1, 3])
def test_of_a_crawl_with_a_giant_component_few_links_are_copied(period, monkeypatch):
    pages = 4 * BLOCK - 5
    random = np.random.default_rng(0)
    crawled = np.flatnonzero(random.random(pages) < 0.3)
    sources = random.choice(crawled, 8 * pages)
    targets = period * random.integers(0, pages // period, len(sources)) + (sources + 1) % period
    links = np.c_[sources, targets]
    with searched_by("kernels"):
        expected = structure_of(pages, links)
    monkeypatch.setattr(search, "COPIED_LINKS", 0)
    monkeypatch.setattr(extraction, "PIECE_BYTES", 1)
    graph = graph_of(pages, links)
    workspace = Workspace.in_process(graph.blocks, graph.outflow.degree, np.empty, tasks=3)
    with patch.object(giant, "search_pass", wraps=giant.search_pass) as passes:
        extracted = giant.extract_around_giant(workspace, Threads(2))
    assert passes.call_count <= 3
    assert len(load_remainder(workspace, extracted).inward.neighbours) < len(links) / 20
    found = analysis.finish_structure(workspace, extracted, Threads(2))
    assert found.period[0] == period
    np.testing.assert_equal(found._asdict(), expected._asdict())


@pytest.mark.parametrize(
    ("pages", "links", "goes_to_igraph"),
    [
        (with_igraph.IGRAPH_PAGES, with_igraph.IGRAPH_LINKS, True),
        (with_igraph.IGRAPH_PAGES + 1, 1, False),
        (2, with_igraph.IGRAPH_LINKS + 1, False),
    ],
)
def test_the_budget_decides_who_searches(pages, links, goes_to_igraph):
    with patch.object(analysis, "search_with_igraph", wraps=analysis.search_with_igraph) as search:
        structure_of(pages, [(0, 1)] * links)
    assert search.called == goes_to_igraph


@pytest.mark.parametrize(("links", "periods"), [([], []), ([(0, 0)], [1]), ([(0, 1)], []), ([(0, 1), (1, 0)], [2])])
def test_igraph_takes_the_smallest_graphs_on_another_thread(links, periods):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(structure_of, 2, links).result().period.tolist() == periods


@pytest.mark.parametrize("method", ["igraph", "kernels", "passes"])
@settings(max_examples=200)
@given(digraphs(), st.sampled_from([0, 3, 1000]))
def test_structure_matches_the_definitions_however_much_is_peeled(method, graph, unpeeled_links):
    with searched_by(method), patch.object(components, "IGRAPH_LINKS", unpeeled_links):
        found = Graph.from_networkx(graph).structure()
    strong, weak = (
        sorted(groups(graph), key=lambda group: (-len(group), min(group)))
        for groups in (nx.strongly_connected_components, nx.weakly_connected_components)
    )
    nodes, regions = found.nodes.set_index("node"), bow_tie(graph, strong[0])
    for column, groups in ("component", strong), ("weak_component", weak):
        assert nodes[column].to_dict() == {page: number for number, group in enumerate(groups) for page in group}
    assert nodes["region"].to_dict() == regions
    assert nodes["in_degree"].to_dict() == dict(graph.in_degree)
    assert nodes["dangling"].to_dict() == {page: degree == 0 for page, degree in graph.out_degree}
    expected = [
        (number, len(group), inner.size(), period_by_powers(nx.to_numpy_array(inner)), closed, regions[min(group)])
        for number, group in enumerate(strong)
        for inner, closed in [(graph.subgraph(group), not nx.node_boundary(graph, group))]
        if inner.size()
    ]
    assert list(found.components.itertuples(index=False, name=None)) == expected
    assert found.summary["irreducible"] == (len(strong) == 1)


@pytest.mark.parametrize("method", ["igraph", "kernels", "passes"])
@settings(max_examples=150)
@given(digraphs(), st.data())
def test_the_undamped_verdict_matches_the_eigenvalues(method, graph, data):
    seeds = data.draw(st.none() | st.sets(st.sampled_from(list(graph)), min_size=1, max_size=2))
    ours = Graph.from_networkx(graph)
    with searched_by(method):
        verdict = ours.structure(ours.pagerank(seeds=seeds)).undamped
    landing = [seeds is None or page in seeds for page in graph]
    values = np.linalg.eigvals(transitions(len(graph), [(*link, 1) for link in graph.edges()], landing).astype(float))
    on_circle = values[np.abs(values) > 1 - 1e-9]
    assert verdict.unique == (np.isclose(on_circle, 1).sum() == 1)
    assert verdict.converges == np.isclose(on_circle, 1).all()


@pytest.mark.parametrize("backwards", [False, True])
def test_a_path_and_a_cycle_of_a_million_pages(backwards):
    pages = np.arange(1_000_000)
    path = Graph.from_edges({"source": pages[:-1], "target": pages[1:]}, reverse=backwards).structure().summary
    assert (path["strong_components"], path["weak_components"], path["lone_pages"]) == (len(pages), 1, len(pages))
    cycle = Graph.from_edges({"source": pages, "target": np.roll(pages, 1)}, reverse=backwards).structure()
    assert cycle.components[["size", "period", "closed"]].values.tolist() == [[len(pages), len(pages), True]]
    assert cycle.undamped[:2] == (True, False)


def test_links_are_reversed_a_range_at_a_time(monkeypatch):
    monkeypatch.setattr(adjacency, "GATHERED_LINKS", 1)
    frame = random_links(50, 5000)
    frame.loc[:999, "source"] = 7  # more links than are gathered at once
    graph = Graph.from_edges(frame, nodes=range(50))
    inward = adjacency.Adjacency.inward(graph._block_graph.blocks, 50, len(frame), np.empty)
    offsets, targets = inward.reversed(graph._block_graph.outflow.degree, np.empty, Threads(3))
    found = list(zip(np.repeat(range(50), np.diff(offsets).astype(int)), targets, strict=True))
    assert found == sorted(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize("method", ["igraph", "kernels"])
def test_a_long_chain_of_small_components(method):
    evens = np.arange(0, 600_000, 2)
    links = {"source": np.r_[evens, evens + 1, evens[1:]], "target": np.r_[evens + 1, evens, evens[:-1]]}
    with searched_by(method):
        found = Graph.from_edges(links).structure()
    assert (found.nodes["component"] == found.nodes["node"] // 2).all()
    assert (found.components["period"] == 2).all()
    assert found.components["closed"].tolist() == [True] + [False] * (len(evens) - 1)


def test_a_large_sparse_graph_has_the_components_that_igraph_finds_alone():
    frame = random_links(200_000, 330_000)
    nodes = Graph.from_edges(frame, nodes=range(200_000)).structure().nodes
    peer = igraph.Graph(200_000, frame.to_numpy().tolist(), directed=True)
    for column, mode in ("component", "strong"), ("weak_component", "weak"):
        theirs = peer.connected_components(mode)
        assert len(set(zip(nodes[column], theirs.membership, strict=True))) == len(theirs) == nodes[column].nunique()
