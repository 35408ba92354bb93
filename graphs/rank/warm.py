"""A warm start: earlier scores as the start vector, which saves iterations if the graph has changed little.

The error bound holds from any start, so the earlier scores need not be right.
"""

from collections.abc import Sequence

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.structure.reach import reach


def warm_scores(
    earlier: Array,
    jumps: JumpModel,
    blocks: Sequence[Block],
    out_degree: Array,
    allocate: Allocate = np.empty,
) -> Array:
    """Turn `earlier` scores by page, 0 where there was none, into a distribution, in place.

    Every page gets at least what teleports to it. A page that no rank can reach gets exactly 0, which is its true
    score. Iteration would shrink any other value, but never to 0.
    """
    np.maximum(earlier, (1 - jumps.damping) * jumps.shares(jumps.teleport, slice(0, jumps.pages)), out=earlier)
    if jumps.teleport is not None:
        reached = reach(blocks, out_degree, jumps.teleport.pages, allocate)
        # If the seeds reach a dangling page that jumps to all pages, rank reaches every page.
        reaches_all = jumps.dangling is None and (reached & (out_degree == 0)).any()
        if not reaches_all:
            earlier[~reached] = 0
    earlier /= earlier.sum()
    return earlier
