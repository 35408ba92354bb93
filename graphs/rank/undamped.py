"""Whether the chain at damping 1 has one stationary distribution, and whether power iteration converges on it.

Both follow from its closed classes and their periods, so nothing is iterated. Dangling pages still jump in this
chain. Every trap (a strong component with a cycle that no link leaves) is a closed class. There is one more
exactly when the pages that jumps land on reach no trap: all that they reach then leads to a dangling page, and
from there back to them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.structure.analysis import GraphStructure
from crawlrank.graphs.structure.period_by_blocks import period_by_blocks
from crawlrank.graphs.structure.reach import reach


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
    """`evaporating` is each page's weight of nofollow links. These teleport, so a component with one is no trap."""
    teleports = np.zeros(len(structure.component), bool) if evaporating is None else evaporating > 0
    has_teleport = np.zeros(len(structure.component), bool)  # by component
    has_teleport[structure.component[teleports]] = True
    traps = structure.closed & ~has_teleport[structure.number]
    periods = structure.period[traps]  # of the closed classes

    landing = jumps.teleport if teleports.any() else jumps.dangling
    jumps_reach_all = landing is None
    if landing is not None:
        dangling = (structure.out_degree == 0) & ~teleports
        reached = reach(blocks, structure.out_degree, landing.pages, allocate)
        if jumps.dangling is None and (reached & dangling).any():
            jumps_reach_all = True
        elif not reached[structure.first_page[traps]].any():
            period = period_by_blocks(blocks, reached, jumps=(dangling | teleports, landing.pages))
            periods = np.append(periods, period)
    if jumps_reach_all and not traps.any():
        periods = np.array([1])  # all pages are one class, and a page that jumps to all of them can jump to itself

    periodic = int(np.count_nonzero(periods > 1))
    return Undamped(
        unique=len(periods) == 1, converges=periodic == 0, closed_classes=len(periods), periodic_classes=periodic
    )
