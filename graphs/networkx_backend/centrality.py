"""`networkx.harmonic_centrality` and `networkx.hits`. `NotImplementedError` is how a backend declines a call."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np

from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.measures.exact_harmonic import ExactHarmonic
from crawlrank.graphs.measures.hits import Hits
from crawlrank.graphs.measures.method import measure
from crawlrank.graphs.measures.settings import HitsSettings
from crawlrank.graphs.networkx_backend.converted import Converted

PRODUCTS_A_RESTART = 20  # NetworkX's `max_iter` counts ARPACK's restarts, each of up to this many of our iterations


def harmonic_centrality(
    G: Converted, nbunch: Any = None, distance: Hashable | None = None, sources: Any = None
) -> dict[Any, float]:
    """Exact at any size, as NetworkX's is."""
    if callable(distance):
        raise NotImplementedError("crawlrank counts links, so it takes no function for distance")
    if not len(G.graph):
        return {}
    edges, graph = G.edges_and_graph(distance)
    if graph.outflow.heaviest is not None:
        raise NotImplementedError("crawlrank counts links, so every distance must be 1")
    is_source = graph.outflow.degree > 0
    if sources is not None:
        chosen = set(G.graph.nbunch_iter(sources))
        is_source &= np.array([node in chosen for node in edges.nodes])
    harmonic = measure(graph, ExactHarmonic(np.flatnonzero(is_source))).columns["harmonic"]
    by_node = dict(zip(edges.nodes, harmonic.tolist(), strict=True))
    return {node: by_node[node] for node in set(G.graph.nbunch_iter(nbunch))}  # in NetworkX's order


def hits(
    G: Converted,
    max_iter: int = 100,
    tol: float = 1e-8,
    nstart: Mapping[Any, float] | None = None,
    normalized: bool = True,
) -> tuple[dict[Any, float], dict[Any, float]]:
    """`nstart` is not used. It could matter only where the scores are not unique, and NetworkX promises none there."""
    if not len(G.graph):
        return {}, {}
    if max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    if not tol >= 0:
        raise NotImplementedError("crawlrank needs a tol of 0 or more")
    edges, graph = G.edges_and_graph("weight")
    if not graph.outflow.degree.any():
        raise NotImplementedError("crawlrank needs an edge of some weight")
    # SciPy squares NetworkX's tol, so that its default asks for all the digits that there are.
    settings = HitsSettings(
        tol=min(max(tol * tol, 1e-13), HitsSettings().tol), max_iterations=PRODUCTS_A_RESTART * math.ceil(max_iter)
    )
    try:
        measured = measure(graph, Hits.planned(graph, settings))
    except ConvergenceError as error:
        raise nx.PowerIterationFailedConvergence(max_iter) from error
    hub = measured.columns["hub"]
    authority = measured.columns["authority"]
    if not normalized:  # the authorities have length 1, and the hubs are the matrix times them
        hub = hub * (measured.summary["singular_value"] / np.linalg.norm(hub))
        authority = authority / np.linalg.norm(authority)
    return dict(zip(edges.nodes, hub.tolist(), strict=True)), dict(zip(edges.nodes, authority.tolist(), strict=True))
