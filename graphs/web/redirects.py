"""Fold a crawl's redirects and canonicals: which name each name counts as, and which names are pages then."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.web import crawl


def captures_among(rows: Links, kinds: Array, times: Array | None, digests: Array | None) -> crawl.Captures:
    """The captures in a batch of a crawler's rows. An export has none, and so no times and digests."""
    places = np.flatnonzero(kinds >= crawl.PAGE_CAPTURE)
    if times is None or digests is None:
        times = np.empty(0, np.int64)
        digests = np.empty(0, np.uint64)
    return crawl.Captures(rows.sources[places], times, digests, kinds[places] == crawl.REVISIT)


def latest_captures(batches: Sequence[crawl.Captures]) -> Array:
    """`crawl.latest` for the captures of all batches, taken end to end."""
    captures = crawl.Captures(*map(np.concatenate, zip(*batches, strict=True)))
    return crawl.latest(captures) if len(captures.pages) else np.empty(0, bool)


class Destinations(NamedTuple):
    """By name, as numbered when they were read."""

    ends: Array  # the name that it counts as
    is_page: Array
    is_on_loop: Array


class RedirectMap:
    """Gathers a crawl's rows, a batch at a time."""

    def __init__(self, name_count: int) -> None:
        self.is_mentioned = np.zeros(name_count, bool)
        self.redirects = np.full(name_count, crawl.NOWHERE)
        self.canonicals = np.full(name_count, crawl.NOWHERE)

    def add_pages(self, pages: Array) -> None:
        self.is_mentioned[pages] = True

    def add_rows(self, rows: crawl.CrawlRows) -> None:
        for pages in rows.pages, rows.links.sources, rows.links.targets:
            self.add_pages(pages)
        # Of rival targets, the first by name wins.
        np.minimum.at(self.redirects, rows.redirects.sources, rows.redirects.targets)
        np.minimum.at(self.canonicals, rows.canonicals.sources, rows.canonicals.targets)

    def destinations(self) -> Destinations:
        # A canonical URL that only redirects back to its page says nothing.
        redirect_ends, _ = crawl.follow_chains(self.redirects)
        pointing = np.flatnonzero(self.canonicals != crawl.NOWHERE)
        self.canonicals[pointing[redirect_ends[self.canonicals[pointing]] == pointing]] = crawl.NOWHERE
        onward = np.where(self.redirects != crawl.NOWHERE, self.redirects, self.canonicals)
        ends, is_on_loop = crawl.follow_chains(onward)
        is_page = np.zeros(len(ends), bool)
        is_page[ends[self.is_mentioned]] = True
        return Destinations(ends, is_page, is_on_loop)
