"""What leaves each page: its number of out-links, and their total weight."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, add_exactly, kernel
from crawlrank.graphs.blocks.block import Block, source_ahead
from crawlrank.graphs.errors import InputError

MAX_OUT_LINKS = 2**31 - 1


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
    """One pass over the blocks, and a second if links have weights."""
    last = blocks[-1]
    pages = last.pages.stop
    degree = np.zeros(pages, np.int32)
    lost_degree = np.zeros(pages, np.int32)  # memory that is never written costs nothing
    heaviest = None if last.weights is None else np.zeros(pages)
    links = 0
    lost = []
    for block in blocks:
        _count(block.sources, block.weights, degree, heaviest)
        links += len(block.sources)
        if block.evaporating is not None and len(block.evaporating):
            _count(block.evaporating, block.evaporating_weights, lost_degree, heaviest)
            links += len(block.evaporating)
            lost.append((block.evaporating, block.evaporating_weights))
    if links > MAX_OUT_LINKS and int(degree.sum()) + int(lost_degree.sum()) != links:  # a count has wrapped round
        raise InputError(f"a page has more than {MAX_OUT_LINKS:,} out-links, which is the limit")

    if heaviest is None:
        if not lost:
            return Outflow(degree)
        evaporating = lost_degree.astype(np.float64)
        return Outflow(degree, weight=degree + evaporating, evaporating=evaporating)
    followed = ((block.sources, block.weights) for block in blocks)
    weight = _relative_totals(chain(lost, followed), heaviest)
    return Outflow(degree, heaviest, weight, _relative_totals(lost, heaviest) if lost else None)


def _relative_totals(links: Iterable[tuple[Array, Array | None]], heaviest: Array) -> Array:
    """By page, the total of its links' weights in units of its heaviest. The links are sources and weights."""
    total = np.zeros(len(heaviest))
    lost = np.zeros(len(heaviest))  # to rounding, in the compensated sums
    for sources, weights in links:
        _weigh(sources, weights, heaviest, total, lost)
    total += lost
    return total


@kernel
def _count(sources: Array, weights: Weights, degree: Array, heaviest: Weights) -> None:
    for link in range(len(sources)):
        prefetch(degree, source_ahead(sources, link))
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
