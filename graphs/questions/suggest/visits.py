"""Columns of Z = (I - dG)^-1, to any accuracy. Z[u, j] is the expected visits to j from u, until the next teleport.

A column is found by backward push (Andersen and others, "Local computation of PageRank contributions"), which reads
in-links as the blocks hold them, and stays near j while the accuracy is coarse. It keeps an estimate p and the
residual r = e_j - (I - dG) p. The column is p + Z r, and each row of Z totals 1 / (1 - d), which bounds the error.
"""

from collections.abc import Iterator

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, unsigned
from crawlrank.graphs.questions.suggest.walk import Walk

CACHE_BYTES = 1 << 29
LEAST_CACHED = 16  # columns
AT_ONCE = 8  # columns; it is fixed, so that the number of threads does not affect what is cached
MOST_SHIFTS = 40  # in one refinement; pushes alone are sure to converge


class Visits:
    """One column: the visits to `page`, by the page where the surfer starts."""

    def __init__(self, walk: Walk, page: int) -> None:
        self._walk = walk
        self._page = page
        self._estimate = np.zeros(len(walk.scores))
        self._residual = np.zeros(len(walk.scores))
        self._residual[page] = 1.0
        self.error = 1 / (1 - walk.damping)  # of any one entry, at most

    def at(self, pages: Array) -> Array:
        return self._estimate[pages]

    def refine(self, error: float) -> None:
        """Push until no entry is wrong by more than `error`."""
        walk = self._walk
        threshold = error * (1 - walk.damping)
        shifts = 0
        while self.error > error:
            teleport_mass, dangling_mass = self._push_along_links(threshold)
            jumping = walk.damping * teleport_mass, walk.evaporating_share, walk.damping * dangling_mass
            least, greatest, mean = _push_along_jumps(*jumping, walk.is_dangling, walk.scores, self._residual)
            # A constant residual is solved exactly, whereas pushes would only shrink it by the damping in each pass.
            if abs(mean) > threshold / 4 and shifts < MOST_SHIFTS:
                self._residual -= mean
                self._estimate += mean / (1 - walk.damping)
                least -= mean
                greatest -= mean
                shifts += 1
            largest = max(greatest, -least)
            self.error = largest / (1 - walk.damping)
            if largest <= threshold:  # rounding may leave the error just above what was asked
                return

    def _push_along_links(self, threshold: float) -> tuple[float, float]:
        """Return what was pushed, averaged by the teleport distribution and by that of dangling pages.

        Jumps touch every page, so they wait until as many links have been read, or nothing is left to push.
        """
        walk = self._walk
        pages = len(self._residual)
        by_page = walk.unit_share, walk.teleport, walk.dangling_jump, self._estimate, self._residual
        masses = np.zeros(2)
        work = 0
        while work < pages:
            before = self._estimate[walk.added_targets]
            done = 0
            for in_links in walk.blocks:
                done += _push(*in_links, threshold, *by_page, masses)
            if not done:
                break
            pushed = self._estimate[walk.added_targets] - before
            shares = walk.added_weights * walk.unit_share[walk.added_sources]
            np.add.at(self._residual, walk.added_sources, pushed * shares)
            work += done
        return masses[0], masses[1]

    def allow_for(self, source: int, target: int, share: float, replaced_share: float) -> None:
        """Keep the estimate for a walk with one more link. That changes one row of G, and so one residual."""
        walk = self._walk
        estimate = self._estimate
        by_old_row = self._residual[source] + estimate[source] - (source == self._page)
        change = walk.damping * share * estimate[target] - (share - replaced_share) * by_old_row
        if replaced_share:
            change -= walk.damping * replaced_share * (walk.teleport * estimate).sum()
        self._residual[source] += change
        self.error = max(self.error, abs(self._residual[source]) / (1 - walk.damping))


class VisitsCache:
    """As many columns as a budget allows. Those of targets are needed at every step, so they are dropped last."""

    def __init__(self, walk: Walk, targets: Array) -> None:
        self._walk = walk
        self._targets = set(targets.tolist())
        self._capacity = max(CACHE_BYTES // (2 * walk.scores.nbytes), LEAST_CACHED)
        self.columns: dict[int, Visits] = {}

    def refined(self, pages: list[int], errors: list[float]) -> Iterator[Visits]:
        """The columns of some distinct pages, each within its error. A few at a time are refined on threads."""
        for start in range(0, len(pages), AT_ONCE):
            columns = [self._column(page) for page in pages[start : start + AT_ONCE]]
            jobs = list(zip(columns, errors[start : start + AT_ONCE], strict=True))
            self._walk.threads(lambda job: job[0].refine(job[1]), jobs)
            yield from columns

    def _column(self, page: int) -> Visits:
        if page not in self.columns:
            if len(self.columns) >= self._capacity:
                newest = next(reversed(self.columns))
                del self.columns[next((other for other in self.columns if other not in self._targets), newest)]
            self.columns[page] = Visits(self._walk, page)
        return self.columns[page]


@kernel
def _push(
    first: int,
    offsets: Array,
    sources: Array,
    weights: Weights,
    threshold: float,
    unit_share: Array,
    teleport: Array,
    dangling_jump: Array,
    estimate: Array,
    residual: Array,
    masses: Array,
) -> int:
    """Move a block's large residuals to the estimate, and back along in-links. Return the pages and links read."""
    done = 0
    for row in range(len(offsets) - 1):
        page = unsigned(first + row)
        amount = residual[page]
        if abs(amount) <= threshold:
            continue
        residual[page] = 0.0
        estimate[page] += amount
        masses[0] += amount * teleport[page]
        masses[1] += amount * dangling_jump[page]
        for link in range(offsets[row], offsets[row + 1]):
            source = sources[link]
            flow = amount * unit_share[source]
            if weights is not None:
                flow *= weights[link]
            residual[source] += flow
        done += 1 + len(sources[offsets[row] : offsets[row + 1]])
    return done


@kernel
def _push_along_jumps(
    to_evaporating: float,
    evaporating_share: Array,
    to_dangling: float,
    is_dangling: Array,
    scores: Array,
    residual: Array,
) -> tuple[float, float, float]:
    """Return the least residual, the greatest, and their mean by rank."""
    least = np.inf
    greatest = -np.inf
    mean = 0.0
    for page in range(len(residual)):
        value = residual[page] + to_evaporating * evaporating_share[page] + to_dangling * is_dangling[page]
        residual[page] = value
        least = min(least, value)
        greatest = max(greatest, value)
        mean += value * scores[page]
    return least, greatest, mean
