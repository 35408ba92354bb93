"""The kernels of an accelerated round. They work on flow: a page's score divided by its out-weight.

Their sums are plain, since nothing is proven from them: the plain step at the end does that.
"""

import numpy as np

from crawlrank.graphs.kernel import Array, kernel

SWEEPS = 2


@kernel
def sweep(
    slice_ends: Array,
    slice_is_one_row: Array,
    inner_slots: Array,
    inner_weights: Array | None,
    outer_sources: Array,
    outer_slots: Array,
    outer_weights: Array | None,
    shared_flow: Array,
    jump: Array,
    gain: Array,
    damping: float,
    flow: Array,
) -> None:
    """Read other blocks' flow once, then improve this block's `flow` in place, while it is in cache."""
    arriving = np.empty(len(gain))
    for slot in range(len(gain)):
        arriving[slot] = jump[slot]
    for link in range(len(outer_sources)):
        along = damping * shared_flow[outer_sources[link]]
        arriving[outer_slots[link]] += along if outer_weights is None else along * outer_weights[link]

    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for _ in range(SWEEPS):
        at = link = np.uint64(0)
        for index in range(len(slice_ends)):
            end = four * np.uint64(slice_ends[index])
            a = b = c = d = 0.0
            while link < end:
                if inner_weights is None:
                    a += flow[inner_slots[link]]
                    b += flow[inner_slots[link + one]]
                    c += flow[inner_slots[link + two]]
                    d += flow[inner_slots[link + three]]
                else:
                    a += flow[inner_slots[link]] * inner_weights[link]
                    b += flow[inner_slots[link + one]] * inner_weights[link + one]
                    c += flow[inner_slots[link + two]] * inner_weights[link + two]
                    d += flow[inner_slots[link + three]] * inner_weights[link + three]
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
def record(
    flow: Array,
    out_weight: Array,
    last_flow: Array,
    change: Array,
    rows: Array,
    before: Array,
    flow_steps: Array,
    change_steps: Array,
    newest: int,
) -> tuple[float, ...]:
    """Enter a round in Anderson's history, four deep, and return the sums that the mixing needs.

    They are: the L1 change of the scores, their mass, the newest change step times each
    change step, and the change times each change step.
    """
    residual = mass = 0.0
    flow_step, change_step = flow_steps[newest], change_steps[newest]
    for slot in range(len(change)):
        moved = (flow[slot] - before[rows[slot]]) * out_weight[slot]
        residual += abs(moved)
        mass += flow[slot] * out_weight[slot]
        flow_step[slot], last_flow[slot] = flow[slot] - last_flow[slot], flow[slot]
        change_step[slot], change[slot] = moved - change[slot], moved
    s0 = s1 = s2 = s3 = c0 = c1 = c2 = c3 = 0.0
    for slot in range(len(change)):
        step, moved = np.float64(change_step[slot]), np.float64(change[slot])
        h0, h1, h2, h3 = change_steps[0, slot], change_steps[1, slot], change_steps[2, slot], change_steps[3, slot]
        s0, s1, s2, s3 = s0 + step * h0, s1 + step * h1, s2 + step * h2, s3 + step * h3
        c0, c1, c2, c3 = c0 + moved * h0, c1 + moved * h1, c2 + moved * h2, c3 + moved * h3
    return residual, mass, s0, s1, s2, s3, c0, c1, c2, c3


@kernel
def mix(flow: Array, flow_steps: Array, shares: Array, rows: Array, shared_flow: Array) -> None:
    """Take the given shares of the earlier steps off `flow`, clip it at 0, and publish it."""
    w0, w1, w2, w3 = shares[0], shares[1], shares[2], shares[3]
    for slot in range(len(rows)):
        back = w0 * flow_steps[0, slot] + w1 * flow_steps[1, slot] + w2 * flow_steps[2, slot] + w3 * flow_steps[3, slot]
        flow[slot] = max(flow[slot] - back, 0.0)
    for slot in range(len(rows)):
        shared_flow[rows[slot]] = flow[slot]
