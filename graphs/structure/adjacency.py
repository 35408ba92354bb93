"""The whole graph as one adjacency list, and the breadth-first search that all traversals use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.blocks import Block
from crawlrank.graphs.kernel import Allocate, Array, kernel, signed, unsigned


class Adjacency(NamedTuple):
    """Page p's neighbours are `neighbours[offsets[p]:offsets[p + 1]]`."""

    offsets: Array
    neighbours: Array

    @classmethod
    def inward(cls, blocks: Sequence[Block], allocate: Allocate) -> "Adjacency":
        offsets = allocate(blocks[-1].pages.stop + 1, np.uint64)
        neighbours, start = allocate(sum(len(block.sources) for block in blocks), np.uint32), 0
        for block in blocks:
            offsets[block.first : block.pages.stop + 1] = block.offsets + np.uint64(start)
            neighbours[start : start + len(block.sources)] = block.sources
            start += len(block.sources)
        return cls(offsets, neighbours)

    def reversed(self, degree: Array, allocate: Allocate) -> "Adjacency":
        """The same links from their other end, whose degrees are given."""
        offsets, neighbours = allocate(len(self.offsets), np.uint64), allocate(len(self.neighbours), np.uint32)
        _transpose(*self, degree, offsets, neighbours)
        return Adjacency(offsets, neighbours)

    def relabel_reachable(self, labels: Array, starts: Array, old: int, new: int) -> None:
        """Give the label `new` to each page labelled `old` that the `starts` mask reaches through such pages."""
        queue, count = np.empty(len(labels), np.uint32), int(np.count_nonzero(starts))
        queue[:count] = np.flatnonzero(starts)
        flood(*self, labels, queue, count, old, new)


def reach(blocks: Sequence[Block], out_degree: Array, starts: Array, allocate: Allocate) -> tuple[Adjacency, Array]:
    """The out-links, and the label 1 for each page that they lead to from these pages, which are included."""
    outward = Adjacency.inward(blocks, allocate).reversed(out_degree, allocate)
    reached = np.zeros(len(out_degree), np.int32)
    reached[starts] = 1
    outward.relabel_reachable(reached, reached == 1, 0, 1)
    return outward, reached


@kernel
def flood(offsets: Array, neighbours: Array, labels: Array, queue: Array, count: int, old: int, new: int) -> None:
    """Search from the first `count` pages of the queue, which must not be labelled `old`."""
    done = 0
    while done < count:
        level = queue[done:count]
        if len(level) > len(labels) // 64:
            _put_in_order(level, len(labels))
        done = count
        for page in level:
            for link in range(offsets[page], offsets[page + 1]):
                other = neighbours[link]
                if labels[other] == old:
                    labels[other] = new
                    queue[count] = other
                    count += 1


@kernel
def _put_in_order(level: Array, pages: int) -> None:
    """Sort by way of a bitmap. A large level then reads the links from end to end, and not at random."""
    bitmap, one, place = np.zeros(pages // 64 + 1, np.uint64), unsigned(1), 0
    for page in level:
        bitmap[page // 64] |= one << unsigned(page % 64)
    for word, bits in enumerate(bitmap):
        while bits:
            level[place] = 64 * word + signed(trailing_zeros(bits))
            bits &= bits - one
            place += 1


@kernel
def _transpose(offsets: Array, neighbours: Array, degree: Array, new_offsets: Array, new_neighbours: Array) -> None:
    # Each page's cursor sits one place on, where it finishes as the next page's offset.
    cursor, start = new_offsets[1:], 0
    new_offsets[0] = 0
    for page in range(len(degree)):
        cursor[page] = start
        start += degree[page]
    for page in range(len(degree)):
        for link in range(offsets[page], offsets[page + 1]):
            other = neighbours[link]
            new_neighbours[cursor[other]] = page
            cursor[other] += unsigned(1)
