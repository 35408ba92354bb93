"""Communicating classes and their periods, by the code that finds a crawl's components."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.moves import Moves
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.components import numbered, strong_labels, tally
from crawlrank.graphs.structure.period import jump_period, periods


class Classes(NamedTuple):
    """Numbered by falling size, then by first state."""

    # By state, hubs included. A hub that shares its class with no state has -1.
    of: Array
    phase: Array  # its cyclic class: a step inside a class adds 1 to this, modulo the period
    # By class.
    size: Array
    first: Array
    closed: Array
    period: Array  # 0 where there is no way back

    def members(self, wanted: Array) -> list[Array]:
        """The states of each of these classes, and then their hubs."""
        order = np.argsort(self.of, kind="stable")
        starts, stops = (self.of[order].searchsorted(wanted, side) for side in ("left", "right"))
        return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


def classify(moves: Moves) -> Classes:
    states = moves.states
    if not sparse.issparse(moves.matrix) and moves.matrix.all():
        zeros = np.zeros(states, np.int32)
        return Classes(zeros, zeros, np.array([states]), np.array([0]), np.array([True]), np.array([1]))
    outward, inward = adjacency(moves.rows), adjacency(moves.rows.tocsc())
    labels = strong_labels(inward, outward)
    own, size, first = numbered(np.unique(labels[:states], return_inverse=True)[1] if moves.size > states else labels)
    of = np.full(moves.size, len(size), np.int32)
    of[labels[:states]] = own
    of = of[labels]
    inner, leaks, _ = tally(*inward, of, len(size) + 1)
    period, cyclic = np.zeros(len(size), np.int64), np.flatnonzero(inner[:-1])
    period[cyclic], levels = periods(outward, of, first[cyclic])
    for hub in range(moves.size - 1, states - 1, -1):  # the first hub, where damping leads, has the last word
        if of[hub] < len(size):
            inside = (of == of[hub]).astype(np.int32)
            inside[states:], jumping = 0, np.zeros(moves.size, bool)
            jumping[inward.neighbours[inward.offsets[hub] : inward.offsets[hub + 1]]] = True
            landing = outward.neighbours[outward.offsets[hub] : outward.offsets[hub + 1]]
            period[of[hub]], found = jump_period(outward, inside, landing[inside[landing] == 1], jumping)
            levels = np.where(inside, found, levels)
    phase = (levels[:states] - levels[first[own]]) % np.maximum(period, 1)[own]
    return Classes(np.where(of < len(size), of, -1), phase, size.astype(np.int64), first, ~leaks[:-1], period)


def adjacency(matrix: sparse.csr_array | sparse.csc_array) -> Adjacency:
    return Adjacency(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32))
