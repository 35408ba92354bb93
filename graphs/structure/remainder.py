"""The graph that is left once passes have settled most pages. It is copied, and searched at random.

All settled pages are one node. A second stands for all *leaves*: dangling pages that only settled pages link to,
which are most pages of a host graph. Every other page is a node of its own, in the order of the pages.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.extraction import Extraction, Piece
from crawlrank.graphs.structure.page_sets import has_page
from crawlrank.graphs.structure.workspace import Workspace

SETTLED, LEAVES, FIRST_OWN_NODE = range(3)


class Remainder(NamedTuple):
    inward: Adjacency
    out_degree: Array  # by node
    page_in_degree: Array
    node_of_page: Array | None = None  # None if nothing is contracted, so that nodes are pages

    @property
    def has_leaves(self) -> bool:
        """Without any, their node has no links and no page."""
        return bool(self.inward.offsets[LEAVES + 1] > self.inward.offsets[LEAVES])

    def outward(self, allocate: Allocate, run: Threads) -> Adjacency:
        return self.inward.reversed(self.out_degree, allocate, run)

    def by_page(self, by_node: Array) -> Array:
        return by_node if self.node_of_page is None else by_node[self.node_of_page]

    def nodes_of(self, pages: Array) -> Array:
        return pages if self.node_of_page is None else self.node_of_page[pages]


def load_remainder(workspace: Workspace, extraction: Extraction | None) -> Remainder:
    """Without an extraction, it is the whole graph."""
    out_degree = workspace.load_out_degree()
    if extraction is None:
        inward = Adjacency.inward(workspace.load_blocks(), workspace.pages, int(out_degree.sum()), workspace.allocate)
        return Remainder(inward, out_degree, inward.degrees(workspace.allocate))

    allocate = workspace.allocate
    settled = extraction.load_settled()
    feeders = np.zeros_like(settled)
    for name in extraction.feeders:
        feeders |= workspace.exchange.load(name)["feeders"]
    pieces = [Piece(**workspace.exchange.load(name)) for name in extraction.pieces]
    in_degree = np.concatenate([piece.in_degree for piece in pieces], out=allocate(workspace.pages, np.uint32))
    borders = np.cumsum([0, *(len(piece.in_degree) for piece in pieces)]).tolist()

    node_of_page = allocate(workspace.pages, np.uint32)
    nodes = FIRST_OWN_NODE
    for piece, first in zip(pieces, borders, strict=False):
        nodes = _number_nodes(piece.in_degree, piece.kept_degree, first, settled, out_degree, node_of_page, nodes)
    # A node has at most one link from the settled pages and one to them, beside those that were kept.
    most_links = 2 * nodes + sum(len(piece.sources) for piece in pieces)
    offsets = allocate(nodes + 1, np.uint64)
    neighbours = allocate(most_links, np.uint32)
    node_out_degree = np.zeros(nodes, out_degree.dtype)
    _fill_shared_rows(feeders, node_of_page, offsets, neighbours, node_out_degree)
    for piece, first in zip(pieces, borders, strict=False):
        _fill_own_rows(*piece, first, node_of_page, offsets, neighbours, node_out_degree)
    return Remainder(Adjacency(offsets, neighbours[: offsets[-1]]), node_out_degree, in_degree, node_of_page)


@kernel
def _number_nodes(
    in_degree: Array, kept_degree: Array, first: int, settled: Array, out_degree: Array, node_of_page: Array, nodes: int
) -> int:
    """Give a piece's pages their nodes, and return how many nodes there are then."""
    for row in range(len(in_degree)):
        page = first + row
        is_settled = has_page(settled, page)
        is_leaf = (out_degree[page] == 0) & (in_degree[row] > 0) & (kept_degree[row] == 0)
        node_of_page[page] = SETTLED if is_settled else LEAVES if is_leaf else nodes
        nodes += not (is_settled | is_leaf)
    return nodes


@kernel
def _fill_shared_rows(
    feeders: Array, node_of_page: Array, offsets: Array, neighbours: Array, out_degree: Array
) -> None:
    """The settled pages' node links to itself, as they do among themselves, and to the leaves if there are any."""
    offsets[SETTLED] = 0
    neighbours[0] = SETTLED
    count = 1
    leaves = 0
    for page, node in enumerate(node_of_page):
        leaves += node == LEAVES
        if has_page(feeders, page):
            neighbours[count] = node
            out_degree[node] += 1
            count += 1
    offsets[LEAVES] = count
    neighbours[count] = SETTLED
    offsets[FIRST_OWN_NODE] = count + (leaves > 0)
    out_degree[SETTLED] = 1 + (leaves > 0)


@kernel
def _fill_own_rows(
    in_degree: Array,
    kept_degree: Array,
    sources: Array,
    first: int,
    node_of_page: Array,
    offsets: Array,
    neighbours: Array,
    out_degree: Array,
) -> None:
    """Add the in-links of a piece's pages, and count them at their sources. Each row's sources still ascend."""
    link = 0
    for row in range(len(in_degree)):
        node = node_of_page[first + row]
        if node < FIRST_OWN_NODE:
            continue
        count = signed(offsets[node])
        if in_degree[row] > kept_degree[row]:
            neighbours[count] = SETTLED
            out_degree[SETTLED] += 1
            count += 1
        for _ in range(kept_degree[row]):
            source = node_of_page[sources[link]]
            neighbours[count] = source
            out_degree[source] += 1
            count += 1
            link += 1
        offsets[node + 1] = count
