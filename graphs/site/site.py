"""All that a graph keeps of its crawl: each URL with its facts and its page, and the hyperlinks as they were found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.names.near import near_names
from crawlrank.graphs.site.clicks import Clicks, home_page, nearest_urls, url_distances
from crawlrank.graphs.site.destinations import Destinations
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, Hyperlinks, Quorums
from crawlrank.graphs.site.page_map import DROPPED, PageMap
from crawlrank.graphs.site.url_facts import HAS_LINKS, OUTSIDE, RESPELLED, UrlFacts
from crawlrank.graphs.structure.distances import UNREACHED, Distances
from crawlrank.graphs.web.crawl import NOWHERE, follow_chains
from crawlrank.graphs.web.origins import origin_runs
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.graphs.web.urls import normalized, resolved

SLICE_ROWS = 1 << 20  # hyperlinks that are worked on at once
SITEWIDE_SHARE = 0.5  # of an origin's linking pages
SITEWIDE_LEAST = 5  # pages


class UrlTable(NamedTuple):
    facts: UrlFacts
    nodes: Array  # by URL
    node_urls: Array  # by node: its own URL

    @classmethod
    def of(cls, facts: UrlFacts, found: Destinations, nodes: Array) -> "UrlTable":
        own_urls = np.flatnonzero(found.is_page | (found.other_nodes != DROPPED))
        node_urls = np.empty(len(own_urls), np.uint32)
        node_urls[nodes[own_urls]] = own_urls
        return cls(facts, nodes, node_urls)

    @property
    def page_map(self) -> PageMap:
        return PageMap(self.nodes, self.facts.flags)

    def quorums(self, urls: NameTable) -> Quorums:
        runs = origin_runs(urls, lambda names: pa.nulls(len(names), TEXT))
        origins = (np.searchsorted(runs.starts, self.node_urls, "right") - 1).astype(np.uint32)
        has_links = np.zeros(len(origins), bool)
        has_links[self.nodes[self.facts.has(HAS_LINKS) & (self.nodes != DROPPED)]] = True
        linking = np.bincount(origins[has_links], minlength=len(runs.starts))
        return Quorums(origins, np.maximum(np.ceil(SITEWIDE_SHARE * linking), SITEWIDE_LEAST).astype(np.int64))


@dataclass(eq=False, repr=False)
class Site:
    """A stored run's files are read only when something in them is needed."""

    settings: ModelSettings
    is_crawl: bool  # or else it is an edge table with a `site`, which knows no more than its links
    pages: int
    urls: NameTable
    titles: NameTable
    hyperlinks: Sequence[Hyperlinks]
    load_table: Callable[[], UrlTable]
    load_clicks: Callable[[], Clicks] | None = None
    allocator: Allocator = field(default_factory=Allocator)
    threads: int | None = None

    @cached_property
    def table(self) -> UrlTable:
        return self.load_table()

    @property
    def facts(self) -> UrlFacts:
        return self.table.facts

    @property
    def nodes(self) -> Array:
        return self.table.nodes

    @property
    def page_urls(self) -> Array:
        return self.table.node_urls[: self.pages]

    @cached_property
    def landings(self) -> Array:
        """By URL, where its redirects end."""
        return follow_chains(np.array(self.facts.redirects))[0]

    def find(self, names: pa.Array) -> Array:
        """The URL of each name, as it is spelled or else as a browser would spell it; or -1."""
        urls = self.urls.find(names)
        unknown = np.flatnonzero(urls < 0)
        if len(unknown) and self.is_crawl:
            urls[unknown] = self.urls.find(normalized(names.take(to_arrow(unknown))))
        return urls

    def with_whole_urls(self, names: pa.Array) -> pa.Array:
        """`TEXT` names, with each path such as /about taken to be on the main host."""
        is_path = to_numpy(pc.starts_with(names, "/")) & (self.urls.find(names) < 0)
        if not is_path.any() or self._home is None:
            return names
        home = str(self.urls.name(self._home))
        urls = [resolved(home, path) or path for path in names.filter(to_arrow(is_path)).to_pylist()]
        return pc.replace_with_mask(names, to_arrow(is_path), texts(urls))

    @cached_property
    def _home(self) -> int | None:
        return home_page(self.urls, self.facts.has(HAS_LINKS) & ~self.facts.has(OUTSIDE), self.landings)

    def pages_of(self, urls: Array) -> Array:
        """The page that each URL counts as, or -1; also for a URL of -1."""
        nodes = self.nodes[urls].astype(np.int64)
        return np.where((urls >= 0) & (nodes < self.pages), nodes, -1)

    def relation(self, url: int) -> str:
        """Why a URL counts as its page, in words that follow the page's name."""
        landing = self.landings[url]
        if landing != self.page_urls[self.nodes[url]]:
            return "its canonical URL" if landing == url else "the canonical URL of where it redirects"
        is_redirect = landing != url and not self.facts.flags[url] & RESPELLED
        return "to which it redirects" if is_redirect else "which is how the crawl spells it"

    def points_elsewhere(self, urls: Array) -> Array:
        """Whether each URL redirects, or has a canonical that does not lead back to it."""
        canonicals = self.facts.canonicals[urls]
        names_another = (canonicals != NOWHERE) & (self.landings.take(canonicals, mode="clip") != urls)
        return names_another | self.facts.is_redirect(urls)

    def titles_of(self, urls: Array) -> pa.Array:
        rows = self.facts.title_rows[urls].astype(np.int64)
        is_titled = rows > 0
        if not is_titled.any():
            return pa.nulls(len(urls), TEXT)
        return self.titles.take(rows[is_titled] - 1).take(to_arrow(np.cumsum(is_titled) - 1, is_titled))

    def slices(self) -> Iterator[Hyperlinks]:
        """All hyperlinks, in runs that fit in memory. The links from one node to another are never parted."""
        for block in self.hyperlinks:
            start = 0
            while start < len(block.sources):
                stop = _end_of_pair(block, self.nodes, start + SLICE_ROWS)
                yield block.at(slice(start, stop))
                start = stop

    @cached_property
    def clicks(self) -> Clicks:
        if self.load_clicks:
            return self.load_clicks()
        if self.start is None:
            return Clicks(np.full(self.pages, UNREACHED, np.int32), np.empty(0, np.int64))
        starts = np.array([self.start])
        return Clicks(self.distances(starts).depths, starts)

    def distances(self, starts: Array) -> Distances:
        """By page, from these URLs. Each page's `via` is a URL."""
        landings = self.landings
        run = Threads(self.threads)
        by_url = url_distances(
            map(self._clickable, self.slices()), len(landings), landings[starts], self.allocator, run
        )
        nearest = nearest_urls(by_url.depths, landings[self.page_urls], self.nodes)
        depths = by_url.depths[nearest]
        via = by_url.via[nearest]
        start_pages = self.pages_of(starts)  # which count as reached, even where a start is only a duplicate of one
        depths[start_pages[start_pages >= 0]] = 0
        via[start_pages[start_pages >= 0]] = -1
        return Distances(depths, via)

    def _clickable(self, rows: Hyperlinks) -> Links:
        is_followed = ~self.facts.has(OUTSIDE, rows.sources)
        if self.settings.nofollow != "keep":
            is_followed &= ~rows.is_marked(NOFOLLOW)
        return Links(rows.sources, rows.targets).at(is_followed).renumbered(self.landings)

    @cached_property
    def start(self) -> int | None:
        """The URL from which depth is counted."""
        if self.load_clicks:
            return next(iter(self.clicks.start.tolist()), None)
        start = self.settings.start
        if start is None:
            return self._home
        url = self.find(self.with_whole_urls(texts([start])))
        if self.pages_of(url)[0] < 0:
            near = near_names(self.urls, start)
            hint = f" Did you mean {' or '.join(map(shown, near))}?" if near and url[0] < 0 else ""
            raise InputError(f"the start {shown(start)} is not a page of the graph.{hint}")
        return int(url[0])


def _end_of_pair(block: Hyperlinks, nodes: Array, row: int) -> int:
    """The first row, from this one on, whose two nodes are not those of the row before."""
    while row < len(block.sources):
        rows = block.at(slice(row - 1, row + 1024))
        changes = np.flatnonzero(np.diff(nodes[rows.sources]) | np.diff(nodes[rows.targets]))
        if len(changes):
            return row + int(changes[0])
        row += 1024
    return len(block.sources)
