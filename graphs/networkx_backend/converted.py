"""A NetworkX graph as blocks. NetworkX keeps this in the graph's cache, and drops it when the graph changes."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.networkx_edges import Edges, edges_of


class Converted:
    """Page p is the graph's p-th node, so no names are sorted or looked up."""

    __networkx_backend__ = "crawlrank"

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self._by_weight: dict[Hashable | None, tuple[Edges, BlockGraph]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled or copied graph takes its cache along. Leave an empty entry, which needs no crawlrank to load."""
        return type(None), ()

    def edges_and_graph(self, weight: Hashable | None) -> tuple[Edges, BlockGraph]:
        """The edges without their weights, and the graph of blocks with them. There must be at least one node."""
        if weight in self._by_weight:
            return self._by_weight[weight]
        edges = edges_of(self.graph, weight)
        links = Links(edges.sources, edges.targets, _checked_weights(edges.weights))
        weighted = links.weights is not None
        block_graph = BlockGraph.numbered(len(edges.nodes), [links], weighted, undirected=not self.graph.is_directed())
        found = edges._replace(weights=None), block_graph
        # A view changes with the graph beneath it, and NetworkX does not clear the view's cache then.
        if not hasattr(self.graph, "_graph"):
            self._by_weight[weight] = found
            if not weighted:
                self._by_weight.setdefault(None, found)
        return found


def _checked_weights(weights: list[Any] | None) -> Array | None:
    """The weights as floats, or None if all are 1. `NotImplementedError` is how a backend declines a call."""
    if weights is None:
        return None
    try:
        values = np.fromiter(weights, np.float64, len(weights))
    except (TypeError, ValueError, OverflowError) as error:
        raise NotImplementedError("crawlrank needs edge weights that are real numbers") from error
    if not 0 <= values.min() <= values.max() < np.inf:
        raise NotImplementedError("crawlrank needs edge weights that are finite and not negative")
    return None if (values == 1).all() else values
