"""The period of one large component, from at most one pass over the blocks in order.

Walk round a cycle without regard to the links' directions, and count 1 for a link that is followed and -1 for one
that is walked against. In a strong component, the gcd of these totals is the period. Union-find meets such cycles in
any order of the links: each page keeps its level relative to its parent, and a link within one tree closes a cycle.
The pass stops once the gcd is 1, which in a crawl is within the first blocks.
"""

import math
from collections.abc import Sequence

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.blocks.block import BLOCK, Block
from crawlrank.graphs.structure.page_sets import pages_in


def period_by_blocks(blocks: Sequence[Block], is_inside: Array, jumps: tuple[Array, Array] | None = None) -> int:
    """The period of the pages in a mask, which must all reach each other.

    `jumps` are a mask of pages, and the pages that each of them jumps to as if by a link.
    """
    # A parent is stored plus 1, and a root has 0. Memory is then used only for the pages that are met.
    parents = np.zeros(len(is_inside), np.uint32)
    levels = np.zeros(len(is_inside), np.int32)
    period = 0
    if jumps is not None:
        is_jumping, landing = jumps
        root = int(landing[0])
        parents[landing] = root + 1  # all are at one level, so a link to one stands for a jump
        parents[root] = 0
        sources = pages_in(is_jumping)
        period = _join(np.array([0, len(sources)], np.uint64), sources, root, is_inside, parents, levels, period)
    for index in range(len(blocks)):
        if period != 1 and is_inside[index * BLOCK : (index + 1) * BLOCK].any():
            block = blocks[index]
            period = _join(block.offsets, block.sources, block.first, is_inside, parents, levels, period)
    return period


@kernel
def _join(
    offsets: Array, sources: Array, first: int, is_inside: Array, parents: Array, levels: Array, period: int
) -> int:
    """Add a block's links to the forest, and return the gcd of `period` and the cycles that they close."""
    for row in range(len(offsets) - 1):
        if not is_inside[first + row]:
            continue
        root, level = _find(parents, levels, first + row)
        for link in range(offsets[row], offsets[row + 1]):
            if not is_inside[sources[link]]:
                continue
            source_root, source_level = _find(parents, levels, signed(sources[link]))
            excess = source_level + 1 - level
            if source_root > root:  # the lower root stays one
                parents[source_root] = root + 1
                levels[source_root] = -excess
            elif source_root < root:
                parents[root] = source_root + 1
                levels[root] = excess
                root = source_root
                level += excess
            elif period == 0 or excess % period:
                period = math.gcd(period, excess)
                if period == 1:
                    return 1
    return period


@kernel
def _find(parents: Array, levels: Array, page: int) -> tuple[int, int]:
    """A page's root, and its level relative to that. The path there is halved on the way."""
    level = 0
    while parents[page]:
        parent = parents[page] - 1
        if parents[parent]:
            levels[page] += levels[parent]
            parents[page] = parents[parent]
        level += levels[page]
        page = parents[page] - 1
    return page, level
