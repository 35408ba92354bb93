"""The few rows and counts that a report shows. Their number does not grow with the graph."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.intrinsics import leading_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.model.page_details import SOUND, STATES
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import largest
from crawlrank.graphs.structure.analysis import REGIONS

ReportRows = list[dict[str, Any]]
EXAMPLES = 3  # pages that are named for each component
SCAN = 1 << 16  # pages that are looked at in one go, by searches from the top that usually end early


def best_pages(solution: Solution, count: int, only_dangling: bool = False) -> ReportRows:
    structure = solution.graph.structure
    scores, order = solution.ranked
    places = np.empty(0, np.int64)
    for start in range(0, len(order), SCAN):
        scanned = np.arange(start, min(start + SCAN, len(order)))
        if only_dangling:
            scanned = scanned[structure.out_degree[order[scanned]] == 0]
        places = np.append(places, scanned)[:count]
        if len(places) == count:
            break
    pages = order[places]
    states = solution.details.states[pages] if solution.graph.is_crawl else np.full(len(pages), SOUND)
    return _rows(
        **{name: column.to_pylist() for name, column in solution.detail_columns(pages).items()},
        state=[STATES[state] if state != SOUND else "" for state in states],
        position=places + 1,
        node=solution.graph.label_index.printable(pages).to_pylist(),
        rank=scores[pages],
        in_degree=structure.in_degree[pages],
        out_degree=structure.out_degree[pages],
        region=[REGIONS[region] for region in structure.region[pages]],
    )


class LeadingComponents(NamedTuple):
    """Components with a cycle, each with its best pages. Traps are in order of the rank that they hold."""

    by_rank: ReportRows
    by_size: ReportRows
    traps: ReportRows
    periodic_traps: ReportRows


def leading_components(solution: Solution, count: int, trap_count: int) -> LeadingComponents:
    """The first two lists have `count` rows at most, and those of traps `trap_count`."""
    structure = solution.graph.structure
    mass = solution.component_ranks[0]
    traps = np.flatnonzero(structure.closed)
    periodic = traps[structure.period[traps] > 1]
    lists = [
        largest(mass, count),
        np.arange(min(count, len(mass))),  # components are listed by falling size
        traps[largest(mass[traps], trap_count)],
        periodic[largest(mass[periodic], trap_count)],
    ]
    rows = np.unique(np.concatenate(lists))
    best = _best_of_each(_slots(solution, structure.number[rows]), solution.scores, len(rows))
    found = _rows(
        **{name: getattr(structure, name)[rows] for name in ("number", "size", "links", "period", "closed")},
        region=[REGIONS[region] for region in structure.region[structure.first_page[rows]]],
        rank=mass[rows],
        page_share=structure.size[rows] / len(solution.scores),
        examples=[solution.graph.label_index.printable(pages[pages >= 0]).to_pylist() for pages in best],
    )
    return LeadingComponents(*([found[at] for at in np.searchsorted(rows, listed)] for listed in lists))


def links_among(solution: Solution, numbers: list[int]) -> Array:
    """Entry (i, j) counts the links from the i-th of these components to the j-th."""
    counts = np.zeros((len(numbers), len(numbers)), np.int64)
    if len(numbers) < 2:
        return counts
    slots = _slots(solution, np.array(numbers, np.int64))
    for block in solution.graph.blocks:
        _count_links(block.offsets, block.sources, block.first, slots, counts)
    return counts


def doubling_counts(values: Array) -> list[int]:
    """How many of the integers are 0, 1, 2 to 3, 4 to 7, and so on."""
    return list(np.trim_zeros(_count_bit_lengths(values), "b").tolist())


def rank_counts(solution: Solution) -> dict[int, int]:
    """How many pages have from 2**k to 2**(k + 1) times the average rank. The lowest k takes all that are below."""
    scores, order = solution.ranked
    pages = len(scores)

    def power_of_two(page: int) -> int:
        return math.floor(math.log2(max(scores[page] * pages, 2.0**-12)))

    def pages_reaching(k: int) -> int:
        return bisect_right(order, -(2.0**k), key=lambda page: -scores[page] * pages)

    low = power_of_two(order[-1])
    high = power_of_two(order[0])
    reaching = [pages_reaching(k) for k in range(low + 1, high + 1)]
    return dict(zip(range(low, high + 1), (-np.diff([pages, *reaching, 0])).tolist(), strict=True))


def certain_positions(solution: Solution) -> tuple[int, int]:
    """How many top positions the bound proves; and how many, if pages that tie exactly may be in any order.

    Two scores' errors total at most the bound. So a page that leads the next by more leads all later ones in truth.
    """
    scores, order = solution.ranked
    strictly_proven = len(order)
    proven_but_for_ties = 0
    for start in range(0, len(order), SCAN):
        gaps = -np.diff(scores[order[start : start + SCAN + 1]])  # from each page to the next
        is_wide = gaps > solution.error_bound
        if not is_wide.all():
            strictly_proven = min(strictly_proven, start + int(is_wide.argmin()))
        near_ties = np.flatnonzero((gaps > 0) & ~is_wide)
        stop = near_ties[0] if len(near_ties) else len(gaps)
        wide = np.flatnonzero(is_wide[:stop])
        if len(wide):
            proven_but_for_ties = start + int(wide[-1]) + 1
        if len(near_ties):
            return strictly_proven, proven_but_for_ties
    return strictly_proven, len(order)


def _rows(**columns: Any) -> ReportRows:
    lists = [column if isinstance(column, list) else column.tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*lists, strict=True)]


def _slots(solution: Solution, numbers: Array) -> Array:
    """By page, the place of its component in `numbers`, or -1. There must be under 128, so that a byte holds it."""
    slot_of = np.full(int(numbers.max(initial=0)) + 2, -1, np.int8)
    slot_of[numbers] = np.arange(len(numbers))
    return slot_of[np.minimum(solution.graph.structure.component, len(slot_of) - 1)]  # higher numbers get -1


@kernel
def _best_of_each(slots: Array, scores: Array, count: int) -> Array:
    """For each slot, its `EXAMPLES` best pages, kept in order by insertion. -1 fills the places left over."""
    best = np.full((count, EXAMPLES), -1)
    least = np.full(count, -1.0)  # the score that a page must beat to get in
    for page, slot in enumerate(slots):
        if slot >= 0 and scores[page] > least[slot]:
            own = best[slot]
            place = EXAMPLES - 1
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
        counts[64 - leading_zeros(unsigned(value))] += 1
    return counts
