"""Strong components by igraph, on a graph first shrunk to a size that igraph loads quickly; and weak ones.

igraph takes about 170 ns and over 40 bytes for each link it is given, where a search over our
arrays takes a few nanoseconds and no copy. So a large graph is peeled first. A pivot claims the
open pages that reach it, as a group; those of them that it reaches in turn are its component.
No component spans two groups, so links between groups drop out. A round of peeling is linear,
and the first one settles the giant component. igraph then finds every component that is left.
"""

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.structure.adjacency import Adjacency, bfs_relabel

IGRAPH_LINKS = 200_000


def strong_labels(inward: Adjacency, outward: Adjacency) -> Array:
    """For each page, some page of its strong component: the same one for the whole component."""
    import igraph

    # An open page holds the number of its group. A settled page holds ~p, for a page p of its component.
    busy = np.diff(inward.offsets).astype(np.float32) * np.diff(outward.offsets).astype(np.float32)
    state = np.where(busy > 0, np.int32(0), ~np.arange(len(busy), dtype=np.int32))
    pivots = np.append(busy.argmax(), np.flatnonzero(busy))
    del busy
    random = np.random.default_rng(0)
    links = np.empty((2, IGRAPH_LINKS), np.uint32)
    while (count := _open_links(*inward, state, links[0], links[1])) > IGRAPH_LINKS:
        _peel(*inward, *outward, state, state.copy(), pivots)
        # Random pivots split groups as they split a quicksort, so chains of components take few rounds.
        pivots = random.permutation(np.flatnonzero(state >= 0))

    labels = np.where(state < 0, ~state, np.arange(len(state), dtype=np.int32))
    pages, ends = np.unique(links[:, :count].ravel(), return_inverse=True)
    rest = igraph.Graph(len(pages), zip(ends[:count].data, ends[count:].data, strict=True), directed=True)
    membership = np.array(rest.connected_components("strong").membership, np.int64)
    representative = np.empty(len(pages), np.int32)
    representative[membership] = pages
    labels[pages] = representative[membership]
    return labels


def numbered(labels: Array) -> tuple[Array, Array, Array]:
    """Number groups by falling size, then by first page. Return each page's number, and each group's size and page."""
    numbers, sizes, firsts = _in_page_order(labels)
    order = stable_order(~sizes)
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place[numbers], sizes[order], firsts[order]


@kernel
def tally(offsets: Array, sources: Array, component: Array, count: int) -> tuple[Array, Array, Array]:
    """For each strong component: its inner links, whether a link leaves it, and a label of its weak component.

    Weak components come from union-find in this same pass, since igraph would need every link for them.
    """
    inner, leaks, parent = np.zeros(count, np.int64), np.zeros(count, np.bool_), np.empty(count, np.int32)
    for own in range(count):
        parent[own] = own
    for page in range(len(component)):
        own, inside = component[page], 0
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
                above, parent[root] = parent[root], parent[other]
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
    queue = np.empty(len(state), np.uint32)
    for pivot in pivots:
        group = signed(state[pivot])
        if group >= 0 and group == before[pivot]:
            queue[0], state[pivot] = pivot, ~pivot
            bfs_relabel(in_offsets, sources, state, queue, signed(1), group, pivot + 1)
            bfs_relabel(out_offsets, targets, state, queue, signed(1), pivot + 1, ~pivot)


@kernel
def _open_links(offsets: Array, sources: Array, state: Array, found_sources: Array, found_targets: Array) -> int:
    """Collect the links inside groups. A count above the room for them means that there are too many."""
    count = 0
    for page in range(len(state)):
        if state[page] >= 0:
            for link in range(offsets[page], offsets[page + 1]):
                if state[sources[link]] == state[page] and sources[link] != page:
                    if count == len(found_sources):
                        return count + 1
                    found_sources[count], found_targets[count] = sources[link], page
                    count += 1
    return count


@kernel
def _in_page_order(labels: Array) -> tuple[Array, Array, Array]:
    pages, count = len(labels), 0
    seen, numbers = np.zeros(pages, np.uint32), np.empty(pages, np.uint32)
    sizes, firsts = np.zeros(pages, np.uint32), np.empty(pages, np.uint32)
    for page in range(pages):
        if seen[labels[page]] == 0:
            firsts[count] = page
            count += 1
            seen[labels[page]] = count
        numbers[page] = seen[labels[page]] - 1
        sizes[numbers[page]] += 1
    return numbers, sizes[:count], firsts[:count]
