"""Strong and weak components of a graph that is too large to hand to igraph whole.

A search over the adjacency arrays takes a few nanoseconds a link and no copy, so the graph is first peeled by
forward and backward searches. The unsettled pages that reach a pivot become a group. Those of the group that
the pivot reaches in turn are its strong component, and are settled. No component spans two groups, so links
between groups drop out. A pass over all groups takes linear time, and the first one settles the giant
component. Once the remaining links are within igraph's budget, igraph finds every component that is left.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.structure.adjacency import Adjacency, bfs_relabel
from crawlrank.graphs.structure.page_sets import pages_in
from crawlrank.graphs.structure.with_igraph import IGRAPH_LINKS, strong_labels_by_igraph

ALONE = -1  # the label of a page that is a group of its own


class Components(NamedTuple):
    """Numbered by falling size, then by first page."""

    of_page: Array
    sizes: Array
    first_pages: Array


def strong_labels(inward: Adjacency, outward: Adjacency) -> Array:
    """For each page, some page of its strong component: the same one for the whole component."""
    # An unsettled page's state is the number of its group. A settled page's is ~p, for a page p of its component.
    # A page without in-links or without out-links is settled from the start.
    degree_product = inward.degrees().astype(np.float32)
    degree_product *= outward.degrees()
    state = np.arange(-1, ~inward.pages, -1, dtype=np.int32)
    state[degree_product > 0] = 0
    # The page with most links both ways is very likely in the largest component, so it goes first.
    pivots = np.append(np.uint32(degree_product.argmax()), pages_in(state >= 0))
    del degree_product
    random = np.random.default_rng(0)
    links = np.empty((2, IGRAPH_LINKS), np.uint32)
    while (count := _links_within_groups(*inward, state, links[0], links[1])) > IGRAPH_LINKS:
        _peel(*inward, *outward, state, state.copy(), pivots)
        # Random pivots split groups as they split a quicksort, so chains of components take few passes.
        pivots = pages_in(state >= 0)
        random.shuffle(pivots)

    labels = np.arange(len(state), dtype=np.int32)
    np.invert(state, out=labels, where=state < 0)
    pages, ends = np.unique(links[:, :count].ravel(), return_inverse=True)
    membership = strong_labels_by_igraph(len(pages), ends[:count], ends[count:])
    representative = np.empty(len(pages), np.int32)
    representative[membership] = pages
    labels[pages] = representative[membership]
    return labels


def numbered(labels: Array, allocate: Allocate = np.empty) -> Components:
    """Number the groups of pages that share a label. Labels must be `ALONE` or below the number of pages."""
    # Most groups are single pages. They come last, in the order of the pages, so only the others are sorted.
    place_of_label, sizes, first_pages, singles = _larger_groups(labels)
    order = stable_order(~sizes)
    larger = len(order)
    number_of_place = np.empty(larger, np.int32)
    number_of_place[order] = np.arange(larger, dtype=np.int32)
    found = Components(
        allocate(len(labels), np.int32), allocate(larger + singles, np.uint32), allocate(larger + singles, np.uint32)
    )
    found.sizes[:larger] = sizes[order]
    found.sizes[larger:] = 1
    found.first_pages[:larger] = first_pages[order]
    _number_pages(labels, place_of_label, number_of_place, found.of_page, found.first_pages)
    return found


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
        if inside:  # most of the array is then never touched, and takes no memory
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
def _larger_groups(labels: Array) -> tuple[Array, Array, Array, int]:
    """List the groups of more than one page, by first page.

    Return ~place in that list for each of their labels, their sizes and first pages, and the number of other pages.
    """
    by_label = np.zeros(len(labels), np.int32)  # a group's size, until it is listed
    for label in labels:
        if label != ALONE:
            by_label[label] += 1
    sizes = np.empty(len(labels) // 2, np.uint32)
    first_pages = np.empty(len(labels) // 2, np.uint32)
    count = 0
    singles = len(labels)
    for page, label in enumerate(labels):
        if label != ALONE and by_label[label] > 1:
            sizes[count] = by_label[label]
            first_pages[count] = page
            singles -= by_label[label]
            by_label[label] = ~count
            count += 1
    return by_label, sizes[:count], first_pages[:count], singles


@kernel
def _number_pages(
    labels: Array, place_of_label: Array, number_of_place: Array, numbers: Array, first_pages: Array
) -> None:
    """Fill `numbers`, and the `first_pages` of the groups of one page."""
    count = len(number_of_place)
    for page, label in enumerate(labels):
        if label != ALONE and place_of_label[label] < 0:
            numbers[page] = number_of_place[~place_of_label[label]]
        else:
            numbers[page] = count
            first_pages[count] = page
            count += 1
