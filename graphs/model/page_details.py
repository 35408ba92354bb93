"""What is known of each page beyond its links: from the crawl, and where that is silent, from joined tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.interpreters.page_facts import INDEXABLE, INDEXABLE_UNKNOWN, NOT_INDEXABLE
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.joined import Joined
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import FETCHED, INDEX, NOINDEX, OUTSIDE
from crawlrank.graphs.structure.distances import UNREACHED
from crawlrank.graphs.web import crawl

# What becomes of the rank that reaches a page. The audit gives links the same states, and only a link is `nofollow`.
STATES = "broken", "redirect", "noindex", "nofollow", "outside", "unfetched", "sound"
BROKEN, REDIRECT, NOINDEX_PAGE, NOFOLLOW_LINK, OUTSIDE_SITE, UNFETCHED, SOUND = range(len(STATES))


@dataclass(eq=False, repr=False)
class PageDetails:
    """Each array is by page."""

    graph: BlockGraph
    joined: Joined

    @property
    def _site(self) -> Site | None:
        return self.graph.site if self.graph.is_crawl else None

    @property
    def is_known(self) -> bool:
        """Whether anything is."""
        return self.graph.site is not None or bool(self.joined.tables)

    @cached_property
    def statuses(self) -> Array:
        """0 where unknown."""
        site = self._site
        crawled = np.zeros(len(self.graph), np.uint16) if site is None else site.facts.statuses[site.page_urls]
        return _filled(crawled, self.joined.statuses)

    @cached_property
    def robots(self) -> Array:
        """Codes of `graphs.web.crawl`."""
        robots = np.zeros(len(self.graph), np.uint8)
        if site := self._site:
            robots[site.facts.has(INDEX, site.page_urls)] = crawl.INDEX
            robots[site.facts.has(NOINDEX, site.page_urls)] = crawl.NOINDEX
        return _filled(robots, self.joined.robots)

    @cached_property
    def indexable(self) -> Array:
        """A page is indexable if it answered with success, its robots rules allow it, and it is its own canonical."""
        is_success = (self.statuses >= 200) & (self.statuses < 300)
        is_barred = (self.robots == crawl.NOINDEX) | (~is_success & (self.statuses != 0) & (self.statuses != 304))
        if site := self._site:
            is_barred |= site.points_elsewhere(site.page_urls)
        codes = np.where(is_success & (self.robots == crawl.INDEX), INDEXABLE, INDEXABLE_UNKNOWN).astype(np.uint8)
        if self.joined.indexable is not None:
            codes = _filled(self.joined.indexable, codes)
        return np.where(is_barred, NOT_INDEXABLE, codes).astype(np.uint8)

    def titles(self, pages: Array) -> pa.Array:
        site = self._site
        crawled = pa.nulls(len(pages), TEXT) if site is None else site.titles_of(site.page_urls[pages])
        joined = self.joined.titles(pages)
        return crawled if joined is None else pc.coalesce(crawled, joined)

    @cached_property
    def states(self) -> Array:
        """Places in `STATES`. Each rule beats those before it."""
        states = np.full(len(self.graph), SOUND, np.uint8)
        site = self.graph.site
        if site and site.is_crawl:
            states[self.statuses == 0] = UNFETCHED
            # A page that was fetched only under another URL, whose canonical it is, still passes its rank on.
            served = site.pages_of(np.flatnonzero(site.facts.has(FETCHED) & (site.facts.redirects == crawl.NOWHERE)))
            states[served[served >= 0]] = SOUND
        states[self.robots == crawl.NOINDEX] = NOINDEX_PAGE
        states[np.isin(self.statuses, crawl.REDIRECT_STATUSES)] = REDIRECT
        if site:
            states[site.facts.is_redirect(site.page_urls)] = REDIRECT
        states[self.statuses >= 400] = BROKEN
        if site:
            states[site.facts.has(OUTSIDE, site.page_urls)] = OUTSIDE_SITE
        return states

    def columns(self, pages: Array) -> dict[str, pa.Array]:
        """`status`, `indexable` and `title`: all three for a crawl, and otherwise those that a joined table gives."""
        is_crawl = self.graph.is_crawl
        joined = self.joined
        columns = {}
        if is_crawl or joined.statuses is not None:
            columns["status"] = status_column(self.statuses[pages])
        if is_crawl or joined.indexable is not None or joined.robots is not None:
            codes = self.indexable[pages]
            columns["indexable"] = to_arrow(codes == INDEXABLE, codes != INDEXABLE_UNKNOWN)
        if is_crawl or joined.titles(pages[:0]) is not None:
            columns["title"] = self.titles(pages)
        return columns


def status_column(statuses: Array) -> pa.Array:
    return to_arrow(statuses.astype(np.int16), statuses != 0)


def depth_column(depths: Array) -> pa.Array:
    return to_arrow(depths, depths != UNREACHED)


def _filled(known: Array, further: Array | None) -> Array:
    """0 stands for unknown in both."""
    return known if further is None else np.where(known != 0, known, further)
