"""What a crawl says of each URL, gathered a batch at a time."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.site.crawl_rows import CrawlRows
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, Hyperlinks
from crawlrank.graphs.tables.rows import missing
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.settings import CrawlSettings

# A URL's flags. They are stored, so their values stay.
EXISTS = 1  # it was captured as a page, is listed as one, or is an end of a link that counts
LINKED = 2  # it is an end of any link
HAS_LINKS = 4
FETCHED = 8
RESPELLED = 16  # its entry in `redirects` is only another spelling of it
INDEX = 32  # its robots rules are known, and allow indexing
NOINDEX = 64
OUTSIDE = 128  # what it counts as is outside the site


class UrlFacts(NamedTuple):
    """By URL, as the URLs were numbered when they were read."""

    flags: Array
    redirects: Array  # the next URL, or `NOWHERE`
    canonicals: Array  # the URL that it names, unless that is itself; or `NOWHERE`
    statuses: Array  # 0 if unknown
    title_rows: Array  # its title's place among all titles, from 1; or 0

    @classmethod
    def unknown(cls, urls: int) -> "UrlFacts":
        return cls(
            np.zeros(urls, np.uint8),
            np.full(urls, crawl.NOWHERE),
            np.full(urls, crawl.NOWHERE),
            np.zeros(urls, np.uint16),
            np.zeros(urls, np.uint32),
        )

    def renumbered(self, numbers: Array, urls: int) -> "UrlFacts":
        """A copy among more URLs, of which nothing is known."""
        copy = UrlFacts.unknown(urls)
        for new, old in zip(copy, self, strict=True):
            new[numbers] = old
        for pointers in copy.redirects, copy.canonicals:
            pointing = pointers != crawl.NOWHERE
            pointers[pointing] = numbers[pointers[pointing]]
        return copy

    def has(self, flag: int, urls: Array | slice = slice(None)) -> Array:
        return self.flags[urls] & flag != 0

    def is_redirect(self, urls: Array | slice) -> Array:
        return (self.redirects[urls] != crawl.NOWHERE) & ~self.has(RESPELLED, urls)

    def mark(self, flag: int, urls: Array | slice) -> None:
        self.flags[urls] |= np.uint8(flag)

    def unmark(self, flag: int, urls: Array | slice) -> None:
        self.flags[urls] &= ~np.uint8(flag)

    def add_links(self, rows: Hyperlinks, settings: CrawlSettings) -> None:
        self.mark(LINKED | HAS_LINKS | FETCHED, rows.sources)
        self.mark(LINKED, rows.targets)
        if settings.nofollow == "drop":
            rows = rows.at(~rows.is_marked(NOFOLLOW))
        self.mark(EXISTS, rows.sources)
        self.mark(EXISTS, rows.targets)

    def add_rows(self, batch: CrawlRows, settings: CrawlSettings, earlier_titles: int) -> pa.Array:
        """Enter all that a crawler's rows say. Return their titles, which the caller keeps after the earlier ones."""
        rows = batch.rows
        self.add_links(batch.hyperlinks(settings)[0], settings)
        self.mark(EXISTS | FETCHED, rows.sources[batch.of_kind(crawl.PAGE_CAPTURE)])
        self.mark(FETCHED, rows.sources[batch.of_kind(crawl.REDIRECT, crawl.REDIRECT_RESPONSE, crawl.CANONICAL)])
        self.mark(RESPELLED, rows.sources[batch.of_kind(crawl.RESPELLING)])
        redirects = rows.at(batch.of_kind(crawl.REDIRECT, crawl.REDIRECT_RESPONSE, crawl.RESPELLING))
        canonicals = rows.at(batch.of_kind(crawl.CANONICAL) & (rows.sources != rows.targets))
        # Of rival targets, the first by name wins.
        np.minimum.at(self.redirects, redirects.sources, redirects.targets)
        np.minimum.at(self.canonicals, canonicals.sources, canonicals.targets)
        if batch.facts is None:
            return texts([])

        answered = batch.is_current & (batch.facts.statuses != 0)
        np.maximum.at(self.statuses, rows.targets[answered], batch.facts.statuses[answered])  # the worst of rivals
        captured = rows.sources[batch.is_capture]
        self.mark(INDEX, captured[batch.chosen & (batch.facts.robots == crawl.INDEX)])
        self.mark(NOINDEX, captured[batch.chosen & (batch.facts.robots == crawl.NOINDEX)])
        titled = np.flatnonzero(batch.chosen & ~missing(batch.facts.titles))
        self.title_rows[captured[titled]] = earlier_titles + 1 + np.arange(len(titled))
        return batch.facts.titles.take(to_arrow(titled))
