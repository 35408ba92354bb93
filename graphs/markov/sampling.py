"""Draw from the rows of a matrix in constant time, by Walker's alias method."""

from typing import Any

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned

# A draw reads one slot from memory. Drawing several successors of a state at once lets those reads overlap.
_AHEAD = 32
_CACHED_ROWS = 1 << 13
_SLOT = np.dtype([("below", np.float64), ("own", np.uint32), ("other", np.uint32)])


class AliasSampler:
    """For a dense or CSR matrix of weights, in which each row that is drawn from has a positive one."""

    def __init__(self, matrix: Any) -> None:
        rows = sparse.csr_array(matrix)
        self.offsets = rows.indptr.astype(np.uint64)
        self.slots = np.empty(rows.nnz, _SLOT)
        _fill(self.offsets, rows.indices.astype(np.uint32), rows.data.astype(np.float64), self.slots)

    def draw(self, rows: Array, random: np.random.Generator) -> Array:
        """A column for each of these rows."""
        return _draw(self.offsets, self.slots, rows.astype(np.int64, copy=False), random)

    def walk(self, start: int, length: int, random: np.random.Generator, states: int | None = None) -> Array:
        """A path that begins at `start`. Rows from `states` on are passed through at once, and are not in it."""
        return _walk(self.offsets, self.slots, start, length, len(self.offsets) if states is None else states, random)


@kernel
def pick(offsets: Array, slots: Array, row: int, uniform: float) -> int:
    scaled = uniform * np.float64(offsets[row + 1] - offsets[row])
    place = unsigned(scaled)
    slot = slots[offsets[row] + place]
    return np.int64(slot.own if scaled - np.float64(place) < slot.below else slot.other)  # type: ignore[return-value]


@kernel
def _draw(offsets: Array, slots: Array, rows: Array, random: np.random.Generator) -> Array:
    drawn = np.empty(len(rows), np.int64)
    for index, row in enumerate(rows):
        drawn[index] = pick(offsets, slots, row, random.random())
    return drawn


@kernel
def _walk(offsets: Array, slots: Array, state: int, length: int, states: int, random: np.random.Generator) -> Array:
    """Each row's successors are drawn ahead, some at a time, and used in turn. That is the same chain."""
    rows = len(offsets) - 1
    path = np.empty(length, np.int64)
    step = 0
    depth = _AHEAD if rows <= _CACHED_ROWS else 1
    drawn = np.empty((rows, depth), np.uint32)
    left = np.zeros(rows, np.uint8)
    uniforms = np.empty(depth)
    while step < length:
        path[step] = state
        row = unsigned(state)
        step += state < states
        if not left[row]:
            for index in range(depth):
                uniforms[index] = random.random()
                prefetch(slots, offsets[row] + unsigned(uniforms[index] * (offsets[state + 1] - offsets[row])))
            for index in range(depth):
                drawn[row, index] = pick(offsets, slots, state, uniforms[index])
            left[row] = depth
        left[row] -= 1
        state = np.int64(drawn[row, left[row]])  # type: ignore[assignment]
    return path


@kernel
def _fill(offsets: Array, columns: Array, weights: Array, slots: Array) -> None:
    """Vose's construction. The small slots wait at the front of one list, and the large ones at its back."""
    waiting = np.empty(len(weights), np.int64)
    for row in range(len(offsets) - 1):
        start = np.int64(offsets[row])
        stop = np.int64(offsets[row + 1])
        scale = (stop - start) / weights[start:stop].sum()
        small = start
        large = stop
        for place in range(start, stop):
            weights[place] *= scale
            slots[place].below = 1.0
            slots[place].own = columns[place]
            slots[place].other = columns[place]
            if weights[place] < 1:
                waiting[small] = place
                small += 1
            else:
                large -= 1
                waiting[large] = place
        while small > start and large < stop:
            short = waiting[small - 1]
            tall = waiting[large]
            slots[short].below = weights[short]
            slots[short].other = columns[tall]
            weights[tall] -= 1 - weights[short]
            if weights[tall] < 1:
                waiting[small - 1] = tall
                large += 1
            else:
                small -= 1
