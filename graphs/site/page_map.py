"""From hyperlinks between URLs to the links between pages that are ranked.

Each URL has a node: the page that it counts as, or else a number from `pages` up. Those further nodes are linked, but
are no pages: they are outside the site, or only links that are dropped lead to them.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, POSITION_BITS, SITEWIDE, Hyperlinks
from crawlrank.graphs.site.url_facts import OUTSIDE
from crawlrank.graphs.web.positions import POSITIONS
from crawlrank.graphs.web.settings import ModelSettings

DROPPED = np.uint32(0xFFFFFFFF)


class PageMap(NamedTuple):
    """By URL."""

    nodes: Array  # or `DROPPED`
    flags: Array  # as in `UrlFacts`

    def kept(self, rows: Hyperlinks, settings: ModelSettings) -> tuple[Hyperlinks, Counter[str]]:
        """The hyperlinks that a site keeps, and the count of those that belong to the rest of the web."""
        if not settings.site:
            return rows, Counter()
        is_lost = left_outside(rows, self.flags, settings)
        return rows.at(~is_lost), +Counter(outside_site=int(np.count_nonzero(is_lost)))

    def links(self, rows: Hyperlinks, settings: ModelSettings) -> tuple[Links, Counter[str]]:
        """The links between the nodes, weighed as `BlockBuilder` takes them; and the counts of the rows left out."""
        is_left_out, left_out = self.left_out(rows, settings)
        if left_out:
            rows = rows.at(~is_left_out)
        return Links(rows.sources, rows.targets, link_weights(rows, settings)).renumbered(self.nodes), left_out

    def left_out(self, rows: Hyperlinks, settings: ModelSettings) -> tuple[Array, Counter[str]]:
        """A mask of the rows that take no share of rank, and their counts by reason."""
        counts: Counter[str] = Counter()
        is_left_out = np.zeros(len(rows.sources), bool)
        for reason, mask in self._reasons(rows, settings):
            counts[reason] += int(np.count_nonzero(mask & ~is_left_out))
            is_left_out |= mask
        return is_left_out, +counts

    def _reasons(self, rows: Hyperlinks, settings: ModelSettings) -> list[tuple[str, Array]]:
        reasons = []
        if settings.nofollow == "drop":
            reasons.append(("nofollow", rows.is_marked(NOFOLLOW)))
        if settings.outside == "drop":
            reasons.append(("outside_site", (self.flags[rows.sources] | self.flags[rows.targets]) & OUTSIDE != 0))
        elif settings.outside == "evaporate" or settings.site:
            reasons.append(("outside_site", left_outside(rows, self.flags, settings)))
        if settings.level != "page":
            links = Links(rows.sources, rows.targets).renumbered(self.nodes)
            has_no_host = (links.sources == DROPPED) | (links.targets == DROPPED)
            reasons.append(("outside_site" if settings.site else "no_host", has_no_host))
            reasons.append((f"inside_{settings.level}", links.sources == links.targets))
        return reasons


def left_outside(rows: Hyperlinks, flags: Array, settings: ModelSettings) -> Array:
    """Whether each row, in the direction in which it is followed, starts outside the site."""
    if settings.undirected:
        return flags[rows.sources] & flags[rows.targets] & OUTSIDE != 0
    return flags[rows.targets if settings.reverse else rows.sources] & OUTSIDE != 0


def link_weights(rows: Hyperlinks, settings: ModelSettings) -> Array | None:
    """By row, with its position's weight, and negative for a nofollow link that evaporates. None if all are 1."""
    given = settings.position_weights or {}
    evaporates = settings.nofollow == "evaporate" and bool(rows.is_marked(NOFOLLOW).any())
    if not given and not evaporates:
        return rows.weights
    marks = np.arange(2 * SITEWIDE)
    factors = np.array([given.get(position, 1.0) for position in POSITIONS]).take(marks & POSITION_BITS, mode="clip")
    factors[marks & SITEWIDE != 0] *= given.get("sitewide", 1.0)
    if evaporates:
        factors[marks & NOFOLLOW != 0] *= -1
    if rows.weights is None:
        return factors[rows.marks]
    with np.errstate(over="ignore"):
        weights = factors[rows.marks] * rows.weights
    if not np.isfinite(weights).all():
        raise InputError("a link's weight, times that of its position, is too large a number")
    return weights


def check_position_weights(settings: ModelSettings, has_positions: bool, keeps_site: bool) -> None:
    """Weights that could weigh no link would look as if they had been applied."""
    weighed = set(settings.position_weights or {})
    if weighed - {"sitewide"} and not has_positions:
        raise InputError(
            "position_weights needs the links' positions, and the input has none. They are in WARC files, in "
            "Screaming Frog's column Link Position, and in advertools' crawls. Without them, weigh sitewide links"
        )
    if "sitewide" in weighed and not keeps_site:
        raise InputError("sitewide links are found among the pages of a crawl or of a site, and not with a level")
