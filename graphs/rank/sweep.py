"""The kernels of an accelerated iteration: Gauss-Seidel sweeps over one block, and Anderson mixing.

They work on flow, which is a page's score divided by its out-weight. For each page p with out-links they solve

    (out_weight[p] - d * self_weight[p]) * flow[p] = jump[p] + d * (sum of weight * flow over links from other pages)

with damping d. Gauss-Seidel uses each new value at once, and so needs fewer passes than power iteration. That
holds within a block. Other blocks' flow is from the last iteration, which keeps the bits independent of threads.

Sums are not compensated, since the error bound rests on the plain step at the end. The kernels are limited by
memory traffic, so whatever only steers the mixing is held in float32. `layout` explains slots and slices.
"""

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, unsigned
from crawlrank.graphs.rank.layout import PREFETCH_LINKS

FEWEST_SWEEPS = 2  # in each iteration; the second is cheap, since the block is then in cache
MOST_SWEEPS = 6
_PARTIAL_SUMS = 64


@kernel
def sweep(
    slice_ends: Array,
    slice_is_one_row: Array,
    inner_slots: Array,
    inner_weights: Weights,
    outer_gaps: Array,
    outer_slots: Array,
    outer_weights: Weights,
    shared_flow: Array,
    jump: Array,
    inverse_diagonal: Array,
    damping: float,
    flow: Array,
    out_weight: Array,
    history: Array,
    newest: int,
) -> tuple[float, ...]:
    """Read other blocks' flow once, then improve this block's `flow` while it is in cache.

    `jump` has one value for all slots, or one for each. Returns the sums of `_record`.
    """
    arriving = np.full(len(flow), jump[0])  # with the extra slot, which is never read
    if len(jump) > 1:
        for slot in range(len(jump)):
            arriving[slot] = jump[slot]
    source = source_ahead = unsigned(0)
    for link in range(PREFETCH_LINKS):
        source_ahead += outer_gaps[link]
    for link in range(len(outer_slots)):
        source += outer_gaps[link]
        source_ahead += outer_gaps[unsigned(link + PREFETCH_LINKS)]
        prefetch(shared_flow, source_ahead)
        inflow = damping * shared_flow[source]
        arriving[outer_slots[link]] += inflow if outer_weights is None else inflow * outer_weights[link]
    before = flow.copy()
    for _ in range(_sweep_count(len(flow), len(inner_slots), len(outer_slots))):
        _gauss_seidel(
            slice_ends, slice_is_one_row, inner_slots, inner_weights, arriving, inverse_diagonal, damping, flow
        )
    return _record(before, flow, out_weight, history[0], history[1], newest)


@kernel
def mix(flow: Array, flow_steps: Array, coefficients: Array, next_place: int, rows: Array, shared_flow: Array) -> None:
    """Subtract the earlier steps from `flow`, each times its coefficient. Clip it at 0, and publish it.

    A step leads from one iteration's swept flow to the next one's. So this correction is the first part of the
    next step, and is stored at `next_place` in the history, over the oldest step. `_record` adds the rest.
    """
    c0 = coefficients[0]
    c1 = coefficients[1]
    c2 = coefficients[2]
    c3 = coefficients[3]
    step0 = flow_steps[0]
    step1 = flow_steps[1]
    step2 = flow_steps[2]
    step3 = flow_steps[3]
    next_step = flow_steps[next_place]
    correction = np.empty(len(rows))
    # These are three loops so that the first two vectorise.
    for slot in range(len(rows)):
        correction[slot] = min(c0 * step0[slot] + c1 * step1[slot] + c2 * step2[slot] + c3 * step3[slot], flow[slot])
    for slot in range(len(rows)):
        amount = correction[slot]
        corrected = flow[slot] - amount
        next_step[slot] = -amount
        flow[slot] = corrected
    for slot in range(len(rows)):
        shared_flow[rows[slot]] = flow[slot]


@kernel
def _sweep_count(slots: int, inner_links: int, outer_links: int) -> int:
    """In a host graph, outer links cost most. Further sweeps then cost little, and settle the traps inside a block."""
    if inner_links <= slots:  # too few for a sweep to pass much on
        return FEWEST_SWEEPS
    return min(max(outer_links // inner_links, FEWEST_SWEEPS), MOST_SWEEPS)


@kernel
def _gauss_seidel(
    slice_ends: Array,
    slice_is_one_row: Array,
    source_slots: Array,
    weights: Weights,
    arriving: Array,
    inverse_diagonal: Array,
    damping: float,
    flow: Array,
) -> None:
    """One sweep over the block's inner links, a slice at a time. `a` to `d` are the sums of the four lanes."""
    one = unsigned(1)
    two = unsigned(2)
    three = unsigned(3)
    four = unsigned(4)
    slot = link = unsigned(0)
    for index in range(len(slice_ends)):
        end = four * unsigned(slice_ends[index])
        a = b = c = d = 0.0
        while link < end:
            if weights is None:
                a += flow[source_slots[link]]
                b += flow[source_slots[link + one]]
                c += flow[source_slots[link + two]]
                d += flow[source_slots[link + three]]
            else:
                a += flow[source_slots[link]] * weights[link]
                b += flow[source_slots[link + one]] * weights[link + one]
                c += flow[source_slots[link + two]] * weights[link + two]
                d += flow[source_slots[link + three]] * weights[link + three]
            link += four
        if slice_is_one_row[index]:
            flow[slot] = inverse_diagonal[slot] * (arriving[slot] + damping * ((a + b) + (c + d)))
            slot += one
        else:
            flow[slot] = inverse_diagonal[slot] * (arriving[slot] + damping * a)
            flow[slot + one] = inverse_diagonal[slot + one] * (arriving[slot + one] + damping * b)
            flow[slot + two] = inverse_diagonal[slot + two] * (arriving[slot + two] + damping * c)
            flow[slot + three] = inverse_diagonal[slot + three] * (arriving[slot + three] + damping * d)
            slot += four


@kernel
def _record(
    before: Array, flow: Array, out_weight: Array, flow_steps: Array, changes: Array, newest: int
) -> tuple[float, ...]:
    """Enter the sweeps in Anderson's history at the place `newest`: the flow's step, and the change of the scores.

    Returns the L1 change, the total of the scores, and the inner products of the change with itself and with
    each of the four changes that the history held before.
    """
    slots = len(out_weight)
    flow_step = flow_steps[newest]
    new_change = np.empty(slots, np.float32)
    for slot in range(slots):
        step = flow[slot] - before[slot]
        new_change[slot] = step * out_weight[slot]
        flow_step[slot] += step
    change0 = changes[0]
    change1 = changes[1]
    change2 = changes[2]
    change3 = changes[3]
    # A fixed number of partial sums vectorises, and gives the same bits on any processor.
    sums = np.zeros((7, _PARTIAL_SUMS))
    for first in range(0, slots, _PARTIAL_SUMS):
        for part in range(min(_PARTIAL_SUMS, slots - first)):
            at = unsigned(first + part)
            change = np.float64(new_change[at])
            sums[0, part] += abs(change)
            sums[1, part] += flow[at] * out_weight[at]
            sums[2, part] += change * change
            sums[3, part] += change * change0[at]
            sums[4, part] += change * change1[at]
            sums[5, part] += change * change2[at]
            sums[6, part] += change * change3[at]
    stored_change = changes[newest]
    for slot in range(slots):
        stored_change[slot] = new_change[slot]
    return sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum(), sums[4].sum(), sums[5].sum(), sums[6].sum()
