"""A block's links, arranged for fast Gauss-Seidel sweeps. Nothing here depends on damping or seeds.

Dangling pages feed no other page, so sweeps leave them out. Each other page gets a slot.
- Self-links go on the diagonal.
- Links from other blocks are sorted by source, so a round reads the shared vector in one direction.
- Links inside the block are packed four wide. Slots go by falling in-degree within a window, and
  four rows of like length share a slice: four independent sums and one loop exit to predict. A row
  with no such company is spread over the four lanes. Gaps point at one extra slot that holds 0.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed
from crawlrank.graphs.arrays.ordering import by_source, stable_order
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.blocks.outflow import Outflow

WINDOW = 1024
LANES = 4


class Layout(NamedTuple):
    offsets: Array  # the block itself, for plain steps
    sources: Array
    weights: Array | None  # relative, as are all weights here
    out_weight: Array  # by row
    evaporating: Array | None  # by row
    rows: Array  # by slot
    self_weight: Array  # by slot
    slice_ends: Array
    slice_is_one_row: Array
    inner_slots: Array
    inner_weights: Array | None
    outer_sources: Array
    outer_slots: Array
    outer_weights: Array | None


def lay_out(block: Block, outflow: Outflow, allocator: Allocator) -> Layout:
    allocate = allocator.array
    weights, out_weight = outflow.relative_weights(block, allocate), outflow.total(block.pages)
    rows = np.flatnonzero(out_weight)
    inner, outer = _count(block.offsets, block.sources, block.first, rows)
    window = (np.arange(len(rows)) // WINDOW) << 16
    order = stable_order((window + 0xFFFF - np.minimum(inner, 0xFFFF)).astype(np.uint32))
    rows = rows[order].astype(np.uint16)
    slot_of = np.zeros(len(out_weight), np.uint16)
    slot_of[rows] = np.arange(len(rows))
    ends, is_one_row, starts, strides = _plan_slices(inner[order])

    def weighted(count: int) -> Array | None:
        return None if weights is None else allocate(count, np.float64)

    size = LANES * int(ends[-1]) if len(ends) else 0
    inner_slots, inner_weights = allocate(size, np.uint16), weighted(size)
    inner_slots.fill(len(rows))
    if inner_weights is not None:
        inner_weights.fill(0)
    self_weight = np.zeros(len(rows))
    outside = allocate(outer, np.uint32), allocate(outer, np.uint16), weighted(outer)
    links, places = (block.offsets, block.sources, weights, block.first), (rows, slot_of, starts, strides)
    _place(*links, *places, self_weight, inner_slots, inner_weights, *outside)
    evaporating = None if outflow.evaporating is None else outflow.evaporating[block.pages]
    slices = ends, is_one_row, inner_slots, inner_weights
    made = weights, out_weight, evaporating, rows, self_weight, *slices, *by_source(*outside, allocate)
    return Layout(block.offsets, block.sources, **allocator.kept(dict(zip(Layout._fields[2:], made, strict=True))))


@kernel
def _count(offsets: Array, sources: Array, first: int, rows: Array) -> tuple[Array, int]:
    """Each row's links from other pages of the block, and the rows' total of links from other blocks."""
    inner, outer, stop = np.empty(len(rows), np.int64), 0, first + len(offsets) - 1
    for index, row in enumerate(rows):
        inside, own = 0, 0
        for link in range(offsets[row], offsets[row + 1]):
            inside += (first <= sources[link]) & (sources[link] < stop)
            own += sources[link] == first + row
        inner[index] = inside - own
        outer += signed(offsets[row + 1] - offsets[row]) - inside
    return inner, outer


@kernel
def _plan_slices(lengths: Array) -> tuple[Array, Array, Array, Array]:
    """Where each slice ends and whether it is one row; where each slot's links start, and their stride."""
    slots = len(lengths)
    ends, is_one_row = np.empty(slots, np.uint32), np.empty(slots, np.uint8)
    starts, strides = np.empty(slots, np.int64), np.empty(slots, np.int64)
    slot = slices = end = 0
    while slot < slots:
        longest = total = 0
        for other in range(slot, min(slot + LANES, slots)):
            longest, total = max(longest, lengths[other]), total + lengths[other]
        alone = slot + LANES > slots or LANES * longest > total + total // 4 + 8
        for lane in range(1 if alone else LANES):
            starts[slot + lane], strides[slot + lane] = LANES * end + lane, 1 if alone else LANES
        end += (lengths[slot] + LANES - 1) // LANES if alone else longest
        ends[slices], is_one_row[slices] = end, alone
        slot += 1 if alone else LANES
        slices += 1
    return ends[:slices], is_one_row[:slices], starts, strides


@kernel
def _place(
    offsets: Array,
    sources: Array,
    weights: Weights,
    first: int,
    rows: Array,
    slot_of: Array,
    starts: Array,
    strides: Array,
    self_weight: Array,
    inner_slots: Array,
    inner_weights: Weights,
    outer_sources: Array,
    outer_slots: Array,
    outer_weights: Weights,
) -> None:
    outer = 0
    for slot, row in enumerate(rows):
        place = starts[slot]
        for link in range(offsets[row], offsets[row + 1]):
            local = sources[link] - first
            if local == row:
                self_weight[slot] += 1.0 if weights is None else weights[link]
            elif 0 <= local < len(slot_of):
                inner_slots[place] = slot_of[local]
                if weights is not None:
                    inner_weights[place] = weights[link]
                place += strides[slot]
            else:
                outer_sources[outer], outer_slots[outer] = sources[link], slot
                if weights is not None:
                    outer_weights[outer] = weights[link]
                outer += 1
