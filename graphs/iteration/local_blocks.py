"""The engine under PageRank, HITS and harmonic centrality: a state for each block, and operations on all of them.

A loop calls an operation, which is a method of the state, on every block, and gets back the totals of a few sums.
Blocks see each other only through shared arrays. No operation both reads the others' part of such an array and
writes its own, so blocks may be processed in any order, on any thread or machine, and give the same bits.
On a cluster each process has a copy of the shared arrays, which an `Exchange` keeps up to date.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Map

Operation = Callable[..., tuple[float, ...]]
"""A method of a block's state. It returns the block's terms of some sums over the whole graph."""


class Iteration(NamedTuple):
    iteration: int
    residual: float  # how much is still changing; each loop says what it measures
    seconds: float  # that this iteration took


Watch = Callable[[Iteration, Callable[[], dict[str, Any]]], None]
"""Called between iterations, with the last one, and a function that gives the loop's own state for a checkpoint."""


class State(Protocol):
    """One block's part of an iteration."""

    def saved(self) -> dict[str, Array]:
        """The arrays that a checkpoint must hold; or, once the loop has ended, the block's results."""

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Go back to a checkpoint, and write the block's part of the shared arrays."""


class Exchange(Protocol):
    """Carries what one process wrote to a shared array to the others. A message makes any earlier one needless."""

    def outgoing(self) -> Iterable[Array]:
        """This process's message, in pieces. A piece is valid only until the next is asked for."""

    def incoming(self, indices: Sequence[int], message: Array) -> None:
        """Take in the bytes that the process with these blocks sent."""


class Blocks(Protocol):
    """All blocks of a graph, wherever they are held."""

    def map_reduce(self, operation: Operation, /, *arguments: Any) -> list[float]:
        """Call an operation on every block, and total what the calls return."""


_State = TypeVar("_State", bound=State)


class LocalBlocks(Generic[_State]):
    """The blocks that one process holds: all of a graph's, or some.

    `states` is by ascending block number. `exchanges` has an entry for each method of a state that writes to a
    shared array, `restore` included. `cost` says about how long a block takes.
    """

    def __init__(
        self,
        states: Mapping[int, _State],
        run: Map,
        exchanges: Mapping[Callable[..., Any], Exchange],
        cost: Callable[[_State], float] = lambda _: 0,
    ) -> None:
        self.states = list(states.values())
        self.run = run
        self.exchanges = exchanges
        # Threads finish together when the largest blocks go first.
        self.largest_first = sorted(self.states, key=lambda state: -cost(state))

    def parts(self, operation: Operation, *arguments: Any) -> list[tuple[float, ...]]:
        return self.run(lambda state: operation(state, *arguments), self.largest_first)

    def map_reduce(self, operation: Operation, *arguments: Any) -> list[float]:
        return totals(self.parts(operation, *arguments))


def totals(parts: Iterable[tuple[float, ...]]) -> list[float]:
    """Add up the blocks' terms. Each sum is rounded once, so it does not depend on the order of the blocks."""
    return [math.fsum(column) for column in zip(*parts, strict=True)]
