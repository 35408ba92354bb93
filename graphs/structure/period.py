"""Periods: the gcd, over links u to v, of level(u) + 1 - level(v) in a breadth-first search."""

import math

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.structure.adjacency import Adjacency


def periods(links: Adjacency, component: Array, firsts: Array) -> tuple[Array, Array]:
    """The period of the component of each of these pages; and the pages' levels, wherever that period is above 1."""
    levels, queue = _room(len(component))
    return _periods(*links, component, firsts, levels, queue), levels


def jump_period(outward: Adjacency, reached: Array, landing: Array, dangling: Array) -> tuple[int, Array]:
    """The same for the class labelled 1 in `reached`, whose dangling pages all jump to the `landing` pages."""
    levels, queue = _room(len(reached))
    levels[landing], queue[: len(landing)] = 0, landing
    by_links = _search(*outward, reached, levels, queue, len(landing))
    return math.gcd(by_links, int(np.gcd.reduce(levels[dangling & (reached == 1)] + 1))), levels


def _room(pages: int) -> tuple[Array, Array]:
    return np.full(pages, -1, np.int32), np.empty(pages, np.uint32)


@kernel
def _periods(offsets: Array, neighbours: Array, component: Array, firsts: Array, levels: Array, queue: Array) -> Array:
    found = np.empty(len(firsts), np.int64)
    for index, first in enumerate(firsts):
        levels[first], queue[0] = 0, first
        found[index] = _search(offsets, neighbours, component, levels, queue, signed(1))
    return found


@kernel
def _search(offsets: Array, neighbours: Array, labels: Array, levels: Array, queue: Array, count: int) -> int:
    """The gcd within the label of the queued pages. It stops at 1, so an aperiodic giant is barely visited."""
    period, done, label = 0, 0, labels[queue[0]]
    while done < count and period != 1:
        page = queue[done]
        done += 1
        for link in range(offsets[page], offsets[page + 1]):
            other = neighbours[link]
            if labels[other] != label:
                continue
            if levels[other] < 0:
                levels[other], queue[count] = levels[page] + 1, other
                count += 1
            else:
                period = math.gcd(period, levels[page] + 1 - levels[other])
    return period
