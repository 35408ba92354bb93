"""A graph's blocks, shared out among the engine's processes for the whole of a solve.

Each process keeps its blocks and their state. After an operation that changes its pages' flow, it writes
that flow to one file; before an operation that reads flow, it loads the others' files.
The client sees only the blocks' few sums.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, NoReturn

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.rank.block_state import BlockState, Sums
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.local_blocks import PUBLISHING, totals
from crawlrank.pipeline.engines.base import Engine, Holders, WorkerLost
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import Stage
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.store import Store

PAGE_COST = 4  # what a page adds to a round, in links


@dataclass(frozen=True)
class Problem:
    graph: GraphFiles
    jumps: JumpModel
    block_links: list[int]
    start: Store | None = None  # that holds the scores of a warm start


class SavedState(NamedTuple):
    """A file with a batch for each of some blocks."""

    name: str
    blocks: list[int]


class WorkerShard:
    """One process's blocks."""

    def __init__(
        self,
        problem: Problem,
        exchange: Store,
        shards: list[list[int]],
        own: int,
        threads: int,
    ) -> None:
        self.exchange = exchange
        self.shards = shards  # the blocks of each process
        self.own = own  # this process's place in `shards`
        self.calls = 0
        self.published = 0  # how often this process has written its flow
        self.loaded = 0  # the value of `published` when it last read the others'
        graph = problem.graph.load(threads)
        start = None if problem.start is None else problem.start.load("start")["scores"]
        self.blocks = graph.local_blocks(problem.jumps, start, indices=shards[own])
        self.has_out_links = graph.outflow.degree > 0 if len(shards) > 1 else np.empty(0, bool)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a shard stays with its worker")

    def apply(self, operation: Callable[..., Sums], arguments: tuple[Any, ...]) -> list[Sums]:
        if operation not in PUBLISHING and self.loaded < self.published:
            self._load()
        parts = self.blocks.parts(operation, *arguments)
        if operation in PUBLISHING:
            self._publish()
        return parts

    def save(self, store: Store, label: str) -> SavedState:
        name = f"{label}-{self.own}.arrow"
        store.save_batches(name, map(BlockState.saved, self.blocks.states))
        return SavedState(name, self.shards[self.own])

    def restore(self, store: Store, states: Sequence[SavedState]) -> None:
        """From files that any number of processes wrote."""
        own_states = dict(zip(self.shards[self.own], self.blocks.states, strict=True))
        for state in states:
            batches = Batches(store.reading(state.name))
            for batch, block in enumerate(state.blocks):
                if block in own_states:
                    own_states[block].restore(batches.arrays(batch))
        self._publish()

    def _publish(self) -> None:
        if len(self.shards) > 1:
            self.published += 1
            self.exchange.remove(f"{self.published - 2}-{self.own}")
            with self.exchange.writing(f"{self.published}-{self.own}") as file:
                packed = np.empty(BLOCK + 1)
                for state in self.blocks.states:
                    file.write(packed[: _pack(state.own_flow, self.has_out_links[state.pages], packed)].data)

    def _load(self) -> None:
        for other, blocks in enumerate(self.shards):
            if other != self.own:
                packed = np.frombuffer(self.exchange.mapped(f"{self.published}-{other}").read_buffer(), np.float64)
                _unpack(packed, np.array(blocks), self.has_out_links, self.blocks.shared_flow)
        self.loaded = self.published


class DistributedBlocks:
    """The client's handle on all shards. It serves the convergence loop as a `LocalBlocks` does."""

    def __init__(self, problem: Problem, holders: Holders) -> None:
        self.jumps = problem.jumps
        self.links = sum(problem.block_links)
        self.holders = holders
        self.calls = 0

    def map_reduce(self, operation: Callable[..., Sums], *arguments: Any) -> list[float]:
        return totals(chain.from_iterable(self.ask(WorkerShard.apply, operation, arguments)))

    def ask(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        self.calls += 1
        return self.holders(partial(_in_turn, self.calls, method, arguments))


@contextmanager
def distributed_blocks(engine: Engine, problem: Problem, exchange: Store) -> Iterator[DistributedBlocks]:
    def makers(threads: list[int]) -> list[Callable[[], WorkerShard]]:
        shards = shared_out(problem.block_links, threads)
        return [partial(WorkerShard, problem, exchange, shards, own, threads[own]) for own in range(len(shards))]

    with engine.holding(Stage.RANK, makers) as holders:
        yield DistributedBlocks(problem, holders)


def shared_out(block_links: Sequence[int], threads: Sequence[int]) -> list[list[int]]:
    """Blocks for the first few processes, balanced by links: the largest goes first, to whichever has least to do."""
    shards: list[list[int]] = [[] for _ in threads[: len(block_links)]]
    loads = np.zeros(len(shards))
    for block in np.argsort(block_links, kind="stable")[::-1].tolist():
        least = int(loads.argmin())
        shards[least].append(block)
        loads[least] += (block_links[block] + PAGE_COST * BLOCK) / threads[least]
    return [sorted(shard) for shard in shards]


def _in_turn(call: int, method: Callable[..., Any], arguments: tuple[Any, ...], shard: WorkerShard) -> Any:
    """Dask may make a lost shard anew, or run a call twice. Either would silently give other scores."""
    shard.calls += 1
    if shard.calls != call:
        raise WorkerLost
    return method(shard, *arguments)


@kernel
def _pack(flow: Array, has_out_links: Array, packed: Array) -> int:
    count = np.uint64(0)
    for page in range(len(flow)):
        packed[count] = flow[page]
        count += np.uint64(has_out_links[page])
    return int(count)


@kernel
def _unpack(packed: Array, blocks: Array, has_out_links: Array, flow: Array) -> None:
    """No link reads the flow of a page without out-links, so it may get any value: that spares a branch."""
    count = np.uint64(0)
    size = np.uint64(len(packed))
    for block in blocks:
        for page in range(np.uint64(block * BLOCK), np.uint64(min((block + 1) * BLOCK, len(flow)))):
            if count < size:
                flow[page] = packed[count]
            count += np.uint64(has_out_links[page])
