"""The chain at damping 1, in which dangling pages still jump.

Every trap is a closed class of it. There is one more exactly when the pages that jumps land on
reach no trap: all that they reach then leads to a dangling page, and from there back to them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.structure.adjacency import reach
from crawlrank.graphs.structure.analysis import GraphStructure
from crawlrank.graphs.structure.period import jump_period


class Undamped(NamedTuple):
    unique: bool  # it has one stationary distribution: there is one closed class
    converges: bool  # power iteration settles from every start: no closed class is periodic
    closed_classes: int
    periodic_classes: int


def undamped(
    blocks: Sequence[Block],
    structure: GraphStructure,
    jumps: JumpModel,
    evaporating: Array | None,
    allocate: Allocate = np.empty,
) -> Undamped:
    """`evaporating` is by page. A page where it is not 0 teleports, so its component is no trap here."""
    teleports = np.zeros(len(structure.component), bool) if evaporating is None else evaporating > 0
    dangling = (structure.out_degree == 0) & ~teleports
    traps = structure.closed & ~np.isin(structure.number, structure.component[teleports])
    periods, landing = structure.period[traps], jumps.teleport if teleports.any() else jumps.dangling
    if landing is not None:
        outward, reached = reach(blocks, structure.out_degree, landing.pages, allocate)
        if jumps.dangling is None and reached[dangling].any():
            landing = None
        elif not reached[structure.first_page[traps]].any():
            periods = np.append(periods, jump_period(outward, reached, landing.pages, dangling | teleports)[0])
    if landing is None and not len(periods):
        periods = np.array([1])  # a page that jumps to all pages can jump to itself
    periodic = int(np.count_nonzero(periods > 1))
    return Undamped(len(periods) == 1, periodic == 0, len(periods), periodic)
