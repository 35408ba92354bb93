"""A block's links, arranged for fast Gauss-Seidel sweeps. Nothing here depends on damping or seeds.

Most pages have few in-links, so a loop over one page's links spends its time on mispredicted loop exits and on
waiting for one running sum. This layout lets a sweep work on four sums at once.

A row is a page's place in its block. Dangling pages send nothing along links, so sweeps leave them out. Every
other page gets a slot, which is its place in the sweep. Within each `WINDOW` of pages, slots go by falling number
of inner links, so that neighbouring slots have about as many. There are three kinds of link:

- Self-links go on the diagonal of the linear system.
- Outer links come from other blocks. They are sorted by source, so the shared flow is read in one direction, and
  each source is stored as a 16-bit gap from the one before. Padding links into the extra slot bridge longer gaps.
- Inner links come from other pages of the block. They are stored in slices that are four lanes wide. A slice
  holds four slots of similar length, one in each lane; or one slot alone, dealt out over all four lanes.
  Short lanes are padded with links from one extra slot, whose flow is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate, Allocator
from crawlrank.graphs.arrays.columns import frozen
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed
from crawlrank.graphs.arrays.ordering import by_source, stable_order
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.blocks.outflow import Outflow

WINDOW = 1024
LANES = 4
MAX_GAP = 0xFFFF
PREFETCH_LINKS = 256  # how far ahead a sweep looks; sources ascend, but with gaps that the processor does not foresee


class Layout(NamedTuple):
    """All weights are relative to the heaviest out-link of their source, as in `Outflow`."""

    # For plain steps. A stored block is unpacked when it is read, so it is not held here.
    read_block: Callable[[], Block]
    link_count: int
    weights: Array | None
    pages: slice
    outflow: Outflow  # of the whole graph
    # By slot.
    rows: Array
    self_weight: Array
    # By slice.
    slice_ends: Array  # in units of `LANES` inner links
    slice_is_one_row: Array
    # By inner link, padding included.
    inner_slots: Array  # of the source
    inner_weights: Array | None
    # By outer link, padding included.
    outer_gaps: Array  # followed by `PREFETCH_LINKS` zeros
    outer_slots: Array  # of the target
    outer_weights: Array | None

    @property
    def out_weight(self) -> Array:
        """By row."""
        return frozen(self.outflow.total(self.pages))

    @property
    def evaporating(self) -> Array | None:
        """By row."""
        return None if self.outflow.evaporating is None else self.outflow.evaporating[self.pages]


def lay_out(read_block: Callable[[], Block], outflow: Outflow, allocator: Allocator) -> Layout:
    block = read_block()
    allocate = allocator.array
    weights = outflow.relative_weights(block, allocate)
    out_weight = outflow.total(block.pages)
    rows = np.flatnonzero(out_weight)
    inner_counts, outer_count = _count_links(block.offsets, block.sources, block.first, rows)
    order = _slot_order(inner_counts)
    rows = rows[order].astype(np.uint16)
    slot_of_row = np.zeros(len(out_weight), np.uint16)
    slot_of_row[rows] = np.arange(len(rows))
    slice_ends, slice_is_one_row, starts, strides = _plan_slices(inner_counts[order])

    inner_count = LANES * int(slice_ends[-1]) if len(slice_ends) else 0
    inner_slots = allocate(inner_count, np.uint16)
    inner_slots.fill(len(rows))  # the extra slot, for padding
    outer_sources = allocate(outer_count, np.uint32)
    outer_slots = allocate(outer_count, np.uint16)
    inner_weights = outer_weights = None
    if weights is not None:
        inner_weights = allocate(inner_count, np.float64)
        inner_weights.fill(0)
        outer_weights = allocate(outer_count, np.float64)
    self_weight = np.zeros(len(rows))
    _place_links(
        block.offsets,
        block.sources,
        weights,
        block.first,
        rows,
        slot_of_row,
        starts,
        strides,
        self_weight,
        inner_slots,
        inner_weights,
        outer_sources,
        outer_slots,
        outer_weights,
    )
    sorted_outer = by_source(outer_sources, outer_slots, outer_weights, allocate)
    outer_gaps, outer_slots, outer_weights = _as_gaps(*sorted_outer, len(rows), allocate)
    arrays = {
        "weights": weights,
        "rows": rows,
        "self_weight": self_weight,
        "slice_ends": slice_ends,
        "slice_is_one_row": slice_is_one_row,
        "inner_slots": inner_slots,
        "inner_weights": inner_weights,
        "outer_gaps": outer_gaps,
        "outer_slots": outer_slots,
        "outer_weights": outer_weights,
    }
    return Layout(read_block, len(block.sources), pages=block.pages, outflow=outflow, **allocator.kept(arrays))


def _as_gaps(
    sources: Array, slots: Array, weights: Weights, extra_slot: int, allocate: Allocate
) -> tuple[Array, Array, Weights]:
    """Sorted outer links, with gaps for their sources, and with padding."""
    most = len(sources) + (int(sources[-1]) // MAX_GAP if len(sources) else 0)
    gaps = allocate(most + PREFETCH_LINKS, np.uint16)
    padded_slots = allocate(most, np.uint16)
    padded_weights = None if weights is None else allocate(most, np.float64)
    count = _fill_gaps(sources, slots, weights, extra_slot, gaps, padded_slots, padded_weights)
    gaps[count:] = 0
    padded_weights = None if padded_weights is None else padded_weights[:count]
    return gaps[: count + PREFETCH_LINKS], padded_slots[:count], padded_weights


def _slot_order(inner_counts: Array) -> Array:
    """Sort by window, and then by falling count. Each takes 16 bits of one key."""
    window = np.arange(len(inner_counts)) // WINDOW
    falling_count = 0xFFFF - np.minimum(inner_counts, 0xFFFF)
    return stable_order(((window << 16) + falling_count).astype(np.uint32))


@kernel
def _fill_gaps(
    sources: Array,
    slots: Array,
    weights: Weights,
    extra_slot: int,
    gaps: Array,
    padded_slots: Array,
    padded_weights: Weights,
) -> int:
    """Return the number of links, padding included."""
    count = reached = 0
    for link in range(len(sources)):
        gap = sources[link] - reached
        while gap > MAX_GAP:
            gaps[count] = MAX_GAP
            padded_slots[count] = extra_slot
            if weights is not None:
                padded_weights[count] = 0.0
            gap -= MAX_GAP
            count += 1
        gaps[count] = gap
        padded_slots[count] = slots[link]
        if weights is not None:
            padded_weights[count] = weights[link]
        reached = sources[link]
        count += 1
    return count


@kernel
def _count_links(offsets: Array, sources: Array, first: int, rows: Array) -> tuple[Array, int]:
    """The number of inner links of each of these rows, and the number of outer links of them all."""
    inner = np.empty(len(rows), np.int64)
    outer = 0
    stop = first + len(offsets) - 1
    for index, row in enumerate(rows):
        from_block = self_links = 0
        for link in range(offsets[row], offsets[row + 1]):  # without branches, so that it vectorises
            from_block += (first <= sources[link]) & (sources[link] < stop)
            self_links += sources[link] == first + row
        inner[index] = from_block - self_links
        outer += signed(offsets[row + 1] - offsets[row]) - from_block
    return inner, outer


@kernel
def _plan_slices(lengths: Array) -> tuple[Array, Array, Array, Array]:
    """Group the slots into slices, given each slot's number of inner links.

    Returns where each slice ends and whether it is one row, and where each slot's links start and their stride.
    """
    slots = len(lengths)
    ends = np.empty(slots, np.uint32)
    is_one_row = np.empty(slots, np.uint8)
    starts = np.empty(slots, np.int64)
    strides = np.empty(slots, np.int64)
    slot = slices = end = 0
    while slot < slots:
        longest = total = 0
        for other in range(slot, min(slot + LANES, slots)):
            longest = max(longest, lengths[other])
            total += lengths[other]
        # Four slots share a slice unless padding would add more than about a quarter to their links.
        alone = slot + LANES > slots or LANES * longest > total + total // 4 + 8
        if alone:
            starts[slot] = LANES * end
            strides[slot] = 1
            end += (lengths[slot] + LANES - 1) // LANES
            slot += 1
        else:
            for lane in range(LANES):
                starts[slot + lane] = LANES * end + lane
                strides[slot + lane] = LANES
            end += longest
            slot += LANES
        ends[slices] = end
        is_one_row[slices] = alone
        slices += 1
    return ends[:slices], is_one_row[:slices], starts, strides


@kernel
def _place_links(
    offsets: Array,
    sources: Array,
    weights: Weights,
    first: int,
    rows: Array,
    slot_of_row: Array,
    starts: Array,
    strides: Array,
    self_weight: Array,
    inner_slots: Array,
    inner_weights: Weights,
    outer_sources: Array,
    outer_slots: Array,
    outer_weights: Weights,
) -> None:
    """Fill the last six arrays: each link goes to the diagonal, to the inner links or to the outer links."""
    outer = 0
    for slot, row in enumerate(rows):
        place = starts[slot]
        for link in range(offsets[row], offsets[row + 1]):
            source_row = sources[link] - first
            if source_row == row:
                self_weight[slot] += 1.0 if weights is None else weights[link]
            elif 0 <= source_row < len(slot_of_row):
                inner_slots[place] = slot_of_row[source_row]
                if weights is not None:
                    inner_weights[place] = weights[link]
                place += strides[slot]
            else:
                outer_sources[outer] = sources[link]
                outer_slots[outer] = slot
                if weights is not None:
                    outer_weights[outer] = weights[link]
                outer += 1
