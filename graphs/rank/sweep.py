"""The kernels of an accelerated round. They work on flow: a page's score divided by its out-weight.

Their sums are plain, since nothing is proven from them: the plain step at the end does that.
They are bound by memory traffic, so whatever only steers the mixing is held in float32.
"""

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, unsigned

SWEEPS = 2
_PARTS = 64
_AHEAD = 256  # links; sources ascend, but with gaps that the processor does not foresee


@kernel
def sweep(
    slice_ends: Array,
    slice_is_one_row: Array,
    inner_slots: Array,
    inner_weights: Weights,
    outer_sources: Array,
    outer_slots: Array,
    outer_weights: Weights,
    shared_flow: Array,
    jump: Array,
    gain: Array,
    damping: float,
    flow: Array,
    out_weight: Array,
    history: Array,
    newest: int,
) -> tuple[float, ...]:
    """Read other blocks' flow once, then improve this block's `flow` while it is in cache.

    `jump` has one value for all slots, or one for each. Returns the sums of `_record`.
    """
    arriving = np.full(len(gain), jump[0]) if len(jump) == 1 else jump.copy()
    for link in range(len(outer_sources)):
        prefetch(shared_flow, outer_sources[unsigned(min(link + _AHEAD, len(outer_sources) - 1))])
        along = damping * shared_flow[outer_sources[link]]
        arriving[outer_slots[link]] += along if outer_weights is None else along * outer_weights[link]
    before = flow.copy()
    for _ in range(SWEEPS):
        _gauss_seidel(slice_ends, slice_is_one_row, inner_slots, inner_weights, arriving, gain, damping, flow)
    return _record(before, flow, out_weight, history[0], history[1], newest)


@kernel
def mix(flow: Array, flow_steps: Array, shares: Array, coming: int, rows: Array, shared_flow: Array) -> None:
    """Take the given shares of the earlier steps off `flow`, clip it at 0, and publish it.

    That move is the first part of the `coming` step, which takes the place of the oldest.
    """
    w0, w1, w2, w3, back = shares[0], shares[1], shares[2], shares[3], np.empty(len(rows))
    s0, s1, s2, s3, coming_step = flow_steps[0], flow_steps[1], flow_steps[2], flow_steps[3], flow_steps[coming]
    for slot in range(len(rows)):  # three loops, since the first two then vectorise
        back[slot] = min(w0 * s0[slot] + w1 * s1[slot] + w2 * s2[slot] + w3 * s3[slot], flow[slot])
    for slot in range(len(rows)):
        coming_step[slot], flow[slot] = -back[slot], flow[slot] - back[slot]
    for slot in range(len(rows)):
        shared_flow[rows[slot]] = flow[slot]


@kernel
def _gauss_seidel(
    slice_ends: Array,
    slice_is_one_row: Array,
    slots: Array,
    weights: Weights,
    arriving: Array,
    gain: Array,
    damping: float,
    flow: Array,
) -> None:
    one, two, three, four = unsigned(1), unsigned(2), unsigned(3), unsigned(4)
    at = link = unsigned(0)
    for index in range(len(slice_ends)):
        end = four * unsigned(slice_ends[index])
        a = b = c = d = 0.0
        while link < end:
            if weights is None:
                a += flow[slots[link]]
                b += flow[slots[link + one]]
                c += flow[slots[link + two]]
                d += flow[slots[link + three]]
            else:
                a += flow[slots[link]] * weights[link]
                b += flow[slots[link + one]] * weights[link + one]
                c += flow[slots[link + two]] * weights[link + two]
                d += flow[slots[link + three]] * weights[link + three]
            link += four
        if slice_is_one_row[index]:
            flow[at] = gain[at] * (arriving[at] + damping * ((a + b) + (c + d)))
            at += one
        else:
            flow[at] = gain[at] * (arriving[at] + damping * a)
            flow[at + one] = gain[at + one] * (arriving[at + one] + damping * b)
            flow[at + two] = gain[at + two] * (arriving[at + two] + damping * c)
            flow[at + three] = gain[at + three] * (arriving[at + three] + damping * d)
            at += four


@kernel
def _record(
    before: Array, flow: Array, out_weight: Array, flow_steps: Array, changes: Array, newest: int
) -> tuple[float, ...]:
    """Enter the round in Anderson's history: the step from the last round's result, and the change of the scores.

    Returns the L1 change, the scores' mass, and the change times itself and times each of the last four.
    """
    slots, flow_step, change = len(out_weight), flow_steps[newest], changes[newest]
    moved, sums = np.empty(slots, np.float32), np.zeros((7, _PARTS))
    for slot in range(slots):
        step = flow[slot] - before[slot]
        moved[slot] = step * out_weight[slot]
        flow_step[slot] += step
    c0, c1, c2, c3 = changes[0], changes[1], changes[2], changes[3]
    for first in range(0, slots, _PARTS):  # sums in parts vectorise, with the same bits on any processor
        for part in range(min(_PARTS, slots - first)):
            at = unsigned(first + part)
            own = np.float64(moved[at])
            sums[0, part] += abs(own)
            sums[1, part] += flow[at] * out_weight[at]
            sums[2, part] += own * own
            sums[3, part] += own * c0[at]
            sums[4, part] += own * c1[at]
            sums[5, part] += own * c2[at]
            sums[6, part] += own * c3[at]
    for slot in range(slots):
        change[slot] = moved[slot]
    return sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum(), sums[4].sum(), sums[5].sum(), sums[6].sum()
