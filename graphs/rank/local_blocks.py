"""The blocks that one process holds during a solve."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.rank.block_state import BlockState, Sums
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.layout import Layout

PUBLISHING = BlockState.start, BlockState.spread, BlockState.mix
"""The operations that write to the shared flow vector. The others may read it."""


class LocalBlocks:
    """The blocks that one process holds: all of a graph's, or some. `layouts` is by block number."""

    def __init__(self, layouts: Mapping[int, Layout], jumps: JumpModel, run: Map, warm: Array | None = None) -> None:
        self.jumps = jumps
        self.run = run
        self.shared_flow = np.zeros(jumps.pages)
        self.links = sum(layout.link_count for layout in layouts.values())
        self.states = [BlockState(index, layout, jumps, self.shared_flow, warm) for index, layout in layouts.items()]
        # Threads finish together when the largest blocks go first.
        self.largest_first = sorted(self.states, key=lambda block: -block.layout.link_count)

    def parts(self, operation: Callable[..., Sums], *arguments: Any) -> list[Sums]:
        """Call a method of `BlockState` on each block."""
        return self.run(lambda block: operation(block, *arguments), self.largest_first)

    def map_reduce(self, operation: Callable[..., Sums], *arguments: Any) -> list[float]:
        return totals(self.parts(operation, *arguments))

    def scores(self) -> Array:
        return np.concatenate([block.scores for block in self.states])


def totals(parts: Iterable[Sums]) -> list[float]:
    """Add up the blocks' terms. Each sum is rounded once, so it does not depend on the order of the blocks."""
    return [math.fsum(column) for column in zip(*parts, strict=True)]
