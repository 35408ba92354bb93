"""Estimated harmonic centrality, by Boldi and Vigna's HyperBall.

A page's ball of radius d is the pages from which it is at most d links away. That is the page itself and its sources'
balls of radius d - 1, so with a counter (see `counters`) for each ball, a round over the in-links gives the next
radius. The page gains the growth of its count, divided by d.

A counter is at most one cache line. Precision comes from the mean of several runs with different hashes, so it
costs time and no memory. A round reads only the counters that changed in the one before, and only the blocks that
may have links from their pages. So the many late rounds of a long path are cheap.

A checkpoint holds only the total of the finished runs, which is a small part of the state.
"""

import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.iteration.local_blocks import Blocks, Iteration, LocalBlocks, Watch
from crawlrank.graphs.measures import ball_kernels, counters
from crawlrank.graphs.measures.senders import Senders, slots_of
from crawlrank.graphs.measures.vector_rows import WIDTHS, aligned_zeros
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured

# The senders' counters are the widest that fit in this. A page takes 12 bytes more, and a block's filter at most 2.
FREE_BYTES = 256 << 20
BYTES_A_PAGE = 24
FEW = 0.5  # if a larger share of the counters changed, uniting all is quicker than picking those out
FILTER_BITS = 19  # a block notes which of 2**19 groups of pages link to it
BLOCK_WORDS = BLOCK // 64  # in a bitmap of pages


@dataclass(frozen=True)
class HyperBall:
    """A `Method`."""

    senders: int
    width: int  # registers in a counter
    runs: int
    seed: int

    @classmethod
    def planned(cls, graph: BlockGraph, error: float, seed: int) -> Self:
        senders = int(np.count_nonzero(graph.outflow.degree))
        width = max(width for width in WIDTHS if width * senders <= FREE_BYTES + BYTES_A_PAGE * len(graph))
        return cls(senders, width, math.ceil((counters.RELATIVE_ERRORS[width] / error) ** 2), seed)

    @property
    def goal(self) -> float:
        return 1 / max(self.senders, 1)

    def costs(self, block_links: Sequence[int]) -> Sequence[int]:
        return block_links

    def local_blocks(self, graph: BlockGraph, indices: Sequence[int] | None = None) -> LocalBlocks["_Balls"]:
        shared = _SharedCounters(graph, self.width, indices or range(len(graph.blocks)))
        return LocalBlocks(shared.states, Threads(graph.threads), {_Balls.publish: shared})

    def loop(self, blocks: Blocks, watch: Watch, saved: dict[str, Any] | None) -> dict[str, Any]:
        """An iteration is a round. Its residual is the share of the senders whose counters grew."""
        first_run, rounds = (saved["run"], saved["rounds"]) if saved else (0, 0)
        for run in range(first_run, self.runs):
            resume_from = {"run": run, "rounds": rounds}
            key = self.seed << 31 | run
            blocks.map_reduce(_Balls.start, key)
            grown = float(self.senders)
            for distance in itertools.count(1):
                started = time.perf_counter()
                blocks.map_reduce(_Balls.publish)
                (grown,) = blocks.map_reduce(_Balls.grow, key, distance, grown < FEW * self.senders)
                rounds += 1
                watch(Iteration(rounds, grown * self.goal, time.perf_counter() - started), resume_from.copy)
                if not grown:
                    break
            blocks.map_reduce(_Balls.finish)
        return {
            "method": "estimate",
            "error": counters.RELATIVE_ERRORS[self.width] / math.sqrt(self.runs),
            "registers": self.width,
            "runs": self.runs,
            "seed": self.seed,
            "rounds": rounds,
        }

    def result(self, graph: BlockGraph, results: Sequence[dict[str, Array]], figures: dict[str, Any]) -> Measured:
        harmonic = np.concatenate([block["total"] for block in results], dtype=np.float64)
        harmonic /= self.runs
        np.maximum(harmonic, 0, out=harmonic)
        return Measured(figures, lambda: {"harmonic": harmonic})


class _SharedCounters:
    """All senders' counters, and which of them changed in the last round. Only those are exchanged."""

    def __init__(self, graph: BlockGraph, width: int, indices: Sequence[int]) -> None:
        self.graph = graph
        self.width = width
        self.estimator = counters.estimator_tables(width)
        self.senders = Senders.of(graph.outflow.degree)
        self.counters = aligned_zeros(width * self.senders.total)
        self.changed = np.zeros((len(graph.blocks), BLOCK_WORDS), np.uint64)
        # A group is 2**shift pages. It is at most a 64th of a block, so that no two blocks write to one word.
        self.shift = min(max((len(graph) - 1).bit_length() - FILTER_BITS, 0), BLOCK_WORDS.bit_length() - 1)
        self.changed_groups = np.zeros((len(graph.blocks), BLOCK_WORDS >> self.shift), np.uint64)

        # New counters wait here until the round is over. They are written and read in order, so a file will do.
        sizes = [len(self.of_block(index)) for index in indices]
        staging = np.split(graph.allocator.array(sum(sizes), np.uint8), np.cumsum(sizes)[:-1])
        self.states = {index: _Balls(self, index, staged) for index, staged in zip(indices, staging, strict=True)}

    def of_block(self, index: int) -> Array:
        slots = self.senders.slots(index)
        return self.counters[self.width * slots.start : self.width * slots.stop]

    def store(self, index: int, grown: Array, staged: Array) -> int:
        """Take a block's new counters from the start of `staged`. Return how many bytes they are."""
        self.changed[index] = grown
        self.changed_groups[index] = 0
        table = self.senders.table
        groups = self.changed_groups.ravel()
        first = index * BLOCK
        stored = ball_kernels.store_counters(grown, staged, first, table, self.width, self.counters, self.shift, groups)
        return self.width * stored

    def outgoing(self) -> Iterator[Array]:
        for state in self.states.values():
            yield state.grown
            yield state.staged[: self.width * state.staged_count]

    def incoming(self, indices: Sequence[int], message: Array) -> None:
        for index in indices:
            grown, message = np.split(message, [8 * BLOCK_WORDS])
            message = message[self.store(index, grown.view(np.uint64), message) :]


class _Balls:
    """The balls of one block's pages."""

    def __init__(self, shared: _SharedCounters, index: int, staged: Array) -> None:
        self.shared = shared
        self.index = index
        self.first = index * BLOCK
        pages = min(BLOCK, len(shared.graph) - self.first)
        self.harmonic = np.zeros(pages, np.float32)  # in this run, so far
        self.total = np.zeros(pages, np.float32)  # of the finished runs
        self.counts = np.zeros(pages, np.float32)  # the size of each ball
        self.staged = staged
        self.staged_count = 0
        self.grown = np.zeros(BLOCK_WORDS, np.uint64)  # the rows whose counters are staged
        self.has_changed = False  # as the other blocks see it
        self.source_groups: Array | None = None  # a bitmap, once the block has been read

    def start(self, key: int) -> tuple[float, ...]:
        """Begin a run, with balls of radius 0."""
        shared = self.shared
        ball_kernels.start_counters(
            self.first, shared.senders.table, key, shared.width, shared.estimator, self.counts, self.staged
        )
        self.harmonic.fill(0)
        self.grown[:] = shared.senders.bitmap(self.index)
        self.staged_count = len(self.staged) // shared.width
        return ()

    def grow(self, key: int, distance: int, few_changed: bool) -> tuple[float, ...]:
        """Work out the balls of the next radius. Return how many senders' counters grew."""
        shared = self.shared
        if self.staged_count:
            self.grown.fill(0)
            self.staged_count = 0
        if self.source_groups is not None and not ball_kernels.overlap(
            self.source_groups, shared.changed_groups.ravel()
        ):
            return (0,)
        block = shared.graph.blocks[self.index]
        if self.source_groups is None:
            self.source_groups = np.zeros(shared.changed_groups.size, np.uint64)
            ball_kernels.mark_groups(block.sources, shared.shift, self.source_groups)
        table = shared.senders.table
        offsets, sources = block.offsets, block.sources
        if few_changed:
            offsets, sources = ball_kernels.needed_links(offsets, sources, self.first, table, shared.changed.ravel())
        self.staged_count = ball_kernels.unite(
            offsets,
            slots_of(table, sources),
            self.first,
            table,
            shared.counters,
            key,
            shared.width,
            shared.estimator,
            distance,
            self.counts,
            self.harmonic,
            self.staged,
            self.grown,
        )
        return (self.staged_count,)

    def publish(self) -> tuple[float, ...]:
        """Let the other blocks see the staged counters."""
        if self.staged_count or self.has_changed:
            self.has_changed = self.shared.store(self.index, self.grown, self.staged) > 0
        return ()

    def finish(self) -> tuple[float, ...]:
        """End a run."""
        self.total += self.harmonic
        return ()

    def saved(self) -> dict[str, Array]:
        return {"total": self.total}

    def restore(self, saved: Mapping[str, Array]) -> None:
        self.total[:] = saved["total"]
