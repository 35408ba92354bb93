"""A batch of a crawler's rows, of which only those in each page's latest capture count."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, Hyperlinks
from crawlrank.graphs.tables.batch import CrawlFacts
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.settings import CrawlSettings


@dataclass(frozen=True)
class CrawlRows:
    rows: Links  # between URLs
    kinds: Array
    chosen: Array  # `latest_captures`, for the captures among the rows
    facts: CrawlFacts | None  # None for an edge table that only says which links are nofollow

    @cached_property
    def is_capture(self) -> Array:
        return self.kinds >= crawl.PAGE_CAPTURE

    @cached_property
    def is_current(self) -> Array:
        return self.chosen[np.cumsum(self.is_capture) - 1] if len(self.chosen) else np.ones(len(self.kinds), bool)

    def of_kind(self, *kinds: int) -> Array:
        """A mask of the current rows of these kinds."""
        return self.is_current & np.logical_or.reduce([self.kinds == kind for kind in kinds])

    def hyperlinks(self, settings: CrawlSettings) -> tuple[Hyperlinks, Counter[str]]:
        """The links, nofollow or not; and the counts of the other rows."""
        is_link = self.of_kind(crawl.LINK, crawl.NOFOLLOW)
        if settings.redirects == "keep":
            is_link |= self.of_kind(crawl.REDIRECT_RESPONSE)
        marks = (self.kinds == crawl.NOFOLLOW) * np.uint8(NOFOLLOW)
        if self.facts is not None:
            marks |= self.facts.positions
        reasons = {
            "older_capture": ~self.is_current & ~self.is_capture,
            "redirect": self.of_kind(crawl.REDIRECT, crawl.REDIRECT_RESPONSE, crawl.RESPELLING) & ~is_link,
            "canonical": self.of_kind(crawl.CANONICAL),
        }
        left_out = +Counter({reason: int(np.count_nonzero(mask)) for reason, mask in reasons.items()})
        return Hyperlinks(self.rows.sources, self.rows.targets, marks, self.rows.weights).at(is_link), left_out
