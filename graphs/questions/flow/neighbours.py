"""For each of some pages, the few links that bring it most rank and the few that take most away, in one pass."""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed, unsigned
from crawlrank.graphs.blocks.block import source_ahead
from crawlrank.graphs.model.solution import Solution


class Neighbours(NamedTuple):
    """A row for each page asked for, with most flow first. All links between the same two pages count as one."""

    pages: Array  # at the other end; -1 fills the places left over
    weights: Array  # in units of the source's heaviest link, as in `Outflow`
    counts: Array  # the number of all its neighbours on this side


def leading_neighbours(solution: Solution, pages: Array, most: int) -> tuple[Neighbours, Neighbours]:
    """The in-links and the out-links of fewer than 65,536 pages. Of equal out-links, those to better pages lead."""
    graph = solution.graph
    outflow = graph.outflow
    slots = np.zeros(len(graph), np.uint16)  # from 1. Every link looks its source up here, so it is kept small
    slots[pages] = np.arange(1, len(pages) + 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # a dangling page is no link's source
        rank_per_weight = solution.scores / (outflow.degree if outflow.weight is None else outflow.weight)

    shape = 2, len(pages) + 1, most  # by side (in, then out), slot and place
    others = np.full(shape, -1, np.int32)
    weights = np.zeros(shape)
    keys = np.full((*shape, 2), -1.0)
    counts = np.zeros(shape[:2], np.uint32)
    for block in graph.blocks:
        heaviest = None if block.weights is None else outflow.heaviest
        links = block.offsets, block.sources, block.weights, block.first
        _gather(*links, heaviest, slots, rank_per_weight, solution.scores, others, weights, keys, counts)
    inward, outward = (Neighbours(others[side, 1:], weights[side, 1:], counts[side, 1:]) for side in range(2))
    return inward, outward


@kernel
def _gather(
    offsets: Array,
    sources: Array,
    link_weights: Weights,
    first: int,
    heaviest: Weights,
    slots: Array,
    rank_per_weight: Array,
    scores: Array,
    others: Array,
    weights: Array,
    keys: Array,
    counts: Array,
) -> None:
    """Each list is kept in order by insertion. Its `keys` are pairs, whose second number settles ties."""
    last = others.shape[2] - 1
    inward, outward = signed(0), signed(1)  # numba would compile `_insert` once for each literal
    for row in range(len(offsets) - 1):
        target = first + row
        target_slot = slots[target]
        stop = unsigned(offsets[row + 1])
        weight = 0.0
        for link in range(unsigned(offsets[row]), stop):
            prefetch(slots, source_ahead(sources, link))
            source = sources[link]
            source_slot = slots[source]
            if not (source_slot | target_slot):
                continue
            weight += 1.0 if link_weights is None else link_weights[link] / heaviest[source]
            following = link + unsigned(1)
            if following < stop and sources[following] == source:  # a repeated link's rows follow each other
                continue
            if target_slot:
                counts[inward, target_slot] += 1
                flow = weight * rank_per_weight[source]
                if flow > keys[inward, target_slot, last, 0]:
                    _insert(others, weights, keys, inward, target_slot, signed(source), weight, flow, 0.0)
            if source_slot:
                counts[outward, source_slot] += 1
                least = keys[outward, source_slot, last, 0]
                if weight > least or (weight == least and scores[target] > keys[outward, source_slot, last, 1]):
                    _insert(others, weights, keys, outward, source_slot, target, weight, weight, scores[target])
            weight = 0.0


@kernel
def _insert(
    others: Array, weights: Array, keys: Array, side: int, slot: int, other: int, weight: float, key: float, tie: float
) -> None:
    """Put a neighbour in its place in a list, whose last one it is known to beat."""
    place = others.shape[2] - 1
    while place and (keys[side, slot, place - 1, 0], keys[side, slot, place - 1, 1]) < (key, tie):
        others[side, slot, place] = others[side, slot, place - 1]
        weights[side, slot, place] = weights[side, slot, place - 1]
        keys[side, slot, place, 0] = keys[side, slot, place - 1, 0]
        keys[side, slot, place, 1] = keys[side, slot, place - 1, 1]
        place -= 1
    others[side, slot, place] = other
    weights[side, slot, place] = weight
    keys[side, slot, place, 0] = key
    keys[side, slot, place, 1] = tie
