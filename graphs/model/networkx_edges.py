"""A NetworkX graph's edges as arrays.

The edge views cost several Python calls an edge. This reads the adjacency dicts beneath them in
a few passes, most of which never leave C.
"""

from collections.abc import Hashable, Iterable
from itertools import chain, compress
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array


class Edges(NamedTuple):
    """In the order of `graph.edges`, so an undirected edge stands once. Ends are `uint32` places in `nodes`."""

    nodes: list[Any]
    sources: Array
    targets: Array
    weights: list[Any] | None  # as they were found; None if no edge has the attribute


def edges_of(graph: Any, weight: Hashable | None) -> Edges:
    """As in NetworkX, an edge without the `weight` attribute weighs 1."""
    nodes = list(graph)
    rows = list(map(graph._adj.__getitem__, nodes))
    if set(map(type, rows)) != {dict}:  # a view, which would apply its filters again in every pass
        rows = [dict(row.items()) for row in rows]
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    sources = np.repeat(np.arange(len(nodes), dtype=np.uint32), degrees)
    targets = _places(nodes, chain.from_iterable(rows), len(sources))

    attributes: Iterable[Any] = chain.from_iterable(map(dict.values, rows))
    if not graph.is_directed():
        is_first = sources <= targets
        sources = sources[is_first]
        targets = targets[is_first]
        attributes = compress(attributes, is_first.tobytes())
    if graph.is_multigraph():
        parallels = list(attributes)
        counts = np.fromiter(map(len, parallels), np.int64, len(parallels))
        sources, targets = np.repeat(sources, counts), np.repeat(targets, counts)
        attributes = chain.from_iterable(map(methodcaller("values"), parallels))
    return Edges(nodes, sources, targets, None if weight is None else _weights(attributes, weight, len(sources)))


def _places(nodes: list[Any], ends: Iterable[Any], count: int) -> Array:
    if set(map(type, nodes)) == {int} and min(nodes) >= 0 and max(nodes) < 8 * len(nodes):
        # Integers that lie close together need no hashing.
        table = np.empty(max(nodes) + 1, np.uint32)
        table[nodes] = np.arange(len(nodes))
        return table.take(np.fromiter(ends, np.int64, count))
    place = dict(zip(nodes, range(len(nodes)), strict=True))
    return np.fromiter(map(place.__getitem__, ends), np.uint32, count)


def _weights(attributes: Iterable[Any], weight: Hashable, count: int) -> list[Any] | None:
    attributes = iter(attributes)
    for first in attributes:
        if weight in first:
            rest = [data.get(weight, 1) for data in attributes]
            return [1] * (count - len(rest) - 1) + [first[weight]] + rest
    return None
