"""What the tasks of a pass over the blocks are given, so that the same code runs on threads and on a cluster."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Block, block_count


class Exchange(Protocol):
    """Where tasks leave named sets of arrays for later tasks. A run's scratch store is one."""

    def save(self, name: str, **arrays: Array) -> None: ...

    def load(self, name: str) -> dict[str, Array]: ...

    def remove(self, name: str) -> None: ...


class MemoryExchange:
    def __init__(self) -> None:
        self._saved: dict[str, dict[str, Array]] = {}

    def save(self, name: str, **arrays: Array) -> None:
        self._saved[name] = arrays

    def load(self, name: str) -> dict[str, Array]:
        return self._saved[name]

    def remove(self, name: str) -> None:
        del self._saved[name]


class Workspace(NamedTuple):
    """For a stored graph, this is small enough to send to a task."""

    pages: int
    load_blocks: Callable[[], Sequence[Block]]
    load_out_degree: Callable[[], Array]
    exchange: Exchange
    allocate: Allocate
    tasks: int  # how many can run at once

    @classmethod
    def in_process(cls, blocks: Sequence[Block], out_degree: Array, allocate: Allocate, tasks: int) -> "Workspace":
        return cls(len(out_degree), lambda: blocks, lambda: out_degree, MemoryExchange(), allocate, tasks)

    def block_ranges(self) -> list[range]:
        """The blocks of each task. They are neighbours, since links often stay near their source."""
        blocks = block_count(self.pages)
        tasks = min(self.tasks, blocks)
        borders = [blocks * task // tasks for task in range(tasks + 1)]
        return [range(start, stop) for start, stop in pairwise(borders)]
