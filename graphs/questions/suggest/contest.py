"""Find the best of some candidate links, from bounds that are tightened only until one link is proven to lead.

A link from u to t, with the share a, that replaces the evaporating share r, changes one row of the walk's matrix.
With the ranks x, the damping d and Z as in `visits.py`, Sherman and Morrison's formula gives the new ranks:

    x'[j] = x[j] + x'[u] * effect(j),    so that    x'[u] = x[u] / (1 - effect(u))
    effect(j) = d a Z[t, j] - d r x[j] / (1 - d) - (a - r) (Z[u, j] - [u = j])

A link's *rise* is that of the objective: the weighted mean of the targets' log ranks.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.solution import LEAST_SCORED
from crawlrank.graphs.questions.suggest.candidates import Candidates
from crawlrank.graphs.questions.suggest.visits import Visits, VisitsCache
from crawlrank.graphs.questions.suggest.walk import Walk
from crawlrank.graphs.rank.jumps import Seeds

LEAST_RISE = 1e-9  # a link that gives less does not help
NARROWEST_TIE = 1e-10
WIDEST_TIE = 1e-3  # as a share of the best rise
FIRST_TARGET_ERROR = 1e-2
FIRST_SOURCE_ERROR = 0.25
FINEST_ERROR = 1e-16
REFINEMENT = 4  # the factor by which a column's error shrinks at a time


class Contenders(NamedTuple):
    """The links that may be best. The first is the winner."""

    links: Candidates
    bar: float  # a further link must give this rise, to be better or tied


def log_rise(before: Array | float, after: Array) -> Array:
    """Under seeds a rank can be 0, so any below `LEAST_SCORED` counts as that."""
    return np.log(np.maximum(after, LEAST_SCORED) / np.maximum(before, LEAST_SCORED))


def own_effect_ceiling(damping: float, shares: Array, replaced: Array) -> Array:
    """The most that effect(u) can be, given only that Z[t, u] <= d Z[u, u], and 1 <= Z[u, u] <= 1 / (1 - d)."""
    growth = np.maximum(shares * damping**2 - (shares - replaced), 0)
    return np.minimum(shares * damping**2 + growth * (damping / (1 - damping)), damping)


class Contest:
    def __init__(self, walk: Walk, cache: VisitsCache, targets: Seeds, links: Candidates) -> None:
        self._walk = walk
        self._cache = cache
        self._targets = targets
        self._links = links
        # Of each target's column, only the entries at the links' ends and at the targets are held here.
        self._pages = np.unique(np.r_[links.sources, targets.pages])
        self._visits = np.empty((len(targets.pages), len(self._pages)))
        self._target_errors = np.empty(len(targets.pages))
        self._refine_targets(np.arange(len(targets.pages)), np.full(len(targets.pages), FIRST_TARGET_ERROR))

        # By link: bounds on effect(u), and the error of the source's column, from which they come.
        damping = walk.damping
        shares, replaced = links.shares(walk)
        losses = replaced * walk.scores[links.sources] + np.maximum(shares - replaced, 0)
        self._own_low = -losses * (damping / (1 - damping))
        self._own_high = own_effect_ceiling(damping, shares, replaced)
        self._source_errors = np.full(len(shares), FIRST_SOURCE_ERROR * REFINEMENT)

    def decided(self) -> Contenders:
        """The first link by name, of those within a tie of the best, wins. No links are left if none helps."""
        rows = np.arange(len(self._links.sources))
        while True:
            low, high, source_doubts, target_doubts = self._bounds(rows)
            leader = int(low.argmax())
            tie = self._tie(rows[leader], low[leader])
            bar = max(low[leader] - tie, LEAST_RISE)
            stays = high >= bar
            rows = rows[stays]
            low = low[stays]
            high = high[stays]
            source_doubts = source_doubts[stays]
            if not len(rows):
                return Contenders(self._links.at(rows), bar)
            is_proven = low[0] >= max(high[1:].max(initial=-np.inf) - 2 * tie, LEAST_RISE)
            if is_proven or (high - low).max() <= NARROWEST_TIE:
                return Contenders(self._links.at(rows), bar)
            if not stays.all():
                continue  # the doubts that matter are those of the links that are left
            if not self._tighten(rows, high, source_doubts, target_doubts):
                return Contenders(self._links.at(rows), bar)

    def ceilings(self, flow: float) -> Array:
        """By target, the most rise from a link to it that carries `flow`, if its source's other links lost nothing."""
        places = self._pages.searchsorted(self._targets.pages)
        ranks = self._walk.scores[self._targets.pages]
        ceilings = np.zeros(len(places))
        for weight, rank, visits, error in zip(
            self._targets.shares, ranks, self._visits, self._target_errors, strict=True
        ):
            ceilings += weight * log_rise(rank, rank + flow * (visits[places] + error))
        return ceilings

    def _bounds(self, rows: Array) -> tuple[Array, Array, Array, Array]:
        """By link, its least rise, its greatest, and the gap that its source's column leaves. By target, that gap."""
        walk = self._walk
        links = self._links.at(rows)
        effects = _Effects(walk, links)
        source_places = self._pages.searchsorted(links.sources)
        target_places = self._pages.searchsorted(links.targets)
        least_rank = walk.scores[links.sources] / (1 - self._own_low[rows])
        greatest_rank = walk.scores[links.sources] / (1 - self._own_high[rows])
        low = np.zeros(len(rows))
        high = np.zeros(len(rows))
        source_doubts = np.zeros(len(rows))
        target_doubts = np.empty(len(self._targets.pages))
        for place, (page, weight) in enumerate(zip(*self._targets, strict=True)):
            visits = self._visits[place]
            rank = walk.scores[page]
            least, most = effects.on(page, visits[target_places], visits[source_places], self._target_errors[place])
            least_after = rank + least * np.where(least > 0, least_rank, greatest_rank)
            most_after = rank + most * np.where(most > 0, greatest_rank, least_rank)
            least_rise = weight * log_rise(rank, least_after)
            most_rise = weight * log_rise(rank, most_after)
            source_doubt = weight * log_rise(most_after - np.abs(most) * (greatest_rank - least_rank), most_after)
            source_doubt = np.minimum(source_doubt, most_rise - least_rise)
            low += least_rise
            high += most_rise
            source_doubts += source_doubt
            target_doubts[place] = (most_rise - least_rise - source_doubt).max()
        return low, high, source_doubts, target_doubts

    def _tie(self, row: int, rise: float) -> float:
        """What an error within `tol` in the new rank of a link's target would add to its rise."""
        place = self._targets.pages.searchsorted(self._links.targets[row])
        weight = self._targets.shares[place]
        link = self._links.at(np.array([row]))
        flow = self._walk.damping * link.shares(self._walk)[0][0] * self._walk.scores[link.sources[0]]
        rank = max(self._walk.scores[link.targets[0]] + flow, LEAST_SCORED)
        return float(max(min(weight * self._walk.tol / (4 * rank), WIDEST_TIE * rise), NARROWEST_TIE))

    def _tighten(self, rows: Array, high: Array, source_doubts: Array, target_doubts: Array) -> bool:
        """Refine the columns that leave most in doubt. Return whether any could be."""
        source_doubts = np.where(self._source_errors[rows] > FINEST_ERROR, source_doubts, 0)
        target_doubts = np.where(self._target_errors > FINEST_ERROR, target_doubts, 0)
        if max(source_doubts.max(), target_doubts.max()) <= 0:
            return False
        if target_doubts.sum() >= source_doubts.max():
            places = np.flatnonzero(target_doubts >= target_doubts.max() / 2)
            self._refine_targets(places, self._target_errors[places] / REFINEMENT)
            return True
        # The most promising sources come first, since their lower bounds may rule out the rest.
        doubtful = np.flatnonzero(source_doubts >= source_doubts.max() / 4)
        sources = self._links.sources[rows]
        promising = list(dict.fromkeys(sources[doubtful[np.argsort(-high[doubtful], kind="stable")]].tolist()))
        promising = promising[: 2 + len(promising) // 8]
        runs = [rows[sources.searchsorted(source) : sources.searchsorted(source, "right")] for source in promising]
        errors = [self._source_errors[run].min() / REFINEMENT for run in runs]
        for source, run, column in zip(promising, runs, self._cache.refined(promising, errors), strict=True):
            self._bound_own_effects(source, run, column)
        return True

    def _refine_targets(self, places: Array, errors: Array) -> None:
        columns = self._cache.refined(self._targets.pages[places].tolist(), errors.tolist())
        for place, column in zip(places, columns, strict=True):
            self._visits[place] = column.at(self._pages)
            self._target_errors[place] = column.error

    def _bound_own_effects(self, source: int, rows: Array, column: Visits) -> None:
        links = self._links.at(rows)
        effects = _Effects(self._walk, links)
        least, most = effects.on(source, column.at(links.targets), column.at(links.sources), column.error)
        self._own_low[rows] = np.maximum(self._own_low[rows], least)
        self._own_high[rows] = np.minimum(self._own_high[rows], most)
        self._source_errors[rows] = column.error


class _Effects:
    """The formula for effect(j), for some links."""

    def __init__(self, walk: Walk, links: Candidates) -> None:
        damping = walk.damping
        shares, replaced = links.shares(walk)
        self._scores = walk.scores
        self._sources = links.sources
        self._passed = damping * shares
        self._not_teleported = replaced * (damping / (1 - damping))
        self._diverted = shares - replaced
        self._sensitivity = self._passed + np.abs(self._diverted)

    def on(self, page: int, from_targets: Array, from_sources: Array, error: float) -> tuple[Array, Array]:
        """Bounds on each link's effect on a page, from the visits to it and their error."""
        by_old_links = from_sources - (self._sources == page)
        effect = self._passed * from_targets - self._not_teleported * self._scores[page] - self._diverted * by_old_links
        return effect - self._sensitivity * error, effect + self._sensitivity * error
