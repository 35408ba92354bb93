"""The fewest links from some start pages to each page."""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.structure.adjacency import Adjacency

UNREACHED = np.iinfo(np.int32).max


class Distances(NamedTuple):
    """By page."""

    depths: Array  # or `UNREACHED`
    via: Array  # the page before it on a shortest path, or -1


def distances(outward: Adjacency, starts: Array) -> Distances:
    return distances_in_order(outward, np.unique(starts))


def distances_in_order(outward: Adjacency, starts: Array) -> Distances:
    """From distinct starts, of which earlier ones are preferred where paths are equally short."""
    return Distances(*_search(*outward, starts.astype(np.uint32, copy=False)))


@kernel
def _search(offsets: Array, targets: Array, starts: Array) -> tuple[Array, Array]:
    """A breadth-first search."""
    pages = len(offsets) - 1
    depth = np.full(pages, UNREACHED, np.int32)
    via = np.full(pages, -1, np.int32)
    queue = np.empty(pages, np.uint32)
    for place, page in enumerate(starts):
        depth[page] = 0
        queue[place] = page
    count = len(starts)
    done = 0
    while done < count:
        page = queue[done]
        done += 1
        for link in range(offsets[page], offsets[page + 1]):
            other = targets[link]
            if depth[other] == UNREACHED:
                depth[other] = depth[page] + 1
                via[other] = page
                queue[count] = other
                count += 1
    return depth, via
