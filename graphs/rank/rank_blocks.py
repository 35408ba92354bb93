"""PageRank on the block iteration: a `BlockState` for each block, and the one shared vector of flows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.iteration.local_blocks import LocalBlocks
from crawlrank.graphs.rank.block_state import BlockState
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.layout import Layout

PUBLISHING = BlockState.start, BlockState.spread, BlockState.mix, BlockState.restore
"""The methods that write to the shared flow vector. The others may read it."""


class RankBlocks(LocalBlocks[BlockState]):
    """`layouts` is by block number, and `out_degree` by page of the whole graph."""

    def __init__(
        self, layouts: Mapping[int, Layout], out_degree: Array, jumps: JumpModel, run: Map, warm: Array | None = None
    ) -> None:
        self.jumps = jumps
        self.links = sum(layout.link_count for layout in layouts.values())
        shared_flow = np.zeros(jumps.pages)
        states = {index: BlockState(layout, jumps, shared_flow, warm) for index, layout in layouts.items()}
        exchange = _FlowExchange(list(states.values()), shared_flow, out_degree)
        super().__init__(states, run, dict.fromkeys(PUBLISHING, exchange), lambda state: state.layout.link_count)

    def scores(self) -> Array:
        return np.concatenate([block.scores for block in self.states])


class _FlowExchange:
    """Only the flows of pages with out-links are sent, since no link reads the others."""

    def __init__(self, states: Sequence[BlockState], shared_flow: Array, out_degree: Array) -> None:
        self.states = states
        self.shared_flow = shared_flow
        self.out_degree = out_degree

    @cached_property
    def has_out_links(self) -> Array:
        return self.out_degree > 0

    def outgoing(self) -> Iterator[Array]:
        packed = np.empty(BLOCK + 1)
        for state in self.states:
            yield packed[: _pack(state.own_flow, self.has_out_links[state.pages], packed)]

    def incoming(self, indices: Sequence[int], message: Array) -> None:
        _unpack(message.view(np.float64), np.array(indices), self.has_out_links, self.shared_flow)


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
