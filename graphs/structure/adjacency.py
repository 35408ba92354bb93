"""A graph as one adjacency list, which can be searched at random, and its breadth-first search."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.bitmaps import list_marked, mark
from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.structure.page_sets import pages_in

GATHERED_LINKS = 1 << 24  # links that may be held in memory while a graph is reversed, however few its pages


class Adjacency(NamedTuple):
    """Page p's neighbours are `neighbours[offsets[p]:offsets[p + 1]]`."""

    offsets: Array
    neighbours: Array

    @property
    def pages(self) -> int:
        return len(self.offsets) - 1

    def degrees(self, allocate: Allocate = np.empty) -> Array:
        degrees = allocate(self.pages, np.uint32)
        np.subtract(self.offsets[1:], self.offsets[:-1], out=degrees, casting="unsafe")
        return degrees

    @classmethod
    def inward(cls, blocks: Iterable[Block], pages: int, links: int, allocate: Allocate) -> "Adjacency":
        """The blocks joined end to end, so that a page's neighbours are the sources of its in-links."""
        offsets = allocate(pages + 1, np.uint64)
        neighbours = allocate(links, np.uint32)
        start = 0
        for block in blocks:
            np.add(block.offsets[:-1], np.uint64(start), out=offsets[block.pages])
            neighbours[start : start + len(block.sources)] = block.sources
            start += len(block.sources)
        offsets[-1] = links
        return cls(offsets, neighbours)

    def reversed(self, degree: Array, allocate: Allocate, run: Threads) -> "Adjacency":
        """The same links from their other end, whose degrees are given. Each page's neighbours must ascend.

        Scattered writes to a mapped file make the system write it out again and again. So the links of a range
        of pages are gathered in memory and copied in one go. All threads together hold about 16 bytes a page.
        """
        pages = len(degree)
        links = len(self.neighbours)
        offsets = allocate(pages + 1, np.uint64)
        neighbours = allocate(links, np.uint32)
        offsets[0] = 0
        offsets[1:] = degree  # summed in place, since NumPy would first make a wide copy of narrow degrees
        np.cumsum(offsets, out=offsets)
        ranges = run.count * math.ceil(links / max(GATHERED_LINKS, 4 * pages))
        even_cuts = np.linspace(0, links, ranges + 1).astype(np.uint64)
        borders = np.unique(np.searchsorted(offsets, even_cuts)).tolist()

        def reverse(index: int) -> None:
            first, stop = borders[index : index + 2]
            destination = neighbours[offsets[first] : offsets[stop]]
            # A hub can make its range too large for memory. That range is written in place.
            is_small = len(destination) <= 2 * links // ranges
            gathered = np.empty_like(destination) if is_small else destination
            _gather(*self, first, offsets[first:stop] - offsets[first], gathered)
            destination[:] = gathered

        run(reverse, range(len(borders) - 1))
        return Adjacency(offsets, neighbours)

    def relabel_reachable(self, labels: Array, starts: Array, old: int, new: int) -> None:
        """Give the label `new` to each page labelled `old` that the `starts` mask reaches through such pages."""
        start_pages = pages_in(starts)
        queue = np.empty(len(labels), np.uint32)
        queue[: len(start_pages)] = start_pages
        bfs_relabel(*self, labels, queue, len(start_pages), old, new)


@kernel
def bfs_relabel(offsets: Array, neighbours: Array, labels: Array, queue: Array, count: int, old: int, new: int) -> None:
    """Relabel from `old` to `new` all that a breadth-first search reaches through pages labelled `old`.

    It starts from the first `count` pages of the queue, which must not be labelled `old`.
    """
    done = 0
    while done < count:
        level = queue[done:count]
        if len(level) > len(labels) // 64:
            _put_in_order(level, len(labels))
        done = count
        for index, page in enumerate(level):
            # Fetch a later page's offset early, and the links of a page whose offset has arrived by now.
            prefetch(offsets, level[min(index + 16, len(level) - 1)])
            prefetch(neighbours, offsets[level[min(index + 8, len(level) - 1)]])
            for link in range(offsets[page], offsets[page + 1]):
                other = neighbours[link]
                if labels[other] == old:
                    labels[other] = new
                    queue[count] = other
                    count += 1


@kernel
def _put_in_order(level: Array, pages: int) -> None:
    """Sort by way of a bitmap. A large level then reads the links from end to end, and not at random."""
    bitmap = np.zeros(pages // 64 + 1, np.uint64)
    mark(level, 0, bitmap)
    list_marked(bitmap, 0, level)


@kernel
def _gather(offsets: Array, neighbours: Array, first: int, cursors: Array, gathered: Array) -> None:
    """Reverse the links whose neighbour is in the range of pages from `first` on.

    `cursors` has an entry for each page of the range: where in `gathered` its next link goes.
    """
    one = unsigned(1)
    stop = first + len(cursors)
    for page in range(len(offsets) - 1):
        link = offsets[page]
        end = offsets[page + 1]
        if link == end or neighbours[end - one] < first:
            continue
        while neighbours[link] < first:  # skip to the range, 16 links at a time while that is safe
            link += unsigned(16) if link + unsigned(16) < end and neighbours[link + unsigned(16)] < first else one
        while link < end and neighbours[link] < stop:
            other = unsigned(neighbours[link] - first)
            gathered[cursors[other]] = page
            cursors[other] += one
            link += one
