"""The pages that get too little: they are deep, barely linked or orphaned, or have more traffic than rank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.interpreters.page_facts import NOT_INDEXABLE
from crawlrank.graphs.model.page_details import BROKEN, SOUND, UNFETCHED, depth_column, status_column
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Columns, PageColumn, largest
from crawlrank.graphs.questions.orphans import Orphans, linking_pages
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.structure.distances import UNREACHED
from crawlrank.graphs.tables.link_types import ASSET_URL

TRAFFIC_RATIO = 2  # a page has little rank for its traffic if its share of that is so many times its share of rank


@dataclass
class Traffic:
    name: str | None  # None if no table has any
    by_page: Array
    stray_urls: pa.Array  # that have traffic and joined no page, the greatest first
    stray: Array

    @classmethod
    def of(cls, solution: Solution, column: str | None) -> "Traffic":
        joined = solution.details.joined
        found = joined.traffic(column)
        if found is None:
            return cls(None, np.zeros(len(solution.scores)), texts([]), np.empty(0))
        urls, values = joined.unjoined(column)
        return cls(found[0], np.maximum(found[1], 0), urls.filter(to_arrow(values > 0)), values[values > 0])

    @cached_property
    def shares(self) -> Array:
        """By page, of all the table's traffic, whether or not that joined."""
        return self.by_page / ((self.by_page.sum() + self.stray.sum()) or 1)


@dataclass
class WeakPages:
    """Each list of pages is worst first."""

    solution: Solution
    site: Site
    traffic: Traffic
    max_depth: int
    min_links: int

    @cached_property
    def deep(self) -> Array:
        """Orphans have a list of their own."""
        depths = self._depths
        is_deep = (depths > self.max_depth) & ((depths != UNREACHED) | (self._linking > 0))
        pages = self._indexable_among(is_deep & (self.site.start is not None))
        return pages[np.lexsort((self.solution.scores[pages], -depths[pages]))]

    @cached_property
    def barely_linked(self) -> Array:
        pages = self._indexable_among((self._linking > 0) & (self._linking < self.min_links) & (self._depths != 0))
        return pages[np.lexsort((self.solution.scores[pages], self._linking[pages]))]

    @cached_property
    def underranked(self) -> Array:
        """Much traffic is more than the average page's. A home page has that whatever its links."""
        shares = self.traffic.shares
        scores = self.solution.scores
        pages = self._indexable_among(
            (shares > 1 / len(shares)) & (shares >= TRAFFIC_RATIO * scores) & (self._depths != 0)
        )
        return pages[largest(shares[pages] - scores[pages], None)]

    @cached_property
    def lost_traffic(self) -> Array:
        pages = np.flatnonzero((self.solution.details.states == BROKEN) & (self.traffic.by_page > 0))
        return pages[largest(self.traffic.by_page[pages], None)]

    @cached_property
    def orphans(self) -> Orphans:
        """A broken or noindex page needs no link."""
        is_wanted = np.isin(self.solution.details.states, (SOUND, UNFETCHED))
        pages = self._without_assets(np.flatnonzero((self._linking == 0) & (self._depths != 0) & is_wanted))
        return Orphans(self.solution, pages, self.traffic.stray_urls)

    def orphan_columns(self, limit: int | None) -> Columns:
        if self.traffic.name is None:
            return self.orphans.columns(limit)
        traffic = np.append(self.traffic.by_page[self.orphans.by_rank], self.traffic.stray)
        rows = largest(traffic, limit)
        return self.orphans.columns_at(rows) | {"traffic": traffic[rows]}

    def columns(self, pages: Array) -> Columns:
        return {
            "node": PageColumn(self.solution.graph.label_index, pages),
            "depth": depth_column(self._depths[pages]),
            "linking_pages": self._linking[pages],
            "rank": self.solution.scores[pages],
            "title": self.solution.details.titles(pages),
        }

    def traffic_columns(self, pages: Array) -> Columns:
        columns = self.columns(pages)
        traffic: Columns = {"traffic": self.traffic.by_page[pages], "traffic_share": self.traffic.shares[pages]}
        return (
            {"node": columns["node"]}
            | traffic
            | columns
            | {"status": status_column(self.solution.details.statuses[pages])}
        )

    @property
    def _depths(self) -> Array:
        return self.site.clicks.depths

    @cached_property
    def _linking(self) -> Array:
        return linking_pages(self.solution.graph)

    def _indexable_among(self, mask: Array) -> Array:
        """As far as is known."""
        details = self.solution.details
        return self._without_assets(
            np.flatnonzero(mask & (details.states == SOUND) & (details.indexable != NOT_INDEXABLE))
        )

    def _without_assets(self, pages: Array) -> Array:
        """A link may lead to a picture, which is then a page of the graph, but not one that needs links."""
        names = self.solution.graph.label_index.names
        pieces = np.array_split(pages, len(pages) // (1 << 18) + 1)
        return pages[
            ~np.concatenate(
                [to_numpy(pc.match_substring_regex(names.take(piece).cast(TEXT), ASSET_URL)) for piece in pieces]
            )
        ]
