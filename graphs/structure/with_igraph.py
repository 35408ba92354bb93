"""What igraph finds: strong and weak components, dangling pages, and the search levels behind periods.

igraph takes about 170 ns and over 40 bytes for each link that it is given, so it has a budget. A graph within
the budget is handed over whole. For a larger one, the kernels in `components` and `period` give the same answers.

igraph aborts the process if it raises an error on any thread but the one that imported it. Every call here is
therefore valid for any graph: page numbers are in range, and no method needs a link or a cycle to exist.
"""

from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.structure.adjacency import Adjacency

IGRAPH_LINKS = 200_000
IGRAPH_PAGES = 200_000  # its answers come as Python lists, with an item for each page


class IgraphFindings(NamedTuple):
    """By page. Pages have the same label exactly if they are in the same component."""

    strong_labels: Array
    weak_labels: Array
    out_degree: Array  # 0 for a dangling page
    levels: Array  # the fewest links to the page from one chosen page of its strong component


def fits_igraph(pages: int, links: int) -> bool:
    return links <= IGRAPH_LINKS and pages <= IGRAPH_PAGES


def search_with_igraph(inward: Adjacency) -> IgraphFindings:
    sources = inward.neighbours
    targets = np.arange(inward.pages, dtype=np.uint32).repeat(inward.degrees())
    graph = _igraph_of(inward.pages, sources, targets)
    strong_labels = _labels(graph, "strong")
    weak_labels = _labels(graph, "weak")
    out_degree = np.array(graph.outdegree(), np.int64)

    between_components = np.flatnonzero(strong_labels[sources] != strong_labels[targets])
    graph.delete_edges(between_components.tolist())
    return IgraphFindings(strong_labels, weak_labels, out_degree, _levels(graph, strong_labels))


def strong_labels_by_igraph(pages: int, sources: Array, targets: Array) -> Array:
    """Labels from 0 for the strong components of these links. `components` calls this for what it leaves over."""
    return _labels(_igraph_of(pages, sources, targets), "strong")


def _igraph_of(pages: int, sources: Array, targets: Array) -> Any:
    import igraph  # only now, since it imports matplotlib wherever that is installed

    # igraph reads pairs from an iterator faster than from an array, which it would first turn into lists.
    return igraph.Graph(pages, zip(sources.data, targets.data, strict=True), directed=True)


def _labels(graph: Any, mode: str) -> Array:
    return np.array(graph.connected_components(mode).membership, np.int32)


def _levels(graph: Any, strong_labels: Array) -> Array:
    """Search all components at once, from a root that is added to `graph`. No link may join two components."""
    pages = len(strong_labels)
    starts = np.empty(strong_labels.max() + 1, np.int64)
    starts[strong_labels] = np.arange(pages)
    # A component of one page needs no search, and most components are such.
    starts = starts[np.bincount(strong_labels) > 1]
    root = pages
    graph.add_vertices(1)
    graph.add_edges([(root, start) for start in starts.tolist()])

    visited, level_starts, _ = graph.bfs(root)
    level_sizes = np.diff(level_starts)
    levels = np.zeros(pages + 1, np.int32)
    levels[visited] = np.arange(-1, len(level_sizes) - 1).repeat(level_sizes)  # the root is at level -1
    return levels[:pages]
