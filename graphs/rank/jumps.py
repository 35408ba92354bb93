"""Jumps: the ways in which rank moves other than along a link.

A share 1 - damping of all rank teleports, and dangling pages pass theirs on by a distribution of their own. Each
distribution is uniform, or is over a few seeds. It is expanded for one block at a time, so no solver holds it whole.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.rank.settings import RankSettings


class Seeds(NamedTuple):
    """A distribution over a few pages: ascending page numbers, and shares that total 1."""

    pages: Array
    shares: Array

    @classmethod
    def from_weights(cls, pages: Array, weights: Array) -> "Seeds":
        """From positive weights in any order. A page given twice gets both."""
        order = np.argsort(pages, kind="stable")
        distinct, starts, counts = np.unique(pages[order], return_index=True, return_counts=True)
        weights = weights[order] / weights.max()  # so that their total cannot overflow
        totals = weights[starts]
        for repeated in np.flatnonzero(counts > 1):
            totals[repeated] = math.fsum(weights[starts[repeated] : starts[repeated] + counts[repeated]])
        return cls(distinct, totals / math.fsum(totals))


class UnlinkedMass(NamedTuple):
    """The mass that has no link to follow."""

    dangling: float
    evaporated: float  # on nofollow links; it always teleports


@dataclass(frozen=True)
class JumpModel:
    """The teleport and dangling distributions, over `pages` pages. `None` stands for the uniform one."""

    pages: int
    damping: float
    teleport: Seeds | None
    dangling: Seeds | None

    @classmethod
    def from_settings(cls, settings: RankSettings, pages: int, seeds: Seeds | None) -> "JumpModel":
        return cls(pages, settings.damping, seeds, seeds if settings.dangling == "teleport" else None)

    @property
    def jumps_alike(self) -> bool:
        """Whether dangling pages jump by the teleport distribution."""
        return self.dangling is self.teleport

    def shares(self, seeds: Seeds | None, pages: slice) -> Array:
        """One of the two distributions, on a range of pages."""
        if seeds is None:
            return np.full(pages.stop - pages.start, 1 / self.pages)
        shares = np.zeros(pages.stop - pages.start)
        inside = slice(*np.searchsorted(seeds.pages, (pages.start, pages.stop)))
        shares[seeds.pages[inside] - pages.start] = seeds.shares[inside]
        return shares

    def jump(self, mass: UnlinkedMass, pages: slice) -> Array:
        """The mass that reaches a range of pages other than by a link."""
        teleported = 1 - self.damping + self.damping * mass.evaporated
        from_dangling = self.damping * mass.dangling
        if self.jumps_alike:
            return (teleported + from_dangling) * self.shares(self.teleport, pages)
        return teleported * self.shares(self.teleport, pages) + from_dangling * self.shares(self.dangling, pages)
