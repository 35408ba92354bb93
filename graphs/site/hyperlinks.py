"""Links as they were crawled: between URLs, before any is folded, dropped or collapsed.

A site keeps them in blocks, sorted by the node of their target and then by that of their source. A node is a page,
or something else that a link can lead to; see `page_map.py`. Block n thus matches the graph's block n.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate, joined
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.blocks.block import BLOCK, Links
from crawlrank.graphs.web.positions import POSITIONS

# A link's marks are one byte: its position, and two flags.
POSITION_BITS = 7
NOFOLLOW = 8
SITEWIDE = 16


class Hyperlinks(NamedTuple):
    sources: Array
    targets: Array
    marks: Array
    weights: Array | None = None

    @classmethod
    def plain(cls, links: Links) -> "Hyperlinks":
        """Followed links of unknown position."""
        return cls(links.sources, links.targets, np.zeros(len(links.sources), np.uint8), links.weights)

    @classmethod
    def empty(cls) -> "Hyperlinks":
        return cls.plain(Links(np.empty(0, np.uint32), np.empty(0, np.uint32)))

    def at(self, rows: Array | slice) -> "Hyperlinks":
        weights = None if self.weights is None else self.weights[rows]
        return Hyperlinks(self.sources[rows], self.targets[rows], self.marks[rows], weights)

    def with_weights(self, is_weighted: bool) -> "Hyperlinks":
        """With a weight of 1 each, if these have none and others do."""
        if is_weighted and self.weights is None:
            return self._replace(weights=np.ones(len(self.sources)))
        return self

    def is_marked(self, flag: int) -> Array:
        return self.marks & flag != 0

    @classmethod
    def joined(cls, pieces: Sequence["Hyperlinks"], allocate: Allocate = np.empty) -> "Hyperlinks":
        """The pieces, end to end. All or none of them must have weights."""
        columns = zip(*pieces, strict=True)
        return cls(*(joined(column, allocate) for column in columns if column[0] is not None))


class Quorums(NamedTuple):
    """How many pages of an origin must have a link, in one position, for it to be site-wide."""

    origins: Array  # by node
    needed: Array  # by origin


def grouped(rows: Hyperlinks, nodes: Array) -> Hyperlinks:
    """The rows in the order of their targets' blocks."""
    return rows.at(stable_order(nodes[rows.targets] // BLOCK))


def cut(rows: Hyperlinks, nodes: Array, blocks: Sequence[int]) -> list[Hyperlinks]:
    """Grouped rows, cut at the start of each of these blocks: a piece from each to the next."""
    ends = np.searchsorted(nodes[rows.targets] // BLOCK, np.asarray(blocks, np.uint32)).tolist()
    return [rows.at(slice(start, stop)) for start, stop in pairwise(ends)]


def sorted_block(pieces: Sequence[Hyperlinks], nodes: Array, quorums: Quorums, allocate: Allocate) -> Hyperlinks:
    """One block from all its pieces, with its site-wide links marked."""

    def gathered(values: Array, places: Array) -> Array:
        found = allocate(len(places), values.dtype)
        _gather(values, places, found)
        return found

    rows = Hyperlinks.joined(pieces, allocate)
    by_source = stable_order(gathered(nodes, rows.sources), allocate)
    by_target = stable_order(gathered(nodes, gathered(rows.targets, by_source)), allocate)
    order = gathered(by_source, by_target)
    block = Hyperlinks(*(gathered(column, order) for column in rows if column is not None))
    _mark_sitewide(block.sources, block.targets, block.marks, nodes, *quorums)
    return block


@kernel
def _gather(values: Array, places: Array, found: Array) -> None:
    for row in range(len(places)):
        found[row] = values[places[row]]


@kernel
def _mark_sitewide(sources: Array, targets: Array, marks: Array, nodes: Array, origins: Array, needed: Array) -> None:
    """The links from one origin to one target are a run. In each run, count the distinct sources by position."""
    counts = np.empty(len(POSITIONS), np.int64)
    last_source = np.empty(len(POSITIONS), np.int64)
    start = 0
    while start < len(sources):
        target = nodes[targets[start]]
        origin = origins[nodes[sources[start]]]
        for position in range(len(POSITIONS)):
            counts[position] = 0
            last_source[position] = -1
        stop = start
        while stop < len(sources) and nodes[targets[stop]] == target and origins[nodes[sources[stop]]] == origin:
            position = marks[stop] & POSITION_BITS
            source = nodes[sources[stop]]
            if source != last_source[position]:
                last_source[position] = source
                counts[position] += 1
            stop += 1
        for row in range(start, stop):
            marks[row] &= POSITION_BITS | NOFOLLOW
            if counts[marks[row] & POSITION_BITS] >= needed[origin]:
                marks[row] |= SITEWIDE
        start = stop
