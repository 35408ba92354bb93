"""What leaves each page: its number of out-links, and their total weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array, Weights, add_exactly, kernel
from crawlrank.graphs.blocks.block import Block


class Outflow(NamedTuple):
    """By page. Weights are counted in units of the page's heaviest link, so no total overflows or vanishes."""

    degree: Array
    heaviest: Array | None = None
    weight: Array | None = None
    evaporating: Array | None = None  # the part of `weight` whose share teleports

    def total(self, pages: slice | Array) -> Array:
        """What a page's score is divided by, to give the flow along a link of relative weight 1."""
        return self.degree[pages].astype(np.float64) if self.weight is None else self.weight[pages]

    def relative_weights(self, block: Block, allocate: Allocate) -> Array | None:
        """Each link's weight divided by that of its source's heaviest link, or None if all links weigh 1."""
        if block.weights is None or self.heaviest is None:
            return None
        relative = allocate(len(block.sources), np.float64)
        _divide(block.sources, block.weights, self.heaviest, relative)
        return relative


def outflow(blocks: Sequence[Block]) -> Outflow:
    pages = blocks[-1].pages.stop
    degree = np.zeros(pages, np.int64)
    heaviest = None if blocks[0].weights is None else np.zeros(pages)
    for block in blocks:
        _count(block.sources, block.weights, degree, heaviest)
    evaporating = _count_evaporating(blocks, pages)
    if heaviest is None:
        if evaporating is None:
            return Outflow(degree)
        return Outflow(degree, weight=degree + evaporating, evaporating=evaporating)

    weight = np.zeros(pages)
    if evaporating is not None:
        np.maximum(heaviest, evaporating > 0, out=heaviest)  # an evaporating link weighs 1
        np.divide(evaporating, heaviest, out=evaporating, where=evaporating > 0)
        weight += evaporating
    lost = np.zeros(pages)  # to rounding, in the compensated sums
    for block in blocks:
        _weigh(block.sources, block.weights, heaviest, weight, lost)
    weight += lost
    return Outflow(degree, heaviest, weight, evaporating)


def _count_evaporating(blocks: Sequence[Block], pages: int) -> Array | None:
    if blocks[0].evaporating is None:
        return None
    counts = np.zeros(pages)
    for block in blocks:
        if block.evaporating is not None:
            np.add.at(counts, block.evaporating, 1.0)
    return counts


@kernel
def _count(sources: Array, weights: Weights, degree: Array, heaviest: Weights) -> None:
    for link in range(len(sources)):
        page = sources[link]
        degree[page] += 1
        if weights is not None:
            heaviest[page] = max(heaviest[page], weights[link])


@kernel
def _weigh(sources: Array, weights: Weights, heaviest: Weights, total: Array, lost: Array) -> None:
    for link in range(len(sources)):
        page = sources[link]
        total[page], lost[page] = add_exactly(total[page], lost[page], weights[link] / heaviest[page])


@kernel
def _divide(sources: Array, weights: Array, heaviest: Array, relative: Array) -> None:
    for link in range(len(sources)):
        relative[link] = weights[link] / heaviest[sources[link]]
