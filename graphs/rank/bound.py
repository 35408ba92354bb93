"""The proof of the error bound.

One plain step is the map

    G(x) = d * P'x + d * (x's mass on dangling pages) * u + (1 - d) * v

with damping d, link probabilities P, dangling distribution u and teleport distribution v.
It shrinks every L1 distance by the factor d, and PageRank is its fixed point. So if y is G(x)
computed with a rounding error of at most r, the error of y is at most (d * |y - x| + r) / (1 - d),
wherever x came from.

Without rounding, each further step would shrink the change |y - x| by d too. But on a periodic graph,
rounding can keep up an oscillation of as much as r / (1 - d) for ever, which this bound divides by
1 - d once more. The error itself does not suffer so: if it was at most (d * c + r) / (1 - d), the next
step leaves at most d times that plus r, which is (d * (d * c) + r) / (1 - d). So the bound also holds
with d times an earlier step's change in place of the measured one, and that falls to 0 on any graph.
"""

import math

from crawlrank.graphs.errors import InputError

UNIT = 2.0**-53


def rounding(links: int) -> float:
    """r: the L1 rounding error of one plain step on scores that total 1.

    No term is negative, so relative errors add along a term's path: 2 units for reading a weight,
    2 for scaling it, 1 for the out-weight, 1 for the division, 1 for the product, 1 for the row's
    sum, 2 for damping and 2 for adding the jump, whose own path is shorter. Reading the damping
    costs 2 more; the rest is margin. A compensated sum of n terms can lose a further (n * UNIT)**2.
    """
    return 20 * UNIT + 2 * (links * UNIT) ** 2


def error_bound(change: float, damping: float, links: int) -> float:
    """The most that scores can be wrong by, after a plain step that moved them by `change`."""
    return (damping * change + rounding(links)) / (1 - damping) * (1 + 16 * UNIT)


def carried_change(earlier: float, change: float, damping: float) -> float:
    """The least change that `error_bound` holds for: this step's, or the `earlier` result shrunk by one step."""
    if earlier == math.inf:
        return change
    return min(change, damping * earlier * (1 + 4 * UNIT))  # rounded up


def check_reachable(tol: float, damping: float, links: int) -> None:
    floor = 2 * rounding(links) / (1 - damping)
    if tol < floor:
        raise InputError(
            f"tol {tol:g} is below the rounding floor: at damping {damping}, 64-bit numbers can prove "
            f"no less than {floor * 1.05:.1e}"
        )


def steps_needed(tol: float, damping: float) -> int:
    """Plain steps that reach `tol` from any start. Half of `tol` is left for rounding."""
    if damping == 0:
        return 1
    return max(1, math.ceil(math.log(min(tol, 1) * (1 - damping) / 4) / math.log(damping)))
