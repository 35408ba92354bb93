"""A start vector from earlier scores."""

from collections.abc import Callable, Sequence

import numpy as np

from crawlrank.graphs.blocks import Block
from crawlrank.graphs.kernel import Allocate, Array
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.structure.adjacency import reach


def warm_scores(
    earlier: Array,
    surfer: Surfer,
    blocks: Callable[[], Sequence[Block]],
    out_degree: Array,
    allocate: Allocate = np.empty,
) -> Array:
    """Turn `earlier` scores by page, 0 where there was none, into a distribution, in place.

    Every page gets at least what teleports to it. A page that no rank can reach gets exactly 0,
    since iteration would only shrink what it began with.
    """
    np.maximum(earlier, (1 - surfer.damping) * surfer.shares(surfer.teleport, slice(0, surfer.pages)), out=earlier)
    if surfer.teleport is not None:
        _, reached = reach(blocks(), out_degree, surfer.teleport.pages, allocate)
        if surfer.dangling is not None or out_degree[reached == 1].all():
            earlier[reached == 0] = 0
    earlier /= earlier.sum()
    return earlier
