"""The few rows and counts that a report shows. Their number does not grow with the graph."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import largest
from crawlrank.graphs.structure.analysis import REGIONS

Rows = list[dict[str, Any]]
EXAMPLES, SCAN = 3, 1 << 16


def best_pages(solution: Solution, count: int, only_dangling: bool = False) -> Rows:
    structure, (scores, order) = solution.graph.structure, solution.ranked
    places = np.empty(0, np.int64)
    for start in range(0, len(order), SCAN):
        wanted = (structure.out_degree[order[start : start + SCAN]] == 0) | (not only_dangling)
        places = np.append(places, start + np.flatnonzero(wanted))[:count]
        if len(places) == count:
            break
    pages = order[places]
    return _rows(
        position=places + 1,
        node=solution.graph.label_index.printable(pages).to_pylist(),
        rank=scores[pages],
        in_degree=structure.in_degree[pages],
        out_degree=structure.out_degree[pages],
        region=[REGIONS[region] for region in structure.region[pages]],
    )


def leading_components(solution: Solution, largest_count: int, trap_count: int) -> tuple[Rows, Rows]:
    """The largest components with a cycle, and the traps that hold the most rank; each with its best pages."""
    structure, mass = solution.graph.structure, solution.component_ranks[0]
    closed = np.flatnonzero(structure.closed)
    first, traps = np.arange(min(largest_count, len(mass))), closed[largest(mass[closed], trap_count)]
    rows = np.append(first, traps)
    numbers, slots = np.unique(structure.number[rows], return_inverse=True)
    best = _best_of_each(_slots(solution, numbers), solution.scores, len(numbers))[slots]
    found = _rows(
        **{name: getattr(structure, name)[rows] for name in ("number", "size", "links", "period", "closed")},
        region=[REGIONS[region] for region in structure.region[structure.first_page[rows]]],
        rank=mass[rows],
        page_share=structure.size[rows] / len(solution.scores),
        examples=[solution.graph.label_index.printable(pages[pages >= 0]).to_pylist() for pages in best],
    )
    return found[: len(first)], found[len(first) :]


def links_among(solution: Solution, numbers: list[int]) -> Array:
    """Entry (i, j) counts the links from the i-th of these components to the j-th."""
    slots, counts = _slots(solution, np.array(numbers, np.int64)), np.zeros((len(numbers), len(numbers)), np.int64)
    for block in solution.graph.blocks if len(numbers) > 1 else ():
        _count_links(block.offsets, block.sources, block.first, slots, counts)
    return counts


def doubling_counts(values: Array) -> list[int]:
    """How many of the integers are 0, 1, 2 to 3, 4 to 7, and so on."""
    return list(np.trim_zeros(_count_bit_lengths(values), "b").tolist())


def rank_counts(solution: Solution) -> dict[int, int]:
    """How many pages have from 2**k to 2**(k + 1) times the average rank. The lowest k takes all that are below."""
    (scores, order), pages = solution.ranked, len(solution.scores)
    high, low = (math.floor(math.log2(max(scores[page] * pages, 2.0**-12))) for page in (order[0], order[-1]))
    reaching = [
        bisect_right(order, -(2.0**k), key=lambda page: -scores[page] * pages) for k in range(low + 1, high + 1)
    ]
    return dict(zip(range(low, high + 1), (-np.diff([pages, *reaching, 0])).tolist(), strict=True))


def certain_positions(solution: Solution) -> tuple[int, int]:
    """How many top positions the bound proves; and how many, if pages that tie exactly may be in any order.

    Two scores' errors total at most the bound. So a page that leads the next by more leads all later ones in truth.
    """
    (scores, order), first_tie, proven = solution.ranked, len(solution.scores), 0
    for start in range(0, len(order), SCAN):
        gaps = -np.diff(scores[order[start : start + SCAN + 1]])
        wide, close = gaps > solution.error_bound, np.flatnonzero((gaps > 0) & (gaps <= solution.error_bound))
        first_tie = min([first_tie, *(start + np.flatnonzero(~wide)[:1]).tolist()])
        proven = max([proven, *(start + 1 + np.flatnonzero(wide[: close[0] if len(close) else None])[-1:]).tolist()])
        if len(close):
            return first_tie, proven
    return first_tie, len(order)


def _rows(**columns: Any) -> Rows:
    lists = [column if isinstance(column, list) else column.tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*lists, strict=True)]


def _slots(solution: Solution, numbers: Array) -> Array:
    """By page, the place of its component among fewer than 128, or -1. A byte a page stays in cache."""
    slot_of = np.full(int(numbers.max(initial=0)) + 2, -1, np.int8)
    slot_of[numbers] = np.arange(len(numbers))
    return slot_of.take(solution.graph.structure.component, mode="clip")


@kernel
def _best_of_each(slots: Array, scores: Array, count: int) -> Array:
    best, least = np.full((count, EXAMPLES), -1), np.full(count, -1.0)
    for page, slot in enumerate(slots):
        if slot >= 0 and scores[page] > least[slot]:
            own, place = best[slot], EXAMPLES - 1
            while place and (own[place - 1] < 0 or scores[own[place - 1]] < scores[page]):
                own[place] = own[place - 1]
                place -= 1
            own[place] = page
            least[slot] = scores[own[-1]] if own[-1] >= 0 else -1.0
    return best


@kernel
def _count_links(offsets: Array, sources: Array, first: int, slots: Array, counts: Array) -> None:
    for row in range(len(offsets) - 1):
        own = slots[first + row]
        if own >= 0:
            for link in range(offsets[row], offsets[row + 1]):
                other = slots[sources[link]]
                if other != own and other >= 0:
                    counts[other, own] += 1


@kernel
def _count_bit_lengths(values: Array) -> Array:
    counts = np.zeros(65, np.int64)
    for value in values:
        counts[64 - leading_zeros(value)] += 1
    return counts
