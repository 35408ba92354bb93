"""Blocks in their stored form, and a list that unpacks them as they are asked for.

A block's offsets ascend, and so do the sources of each row. Packed as gaps, a link takes two or three bytes.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import frozen
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.packing import pack, unpack
from crawlrank.graphs.blocks.block import BLOCK, Block

# Most stages read a block once or twice. Unpacking it again then costs less than taking fresh memory to keep it.
READS_BEFORE_KEEPING = 3


def packed_arrays(block: Block, allocator: Allocator) -> dict[str, Array | None]:
    return block.arrays() | {
        "offsets": None,
        "sources": None,
        "packed_offsets": pack(block.offsets.astype(np.uint32)),
        "packed_sources": pack(block.sources, allocator.array),
    }


def unpacked_block(index: int, stored: Mapping[str, Array], allocator: Allocator) -> Block:
    """From `packed_arrays`; or from a block's own arrays, as formats 1 and 2 stored them."""
    arrays = dict(stored)
    if "packed_sources" in arrays:
        arrays["offsets"] = frozen(unpack(arrays.pop("packed_offsets")).astype(np.uint64))
        arrays["sources"] = frozen(unpack(arrays.pop("packed_sources"), allocator.array))
    block = Block(index * BLOCK, weights=arrays.pop("weights", None), **arrays)
    if block.weights is not None and block.evaporating is not None and block.evaporating_weights is None:
        return replace(block, evaporating_weights=np.ones(len(block.evaporating)))  # formats 1 and 2 had none
    return block


class PackedBlocks(Sequence[Block]):
    """Blocks that are read again and again stay unpacked, for as long as the allocator has memory to spare.

    None is ever evicted: passes go round all blocks, so the one that is needed next is the one used longest ago.
    """

    def __init__(self, stored: Sequence[Mapping[str, Array]], allocator: Allocator) -> None:
        self._stored = stored
        self._allocator = allocator
        self._reads: Counter[int] = Counter()
        self._kept: dict[int, Block] = {}
        self._last: Block | None = None  # look-ups of single pages often follow each other in one block

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if (block := self._kept.get(index, self._last)) is not None and block.first == index * BLOCK:
            return block
        self._last = block = unpacked_block(index, self._stored[index], self._allocator)
        self._reads[index] += 1
        if self._reads[index] >= READS_BEFORE_KEEPING and self._allocator.reserve([block.offsets, block.sources]):
            self._kept[index] = block
        return block
