"""The kernels of a plain step of power iteration, on which the error bound rests.

`spread` divides each score by its page's out-weight, which gives the flow along a link. `pull` then sums the
flows on each page's in-links. Pulling lets every block write to its own pages alone, so threads need no locks.

Each row is summed in ascending source order, so pages with the same in-links tie exactly,
and every sum is compensated, so a hub with millions of in-links is as accurate as any page.
"""

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, add_exactly, kernel
from crawlrank.graphs.blocks.block import source_ahead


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
    """Replace scores by what flows and jumps to their pages. Return the L1 change and the new scores' total."""
    change = change_lost = mass = 0.0
    for row in range(len(scores)):
        if only_dangling and out_weight[row] != 0:
            continue
        total = lost = 0.0
        for link in range(offsets[row], offsets[row + 1]):
            prefetch(shared_flow, source_ahead(sources, link))
            flow = shared_flow[sources[link]]
            total, lost = add_exactly(total, lost, flow if weights is None else flow * weights[link])
        score = damping * (total + lost) + jump[row]
        change, change_lost = add_exactly(change, change_lost, abs(score - scores[row]))
        mass += score
        scores[row] = score
    return change + change_lost, mass


@kernel
def spread(scores: Array, factor: float, out_weight: Array, shared_flow: Array) -> float:
    """Scale the scores, write their flow to `shared_flow`, and return their mass on dangling pages."""
    dangling = lost = 0.0
    for row in range(len(scores)):
        scores[row] *= factor
        is_dangling = out_weight[row] == 0
        shared_flow[row] = 0.0 if is_dangling else scores[row] / out_weight[row]
        dangling, lost = add_exactly(dangling, lost, scores[row] if is_dangling else 0.0)
    return dangling + lost
