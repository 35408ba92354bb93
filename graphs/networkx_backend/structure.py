"""NetworkX's components and `is_aperiodic`, read off the graph's structure. Every edge counts, whatever it weighs.

NetworkX itself refuses undirected graphs before it dispatches, except in `is_aperiodic`.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.networkx_backend.converted import Converted
from crawlrank.graphs.structure.analysis import GraphStructure

_NULL_GRAPH = "Connectivity is undefined for the null graph."


def strongly_connected_components(G: Converted) -> Iterator[set[Any]]:
    """In the order in which NetworkX's depth-first search finishes them, by which `condensation` numbers its nodes."""
    if len(G.graph):
        edges, graph = G.edges_and_graph(None)
        component = graph.structure.component
        offsets = np.append(0, np.cumsum(graph.outflow.degree, dtype=np.int64))
        finished = np.zeros(component.max() + 1, np.uint32)  # a component is finished with its last page
        np.maximum.at(finished, component, _postorder(offsets, edges.targets))
        yield from _grouped(edges.nodes, finished[component])


def weakly_connected_components(G: Converted) -> Iterator[set[Any]]:
    """In the order of their first nodes."""
    if len(G.graph):
        edges, graph = G.edges_and_graph(None)
        component = graph.structure.weak_component
        first = np.full(component.max() + 1, len(component), np.uint32)
        np.minimum.at(first, component, np.arange(len(component), dtype=np.uint32))
        yield from _grouped(edges.nodes, first[component])


def number_strongly_connected_components(G: Converted) -> int:
    return int(_structure(G).component.max()) + 1 if len(G.graph) else 0


def number_weakly_connected_components(G: Converted) -> int:
    return int(_structure(G).weak_component.max()) + 1 if len(G.graph) else 0


def is_strongly_connected(G: Converted) -> bool:
    return not _structure(G).component.any()


def is_weakly_connected(G: Converted) -> bool:
    return not _structure(G).weak_component.any()


def is_aperiodic(G: Converted) -> bool:
    if not G.graph.is_directed():
        raise nx.NetworkXError("is_aperiodic not defined for undirected graphs")
    structure = _structure(G, "Graph has no nodes.")
    if structure.component.any():
        raise nx.NetworkXError("Graph is not strongly connected.")
    return structure.period.tolist() == [1]  # a lone node on no cycle has no period


def _structure(G: Converted, if_empty: str = _NULL_GRAPH) -> GraphStructure:
    if not len(G.graph):
        raise nx.NetworkXPointlessConcept(if_empty)
    return G.edges_and_graph(None)[1].structure


def _grouped(nodes: list[Any], keys: Array) -> Iterator[set[Any]]:
    """The nodes that share a key, by rising key."""
    order = stable_order(keys)
    members = list(map(nodes.__getitem__, order.tolist()))
    ends = [0, *(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(nodes)]
    return (set(members[start:stop]) for start, stop in pairwise(ends))


@kernel
def _postorder(offsets: Array, targets: Array) -> Array:
    """Each page's place in the postorder of a depth-first search that takes pages and links in their given order."""
    pages = len(offsets) - 1
    places = np.empty(pages, np.uint32)
    path = np.empty(pages, np.uint32)  # the stack
    seen = np.zeros(pages, np.bool_)
    next_link = offsets[:-1].copy()
    finished = 0
    for root in range(pages):
        if seen[root]:
            continue
        path[0] = root
        seen[root] = True
        depth = 1
        while depth:
            page = path[depth - 1]
            link = next_link[page]
            end = offsets[page + 1]
            while link < end and seen[targets[link]]:
                link += 1
            next_link[page] = link
            if link < end:
                target = targets[link]
                path[depth] = target
                seen[target] = True
                depth += 1
            else:
                places[page] = finished
                finished += 1
                depth -= 1
    return places
