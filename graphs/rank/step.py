"""The kernels of a plain step, on which the error bound rests.

Each row is summed in ascending source order, so pages with the same in-links tie exactly,
and every sum is compensated, so a hub with millions of in-links is as accurate as any page.
"""

from crawlrank.graphs.arrays.kernel import Array, Weights, add_exactly, kernel


@kernel
def pull(
    offsets: Array,
    sources: Array,
    weights: Weights,
    out_weight: Array,
    shared_flow: Array,
    jump: Array,
    damping: float,
    only_dangling: bool,
    scores: Array,
) -> tuple[float, float]:
    """Replace scores by what flows and jumps to their pages. Return the L1 change and the mass of the new ones."""
    change = change_lost = mass = 0.0
    for row in range(len(scores)):
        if only_dangling and out_weight[row] != 0:
            continue
        total = lost = 0.0
        for link in range(offsets[row], offsets[row + 1]):
            along = shared_flow[sources[link]]
            total, lost = add_exactly(total, lost, along if weights is None else along * weights[link])
        score = damping * (total + lost) + jump[row]
        change, change_lost = add_exactly(change, change_lost, abs(score - scores[row]))
        mass += score
        scores[row] = score
    return change + change_lost, mass


@kernel
def spread(scores: Array, factor: float, out_weight: Array, shared_flow: Array) -> float:
    """Scale the scores, publish their flow, and return their mass on dangling pages."""
    dangling = lost = 0.0
    for row in range(len(scores)):
        scores[row] *= factor
        is_dangling = out_weight[row] == 0
        shared_flow[row] = 0.0 if is_dangling else scores[row] / out_weight[row]
        dangling, lost = add_exactly(dangling, lost, scores[row] if is_dangling else 0.0)
    return dangling + lost
