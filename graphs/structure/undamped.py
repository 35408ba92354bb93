"""The chain at damping 1, in which dangling pages still jump.

Every trap is a closed class of it. There is one more exactly when the pages that jumps land on
reach no trap: all that they reach then leads to a dangling page, and from there back to them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.blocks import Block
from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.rank.surfer import Seeds
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.anatomy import Anatomy
from crawlrank.graphs.structure.period import jump_period


class Undamped(NamedTuple):
    unique: bool  # it has one stationary distribution: there is one closed class
    converges: bool  # power iteration settles from every start: no closed class is periodic
    closed_classes: int
    periodic_classes: int


def undamped(
    blocks: Sequence[Block], anatomy: Anatomy, landing: Seeds | None, allocate: Allocate = np.empty
) -> Undamped:
    """The verdict when dangling pages jump to `landing`, or to every page."""
    periods = anatomy.period[anatomy.closed]
    if landing is None:
        if not len(periods):
            periods = np.array([1])  # a dangling page can jump to itself
    else:
        outward = Adjacency.inward(blocks, allocate).reversed(anatomy.out_degree, allocate)
        reached = np.zeros(len(anatomy.component), np.int32)
        reached[landing.pages] = 1
        outward.relabel_reachable(reached, reached == 1, 0, 1)
        if not reached[anatomy.first_page[anatomy.closed]].any():
            periods = np.append(periods, jump_period(outward, reached, landing.pages, anatomy.out_degree == 0))
    periodic = int(np.count_nonzero(periods > 1))
    return Undamped(len(periods) == 1, periodic == 0, len(periods), periodic)
