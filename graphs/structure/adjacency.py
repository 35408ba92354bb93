"""The whole graph as one adjacency list, and the breadth-first search that all traversals use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.blocks import Block
from crawlrank.graphs.kernel import Allocate, Array, kernel, signed, unsigned

GATHERED_LINKS = 1 << 24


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
        """The same links from their other end, whose degrees are given. Each page's neighbours must ascend.

        Scattered writes to a mapped file make the system write it out again and again. So the links
        of a range of pages are gathered in memory, about 32 bytes a page at a time, and copied in one go.
        """
        pages, links = len(degree), len(self.neighbours)
        offsets, neighbours = allocate(pages + 1, np.uint64), allocate(links, np.uint32)
        offsets[0] = 0
        np.cumsum(degree, out=offsets[1:].view(np.int64))
        gathered, taken = np.empty(min(links, max(GATHERED_LINKS, 8 * pages)), np.uint32), np.zeros(pages, np.uint32)
        first = 0
        while first < pages:
            stop = max(int(np.searchsorted(offsets, offsets[first] + np.uint64(len(gathered)), "right")) - 1, first + 1)
            place = neighbours[offsets[first] : offsets[stop]]
            room = gathered[: len(place)] if len(place) <= len(gathered) else place
            _gather(*self, taken, first, offsets[first:stop] - offsets[first], room)
            place[:], first = room, stop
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
def _gather(offsets: Array, neighbours: Array, taken: Array, first: int, cursors: Array, gathered: Array) -> None:
    """Reverse the links to the pages that have cursors. Earlier calls have `taken` the start of each list."""
    for page in range(len(taken)):
        link, end = offsets[page] + unsigned(taken[page]), offsets[page + 1]
        while link < end and neighbours[link] < first + len(cursors):
            other = unsigned(neighbours[link] - first)
            gathered[cursors[other]] = page
            cursors[other] += unsigned(1)
            link += unsigned(1)
        taken[page] = link - offsets[page]
