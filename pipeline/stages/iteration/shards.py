"""A graph's blocks, shared out among the engine's processes for the whole of an iteration.

Each process keeps its blocks and their state. After an operation that writes to a shared array, it puts what it
wrote in one file; before the next operation that may read that array, it loads the others' files.
The client sees only the blocks' few sums.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, NoReturn

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.iteration.local_blocks import Exchange, LocalBlocks, Operation, totals
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.pipeline.engines.base import Holders, WorkerLost
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.store import Store

PAGE_COST = 4  # what a page adds to a round, in links


@dataclass(frozen=True)
class Problem:
    """What each process needs to set up its shard. It is sent to the workers."""

    graph: GraphFiles
    block_links: Sequence[int]
    local_blocks: Callable[[BlockGraph, Sequence[int]], LocalBlocks[Any]]  # given the numbers of a process's blocks


class SavedState(NamedTuple):
    """A file with a batch for each of some blocks."""

    name: str
    blocks: list[int]


class WorkerShard:
    """One process's blocks."""

    def __init__(self, problem: Problem, messages: Store, shards: list[list[int]], own: int, threads: int) -> None:
        self.messages = messages
        self.shards = shards  # the blocks of each process
        self.own = own  # this process's place in `shards`
        self.calls = 0
        self.sent = 0  # how many messages this process has written, as has every other
        self.unread: Exchange | None = None  # whose latest messages have not been loaded
        self.blocks = problem.local_blocks(problem.graph.load(threads), shards[own])

    def __reduce__(self) -> NoReturn:
        raise TypeError("a shard stays with its worker")

    def apply(self, operation: Operation, arguments: tuple[Any, ...]) -> list[tuple[float, ...]]:
        exchange = self.blocks.exchanges.get(operation)
        if self.unread is not None and self.unread is not exchange:
            self._receive(self.unread)
        parts = self.blocks.parts(operation, *arguments)
        self._send(exchange)
        return parts

    def save(self, store: Store, label: str) -> SavedState:
        name = f"{label}-{self.own}.arrow"
        store.save_batches(name, (state.saved() for state in self.blocks.states))
        return SavedState(name, self.shards[self.own])

    def restore(self, store: Store, states: Sequence[SavedState]) -> None:
        """From files that any number of processes wrote."""
        own_states = dict(zip(self.shards[self.own], self.blocks.states, strict=True))
        for state in states:
            batches = Batches(store.reading(state.name))
            for batch, block in enumerate(state.blocks):
                if block in own_states:
                    own_states[block].restore(batches.arrays(batch))
        self._send(self.blocks.exchanges.get(type(self.blocks.states[0]).restore))

    def _send(self, exchange: Exchange | None) -> None:
        if exchange is not None and len(self.shards) > 1:
            self.sent += 1
            self.messages.remove(f"{self.sent - 2}-{self.own}")  # the one after it may still be being read
            with self.messages.writing(f"{self.sent}-{self.own}") as file:
                for piece in exchange.outgoing():
                    file.write(piece.reshape(-1).view(np.uint8).data)
            self.unread = exchange

    def _receive(self, exchange: Exchange) -> None:
        for other, blocks in enumerate(self.shards):
            if other != self.own:
                message = self.messages.mapped(f"{self.sent}-{other}").read_buffer()
                exchange.incoming(blocks, np.frombuffer(message, np.uint8))
        self.unread = None


class DistributedBlocks:
    """The client's handle on all shards. It serves a loop as a `LocalBlocks` does."""

    def __init__(self, holders: Holders) -> None:
        self.holders = holders
        self.calls = 0

    def map_reduce(self, operation: Operation, *arguments: Any) -> list[float]:
        return totals(chain.from_iterable(self.ask(WorkerShard.apply, operation, arguments)))

    def ask(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        self.calls += 1
        return self.holders(partial(_in_turn, self.calls, method, arguments))


@contextmanager
def distributed_blocks(job: Job, problem: Problem, messages: Store) -> Iterator[DistributedBlocks]:
    def makers(threads: list[int]) -> list[Callable[[], WorkerShard]]:
        shards = shared_out(problem.block_links, threads)
        return [partial(WorkerShard, problem, messages, shards, own, threads[own]) for own in range(len(shards))]

    with job.engine.holding(job.stage, makers) as holders:
        yield DistributedBlocks(holders)


def saved_arrays(store: Store, states: Sequence[SavedState]) -> list[dict[str, Array]]:
    """What each block saved, by block number. The arrays are mapped."""
    by_block: dict[int, dict[str, Array]] = {}
    for state in states:
        batches = Batches(store.mapped(state.name))
        by_block |= {block: batches.arrays(batch) for batch, block in enumerate(state.blocks)}
    return [by_block[block] for block in sorted(by_block)]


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
