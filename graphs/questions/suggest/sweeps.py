"""The kernels that rank a `Walk`: Gauss-Seidel sweeps and Anderson mixing, on a range of pages at a time.

Unlike those of `rank/`, they need no layout, so a page's out-weight may change between solves. `passed` is what each
page passes along a link of weight 1. It is held twice, end to end: as before the sweep, and as the sweep updates it.
A range reads its own pages from the second half and all others from the first, so threads never affect the bits.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed, unsigned


class InLinks(NamedTuple):
    """Of a range of pages, as in `Block`. Weights are relative, and None if all are 1."""

    first: int
    offsets: Array
    sources: Array
    weights: Array | None

    @property
    def pages(self) -> slice:
        return slice(self.first, self.first + len(self.offsets) - 1)


@kernel
def sweep(
    first: int,
    offsets: Array,
    sources: Array,
    weights: Weights,
    unlinked: Array,
    unit_share: Array,
    scores: Array,
    passed: Array,
    change: Array,
) -> None:
    """Update a range's `scores`, given the rank that comes other than by its stored links.

    `passed` is for all pages, and the other arrays are for the range.
    """
    pages = unsigned(len(passed) // 2)
    start = unsigned(first)
    count = unsigned(len(scores))
    for row in range(len(scores)):
        link = signed(offsets[row])
        stop = signed(offsets[row + 1])
        score = unlinked[row]
        while link + 4 <= stop:  # in fours, so that an addition need not wait for the one before
            a = _flow(link, sources, weights, passed, start, count, pages)
            b = _flow(link + 1, sources, weights, passed, start, count, pages)
            c = _flow(link + 2, sources, weights, passed, start, count, pages)
            d = _flow(link + 3, sources, weights, passed, start, count, pages)
            score += (a + b) + (c + d)
            link += 4
        while link < stop:
            score += _flow(link, sources, weights, passed, start, count, pages)
            link += 1
        change[row] = score - scores[row]
        scores[row] = score
        passed[pages + start + unsigned(row)] = score * unit_share[row]


@kernel
def _flow(link: int, sources: Array, weights: Weights, passed: Array, start: int, count: int, pages: int) -> float:
    source = unsigned(sources[unsigned(link)])
    # Below `start`, the unsigned difference wraps round, so one comparison tests both ends of the range.
    flow: float = passed[source + pages * unsigned(source - start < count)]
    if weights is not None:
        flow *= weights[unsigned(link)]
    return flow


@kernel
def record(change: Array, changes: Array, steps: Array, newest: int) -> tuple[float, ...]:
    """Enter a change in Anderson's history. Return its L1 norm, its square, and its products with the earlier ones."""
    norm = square = product0 = product1 = product2 = product3 = 0.0
    for row in range(len(change)):
        value = change[row]
        norm += abs(value)
        square += value * value
        product0 += value * changes[row, 0]
        product1 += value * changes[row, 1]
        product2 += value * changes[row, 2]
        product3 += value * changes[row, 3]
        changes[row, newest] = value
        steps[row, newest] += value
    return norm, square, product0, product1, product2, product3


@kernel
def mix(scores: Array, steps: Array, coefficients: Array, next_place: int) -> None:
    """Subtract the earlier steps, each times its coefficient, and clip at 0. That is the start of the next step."""
    c0, c1, c2, c3 = coefficients
    for row in range(len(scores)):
        correction = c0 * steps[row, 0] + c1 * steps[row, 1] + c2 * steps[row, 2] + c3 * steps[row, 3]
        correction = min(correction, scores[row])
        scores[row] -= correction
        steps[row, next_place] = -correction


@kernel
def publish(
    scores: Array, unit_share: Array, evaporating_share: Array, is_dangling: Array, passed: Array, passed_again: Array
) -> Array:
    """Fill both halves of `passed`. Return the scores' total, the part that evaporates, and that on dangling pages."""
    total = evaporated = dangling = 0.0
    for row in range(len(scores)):
        passed[row] = passed_again[row] = scores[row] * unit_share[row]
        total += scores[row]
        evaporated += scores[row] * evaporating_share[row]
        dangling += scores[row] * is_dangling[row]
    return np.array([total, evaporated, dangling])
