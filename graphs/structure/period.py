"""Periods of strong components. A period is the gcd of the lengths of all cycles.

That equals the gcd, over the component's links u to v, of level(u) + 1 - level(v), where the levels are those
of a breadth-first search from any of its pages. So one search gives it, and no cycle has to be listed.
"""

import math

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.structure.adjacency import Adjacency


def periods(links: Adjacency, component: Array, firsts: Array) -> tuple[Array, Array]:
    """The period of the component of each of these pages; and the pages' levels, wherever that period is above 1."""
    levels, queue = _search_arrays(len(component))
    return _periods(*links, component, firsts, levels, queue), levels


def jump_period(outward: Adjacency, reached: Array, landing: Array, dangling: Array) -> tuple[int, Array]:
    """The same for the class labelled 1 in `reached`, whose dangling pages all jump to the `landing` pages."""
    levels, queue = _search_arrays(len(reached))
    levels[landing] = 0
    queue[: len(landing)] = landing
    by_links = _search(*outward, reached, levels, queue, len(landing))
    by_jumps = int(np.gcd.reduce(levels[dangling & (reached == 1)] + 1))  # a jump is a link to level 0
    return math.gcd(by_links, by_jumps), levels


@kernel
def periods_from_levels(offsets: Array, targets: Array, component: Array, count: int, levels: Array) -> Array:
    """The period of each of `count` components, given a finished search of each. It is 0 where there is no cycle."""
    found = np.zeros(count, np.int64)
    for page in range(len(component)):
        own = component[page]
        if found[own] == 1:
            continue
        for link in range(offsets[page], offsets[page + 1]):
            other = targets[link]
            if component[other] == own:
                found[own] = math.gcd(found[own], levels[page] + 1 - levels[other])
    return found


def _search_arrays(pages: int) -> tuple[Array, Array]:
    """The levels, which are -1 until a page is reached, and the queue."""
    return np.full(pages, -1, np.int32), np.empty(pages, np.uint32)


@kernel
def _periods(offsets: Array, neighbours: Array, component: Array, firsts: Array, levels: Array, queue: Array) -> Array:
    found = np.empty(len(firsts), np.int64)
    for index, first in enumerate(firsts):
        levels[first] = 0
        queue[0] = first
        found[index] = _search(offsets, neighbours, component, levels, queue, signed(1))
    return found


@kernel
def _search(offsets: Array, neighbours: Array, labels: Array, levels: Array, queue: Array, count: int) -> int:
    """Search from the `count` queued pages, among those with their label, and return the gcd.

    The search stops once the gcd is 1, so it visits little of a large aperiodic component.
    """
    label = labels[queue[0]]
    period = 0
    done = 0
    while done < count and period != 1:
        page = queue[done]
        done += 1
        for link in range(offsets[page], offsets[page + 1]):
            other = neighbours[link]
            if labels[other] != label:
                continue
            if levels[other] < 0:
                levels[other] = levels[page] + 1
                queue[count] = other
                count += 1
            else:
                period = math.gcd(period, levels[page] + 1 - levels[other])
    return period
