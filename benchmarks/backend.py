"""The NetworkX backend against NetworkX itself, on a million links."""

from functools import partial

import networkx as nx
import numpy as np

from benchmarks.crawlgen import crawl
from benchmarks.measure import alternate, heading, row

PAGES = 106_000
DAMPING, ERROR = 0.85, 1e-9


def graphs():
    sources, targets, hosts = (column.tolist() for column in crawl(PAGES))
    urls = [f"https://www.site-{host}.example/articles/page-{page}.html" for page, host in enumerate(hosts)]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(sources)).tolist()
    yield "Integers", nx.DiGraph(zip(sources, targets, strict=True))
    yield "URLs", nx.DiGraph((urls[source], urls[target]) for source, target in zip(sources, targets, strict=True))
    weighted = nx.DiGraph()
    weighted.add_weighted_edges_from(zip(sources, targets, weights, strict=True))
    yield "Integers, weighted", weighted


def compare(name, graph, theirs, ours):
    """The cells that both tables share, NetworkX's result and the backend's."""

    def converting():
        graph.__networkx_cache__.clear()
        return ours(graph, backend="crawlrank")

    converting()
    contenders = {
        "networkx": partial(theirs, graph, backend="networkx"),
        "converting": converting,
        "cached": partial(ours, graph, backend="crawlrank"),
    }
    (their_time, expected), *found = alternate(contenders, 5).values()
    cells = [f"{seconds:.3f} s, {their_time / seconds:.1f}x" for seconds, _ in found]
    return [name, f"{graph.number_of_edges():,}", f"{their_time:.2f} s", *cells], expected, found[-1][1]


def loosest_tol(graph, exact):
    """The loosest `tol`, to a factor of 2, that brings NetworkX within `ERROR`, so that it wastes no steps."""
    tol = 4 * ERROR / len(graph)
    while distance(nx.pagerank(graph, DAMPING, tol=tol, max_iter=1000, backend="networkx"), exact) > ERROR:
        tol /= 2
    return tol


def distance(scores, other):
    return sum(abs(score - other[node]) for node, score in scores.items())


def listed(function, graph, backend):
    return list(function(graph, backend=backend))


def backend():
    nx.config.warnings_to_ignore.add("cache")
    columns, structure = ("Links", "NetworkX", "Backend, converting", "Backend, cached"), []
    heading("`pagerank`, by kind of node", *columns, "NetworkX's L1 error", "The backend's")
    for name, graph in graphs():
        exact = nx.pagerank(graph, DAMPING, tol=1e-13 / len(graph), max_iter=1000, backend="networkx")
        theirs = partial(nx.pagerank, alpha=DAMPING, tol=loosest_tol(graph, exact), max_iter=1000)
        cells, *scores = compare(name, graph, theirs, partial(nx.pagerank, alpha=DAMPING))
        row(*cells, *(f"{distance(each, exact):.0e}" for each in scores))
        if name == "Integers":
            for function in nx.strongly_connected_components, nx.weakly_connected_components:
                cells, expected, found = compare(f"`{function.__name__}`", graph, *[partial(listed, function)] * 2)
                assert found == expected
                structure.append(cells)
    heading("Components", *columns)
    for cells in structure:
        row(*cells)
