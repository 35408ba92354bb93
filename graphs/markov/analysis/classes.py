"""Communicating classes and their periods, by the code that finds a crawl's components."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.components import numbered, strong_labels, tally
from crawlrank.graphs.structure.period import jump_period, periods


class Classes(NamedTuple):
    """Numbered by falling size, then by first state."""

    # By state, hubs included. A hub that shares its class with no state has -1.
    labels: Array
    phase: Array  # its cyclic class: a step inside a class adds 1 to this, modulo the period
    # By class.
    size: Array
    first: Array
    closed: Array
    period: Array  # 0 where there is no way back

    def members(self, wanted: Array) -> list[Array]:
        """The states of each of these classes, and then their hubs."""
        order = np.argsort(self.labels, kind="stable")
        starts, stops = (self.labels[order].searchsorted(wanted, side) for side in ("left", "right"))
        return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


def classify(transitions: TransitionMatrix) -> Classes:
    states = transitions.state_count
    if not sparse.issparse(transitions.matrix) and transitions.matrix.all():
        zeros = np.zeros(states, np.int32)
        return Classes(zeros, zeros, np.array([states]), np.array([0]), np.array([True]), np.array([1]))
    outward = adjacency(transitions.csr)
    inward = adjacency(transitions.csr.tocsc())
    components = strong_labels(inward, outward)
    own, size, first = numbered(
        np.unique(components[:states], return_inverse=True)[1] if transitions.size > states else components
    )
    labels = np.full(transitions.size, len(size), np.int32)
    labels[components[:states]] = own
    labels = labels[components]
    inner, leaks, _ = tally(*inward, labels, len(size) + 1)
    period = np.zeros(len(size), np.int64)
    cyclic = np.flatnonzero(inner[:-1])
    period[cyclic], levels = periods(outward, labels, first[cyclic])
    for hub in range(transitions.size - 1, states - 1, -1):  # the teleport hub is the first, so its period wins
        if labels[hub] < len(size):
            inside = (labels == labels[hub]).astype(np.int32)
            inside[states:] = 0
            jumping = np.zeros(transitions.size, bool)
            jumping[inward.neighbours[inward.offsets[hub] : inward.offsets[hub + 1]]] = True
            landing = outward.neighbours[outward.offsets[hub] : outward.offsets[hub + 1]]
            period[labels[hub]], found = jump_period(outward, inside, landing[inside[landing] == 1], jumping)
            levels = np.where(inside, found, levels)
    phase = (levels[:states] - levels[first[own]]) % np.maximum(period, 1)[own]
    return Classes(np.where(labels < len(size), labels, -1), phase, size.astype(np.int64), first, ~leaks[:-1], period)


def adjacency(matrix: sparse.csr_array | sparse.csc_array) -> Adjacency:
    return Adjacency(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32))
