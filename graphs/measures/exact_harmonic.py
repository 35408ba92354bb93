"""Exact harmonic centrality: breadth-first search from 512 sources at once, a bit for each.

A page's row of bits is one cache line, so following a link for all 512 sources is one OR. When a page first hears
from k sources at distance d, it gains k / d. The search goes from frontier to frontier along out-links, so a
long path costs its length, and not a pass over the graph for each step.

A small graph has too few blocks to keep the threads busy. So here a state of the block iteration is not a block of
pages but a share of the sources, with its own total for every page. The states exchange nothing.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import source_ahead
from crawlrank.graphs.iteration.local_blocks import Blocks, Iteration, LocalBlocks, Watch
from crawlrank.graphs.measures.vector_rows import LINE, add_bits, aligned_zeros, take_new_bits
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured

WORDS = 8
BATCH = 64 * WORDS
MOST_SHARES = 32
MANY = 32  # a frontier of over one page in this many is put in page order, so that memory is read in order


@dataclass(frozen=True, eq=False)
class ExactHarmonic:
    """A `Method`. Only distances from the `sources`, which are distinct pages, count."""

    sources: Array

    @property
    def batches(self) -> int:
        return max(1, -(-len(self.sources) // BATCH))

    @property
    def shares(self) -> int:
        return min(self.batches, MOST_SHARES)

    @property
    def goal(self) -> float:
        return 1 / self.batches

    def costs(self, block_links: Sequence[int]) -> Sequence[int]:
        return [sum(block_links)] * self.shares

    def local_blocks(self, graph: BlockGraph, indices: Sequence[int] | None = None) -> LocalBlocks["_Share"]:
        searcher = _Searcher(graph)
        states = {index: _Share(self, index, searcher) for index in indices or range(self.shares)}
        return LocalBlocks(states, Threads(graph.threads), exchanges={})

    def loop(self, blocks: Blocks, watch: Watch, saved: dict[str, Any] | None) -> dict[str, Any]:
        """In an iteration, each share searches from one batch. The residual is the share of iterations left."""
        iterations = -(-self.batches // self.shares)
        for done in range(saved["done"] if saved else 0, iterations):
            started = time.perf_counter()
            blocks.map_reduce(_Share.search, done)
            if done + 1 < iterations:
                iteration = Iteration(done + 1, 1 - (done + 1) / iterations, time.perf_counter() - started)
                watch(iteration, {"done": done + 1}.copy)
        return {"method": "exact", "error": 0.0}

    def result(self, graph: BlockGraph, results: Sequence[dict[str, Array]], figures: dict[str, Any]) -> Measured:
        harmonic = np.zeros(len(graph))
        for share in results:
            harmonic += share["harmonic"]
        return Measured(figures, lambda: {"harmonic": harmonic})


class _Searcher:
    """A process's out-links, and each of its threads' working memory."""

    def __init__(self, graph: BlockGraph) -> None:
        self.pages = len(graph)
        self.offsets = np.zeros(self.pages + 1, np.uint64)
        np.cumsum(graph.outflow.degree, dtype=np.uint64, out=self.offsets[1:])
        self.targets = graph.allocator.array(int(self.offsets[-1]), np.uint32)
        next_place = self.offsets[:-1].copy()
        for block in graph.blocks:
            _place_targets(block.offsets, block.sources, block.first, next_place, self.targets)
        self.of_thread = threading.local()

    def search(self, sources: Array, harmonic: Array) -> None:
        if not hasattr(self.of_thread, "rows"):
            self.of_thread.rows = aligned_zeros(3 * LINE * self.pages).view(np.uint64).reshape(3, -1)
        seen, arriving, fresh = self.of_thread.rows
        seen.fill(0)
        _search(self.offsets, self.targets, sources, seen, arriving, fresh, harmonic)


class _Share:
    def __init__(self, method: ExactHarmonic, index: int, searcher: _Searcher) -> None:
        self.method = method
        self.index = index
        self.searcher = searcher
        self.harmonic = np.zeros(searcher.pages)

    def search(self, iteration: int) -> tuple[float, ...]:
        batch = iteration * self.method.shares + self.index
        sources = self.method.sources[batch * BATCH : (batch + 1) * BATCH]
        if len(sources):
            self.searcher.search(sources.astype(np.uint32), self.harmonic)
        return ()

    def saved(self) -> dict[str, Array]:
        return {"harmonic": self.harmonic}

    def restore(self, saved: Mapping[str, Array]) -> None:
        self.harmonic[:] = saved["harmonic"]


@kernel
def _place_targets(offsets: Array, sources: Array, first: int, next_place: Array, targets: Array) -> None:
    for row in range(len(offsets) - 1):
        for link in range(offsets[row], offsets[row + 1]):
            targets[next_place[sources[link]]] = first + row
            next_place[sources[link]] += unsigned(1)


@kernel
def _search(
    offsets: Array, targets: Array, sources: Array, seen: Array, arriving: Array, fresh: Array, harmonic: Array
) -> None:
    """Add the sources' part to `harmonic`. The three arrays of rows are working memory.

    `seen` has the sources that have reached each page, and `arriving` those that its in-links bring in this step.
    Both must start at 0, and `arriving` ends so. `fresh` has what each page of the frontier passes on.
    """
    frontier = np.empty(len(harmonic), np.uint32)
    reached = np.empty(len(harmonic) + 1, np.uint32)
    is_reached = np.zeros(len(harmonic), np.uint8)
    size = len(sources)
    fresh[: WORDS * size] = 0
    for bit, page in enumerate(sources):
        frontier[bit] = page
        fresh[WORDS * bit + bit // 64] = seen[WORDS * page + bit // 64] = unsigned(1) << unsigned(bit % 64)
    distance = 0
    while size:
        distance += 1
        count = unsigned(0)
        for place in range(size):
            page = frontier[place]
            for link in range(offsets[page], offsets[page + unsigned(1)]):
                prefetch(arriving, WORDS * source_ahead(targets, link))
                target = targets[link]
                reached[count] = target  # it stays only if this is the first link to it, which spares a branch
                count += unsigned(add_bits(arriving, target, fresh, place))
        if count * unsigned(MANY) > len(harmonic):
            _sort_distinct(reached, count, is_reached)
        size = 0
        inverse_distance = 1 / distance
        for page in reached[:count]:
            new_sources = take_new_bits(arriving, seen, page, fresh, size)
            harmonic[page] += new_sources * inverse_distance
            frontier[size] = page
            size += new_sources > 0


@kernel
def _sort_distinct(pages: Array, count: int, marks: Array) -> None:
    """Sort the first `count` pages, and spoil the entry after them. `marks`, by page, starts and ends at 0."""
    for page in pages[:count]:
        marks[page] = 1
    place = unsigned(0)
    for page in range(len(marks)):
        pages[place] = page
        place += unsigned(marks[page])
    marks[:] = 0
