"""What a measure supplies to the block iteration, whether that runs in this process or on a cluster."""

from collections.abc import Sequence
from typing import Any, Protocol

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.iteration.local_blocks import Blocks, LocalBlocks, Watch
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured


class Method(Protocol):
    """One way to work out a measure of one graph. It is small, so that it can be sent to workers."""

    @property
    def goal(self) -> float:
        """About the residual at which the loop ends."""

    def costs(self, block_links: Sequence[int]) -> Sequence[int]:
        """For each state, its work in links."""

    def local_blocks(self, graph: BlockGraph, indices: Sequence[int] | None = None) -> LocalBlocks[Any]:
        """Set up the states with these numbers, or all."""

    def loop(self, blocks: Blocks, watch: Watch, saved: dict[str, Any] | None) -> dict[str, Any]:
        """Iterate to the end, from the start or from what `watch` was given. Return figures for the summary."""

    def result(self, graph: BlockGraph, results: Sequence[dict[str, Array]], figures: dict[str, Any]) -> Measured:
        """Put together what the states saved after the loop."""


def measure(graph: BlockGraph, method: Method) -> Measured:
    """Work out a measure in this process."""
    blocks = method.local_blocks(graph)
    figures = method.loop(blocks, lambda _iteration, _state: None, None)
    results = [state.saved() for state in blocks.states]
    del blocks  # the shared arrays make room for the result
    return method.result(graph, results, figures)
