"""Whether hubs and authorities are unique.

Put two hubs in one group if they link to the same page. Within a group the leading eigenvalue is simple, by Perron
and Frobenius. So the answer is unique unless two groups tie for the greatest eigenvalue. The iteration starts with
a share in every group, and ends with one in each that ties, whose Rayleigh quotient then shows the tie.
"""

from collections.abc import Sequence

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.measures.senders import Senders, slot_of
from crawlrank.graphs.model.block_graph import BlockGraph

TIE = 1e-9  # eigenvalues that are relatively this close count as equal
# A group that ties has at least 1 / pages of the squared hub scores. One that has less than this is what is left of
# the start.
LEAST_SHARE = 1e-14


def leading_groups(graph: BlockGraph, hubs: Array, authorities: Sequence[Array]) -> int:
    """The number of groups that tie. `hubs` are by slot, and `authorities`, by block, are A' times them."""
    senders = Senders.of(graph.outflow.degree)
    parent = np.arange(len(hubs), dtype=np.uint32)
    authority_squares = np.zeros(len(hubs))
    for block, authority in zip(graph.blocks, authorities, strict=True):
        _join_sources(block.offsets, block.sources, senders.table, authority, parent, authority_squares)
    return _count_ties(parent, hubs, authority_squares)


@kernel
def _root(parent: Array, slot: int) -> int:
    """In a union-find forest, whose paths this halves."""
    node = np.uint32(slot)
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node  # type: ignore[return-value]


@kernel
def _join_sources(
    offsets: Array, sources: Array, senders: Array, authority: Array, parent: Array, authority_squares: Array
) -> None:
    """Put each page's sources in one group, and add its squared authority to one of them."""
    for row in range(len(authority)):
        if offsets[row] == offsets[row + 1]:
            continue
        root = _root(parent, slot_of(senders, sources[offsets[row]]))
        for link in range(offsets[row], offsets[row + 1]):
            slot = slot_of(senders, sources[link])
            if parent[slot] != root:
                other = _root(parent, slot)
                parent[max(root, other)] = min(root, other)
                root = min(root, other)
        authority_squares[root] += authority[row] ** 2


@kernel
def _count_ties(parent: Array, hubs: Array, authority_squares: Array) -> int:
    hub_squares = np.zeros(len(hubs))
    for slot in range(len(hubs)):
        root = _root(parent, slot)
        hub_squares[root] += hubs[slot] ** 2
        if root != slot:
            authority_squares[root] += authority_squares[slot]
    least = LEAST_SHARE * hub_squares.sum()
    greatest = 0.0
    for root in range(len(hubs)):
        if hub_squares[root] > least:
            greatest = max(greatest, authority_squares[root] / hub_squares[root])
    ties = 0
    for root in range(len(hubs)):
        ties += hub_squares[root] > least and authority_squares[root] >= (1 - TIE) * greatest * hub_squares[root]
    return ties
