"""Strong and weak components of a graph that is too large to hand to igraph whole.

A search over the adjacency arrays takes a few nanoseconds a link and no copy, so the graph is first peeled by
forward and backward searches. The unsettled pages that reach a pivot become a group. Those of the group that
the pivot reaches in turn are its strong component, and are settled. No component spans two groups, so links
between groups drop out. A pass over all groups takes linear time, and the first one settles the giant
component. Once the remaining links are within igraph's budget, igraph finds every component that is left.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.structure.adjacency import Adjacency, bfs_relabel
from crawlrank.graphs.structure.with_igraph import IGRAPH_LINKS, strong_labels_by_igraph


class Components(NamedTuple):
    """Numbered by falling size, then by first page."""

    of_page: Array
    sizes: Array
    first_pages: Array


def strong_labels(inward: Adjacency, outward: Adjacency) -> Array:
    """For each page, some page of its strong component: the same one for the whole component."""
    # An unsettled page's state is the number of its group. A settled page's is ~p, for a page p of its component.
    # A page without in-links or without out-links is settled from the start.
    degree_product = inward.degrees().astype(np.float32) * outward.degrees().astype(np.float32)
    state = np.where(degree_product > 0, np.int32(0), ~np.arange(inward.pages, dtype=np.int32))
    # The page with most links both ways is very likely in the giant component, so it goes first.
    pivots = np.append(degree_product.argmax(), np.flatnonzero(degree_product))
    del degree_product
    random = np.random.default_rng(0)
    links = np.empty((2, IGRAPH_LINKS), np.uint32)
    while (count := _links_within_groups(*inward, state, links[0], links[1])) > IGRAPH_LINKS:
        _peel(*inward, *outward, state, state.copy(), pivots)
        # Random pivots split groups as they split a quicksort, so chains of components take few passes.
        pivots = random.permutation(np.flatnonzero(state >= 0))

    labels = np.where(state < 0, ~state, np.arange(len(state), dtype=np.int32))
    pages, ends = np.unique(links[:, :count].ravel(), return_inverse=True)
    membership = strong_labels_by_igraph(len(pages), ends[:count], ends[count:])
    representative = np.empty(len(pages), np.int32)
    representative[membership] = pages
    labels[pages] = representative[membership]
    return labels


def numbered(labels: Array) -> Components:
    """Number the groups of pages that share a label. Labels must be below the number of pages."""
    numbers, sizes, first_pages = _number_by_first_page(labels)
    order = stable_order(~sizes)
    final_number = np.empty(len(order), np.int32)
    final_number[order] = np.arange(len(order), dtype=np.int32)
    return Components(final_number[numbers], sizes[order], first_pages[order])


@kernel
def tally(offsets: Array, sources: Array, component: Array, count: int) -> tuple[Array, Array, Array]:
    """For each strong component: its inner links, whether a link leaves it, and a label of its weak component.

    The weak components come from union-find over the strong ones, in the same pass over the in-links.
    """
    inner = np.zeros(count, np.int64)
    leaks = np.zeros(count, np.bool_)
    parent = np.empty(count, np.int32)
    for own in range(count):
        parent[own] = own
    for page in range(len(component)):
        own = component[page]
        inside = 0
        for link in range(offsets[page], offsets[page + 1]):
            other = component[sources[link]]
            if other == own:
                inside += 1
                continue
            leaks[other] = True
            root = own
            while parent[root] != parent[other]:  # Rem's algorithm: climb on the side with the larger parent
                if parent[root] < parent[other]:
                    root, other = other, root
                above = parent[root]
                parent[root] = parent[other]
                if above == root:
                    break
                root = above
        inner[own] += inside
    for own in range(count):
        parent[own] = parent[parent[own]]  # parents are lower numbers, and so are resolved already
    return inner, leaks, parent


@kernel
def _peel(
    in_offsets: Array, sources: Array, out_offsets: Array, targets: Array, state: Array, before: Array, pivots: Array
) -> None:
    """Split each group once, at the first pivot in it. `before` is the state when this pass began."""
    queue = np.empty(len(state), np.uint32)
    for pivot in pivots:
        group = signed(state[pivot])
        if group >= 0 and group == before[pivot]:
            queue[0] = pivot
            state[pivot] = ~pivot
            bfs_relabel(in_offsets, sources, state, queue, signed(1), group, pivot + 1)
            bfs_relabel(out_offsets, targets, state, queue, signed(1), pivot + 1, ~pivot)


@kernel
def _links_within_groups(
    offsets: Array, sources: Array, state: Array, found_sources: Array, found_targets: Array
) -> int:
    """Collect these links and count them. If they do not fit, stop and return one more than would fit."""
    count = 0
    for page in range(len(state)):
        if state[page] >= 0:
            for link in range(offsets[page], offsets[page + 1]):
                if state[sources[link]] == state[page] and sources[link] != page:
                    if count == len(found_sources):
                        return count + 1
                    found_sources[count] = sources[link]
                    found_targets[count] = page
                    count += 1
    return count


@kernel
def _number_by_first_page(labels: Array) -> tuple[Array, Array, Array]:
    """Each page's group, and each group's size and first page."""
    pages = len(labels)
    number_plus_one = np.zeros(pages, np.uint32)  # by label; 0 until the label is met
    numbers = np.empty(pages, np.uint32)
    sizes = np.zeros(pages, np.uint32)
    first_pages = np.empty(pages, np.uint32)
    count = 0
    for page in range(pages):
        if number_plus_one[labels[page]] == 0:
            first_pages[count] = page
            count += 1
            number_plus_one[labels[page]] = count
        numbers[page] = number_plus_one[labels[page]] - 1
        sizes[numbers[page]] += 1
    return numbers, sizes[:count], first_pages[:count]
