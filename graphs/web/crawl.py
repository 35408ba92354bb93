"""What a crawler's rows say beyond links: nofollow, redirects, canonicals, and when each page was captured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.blocks.block import Links

# Kinds of row. A capture's row has its page at both ends, and is followed by the rows that were found in it.
# A respelling leads to the same URL as the crawler wrote it. It is folded like a redirect, but the site has none.
LINK, NOFOLLOW, CANONICAL, REDIRECT, REDIRECT_RESPONSE, RESPELLING = range(6)
PAGE_CAPTURE, OTHER_CAPTURE, REVISIT = range(6, 9)
# What a page's robots rules say about indexing it.
ROBOTS_UNKNOWN, INDEX, NOINDEX = range(3)
REDIRECT_STATUSES = 301, 302, 303, 307, 308
MAX_TITLE = 1000  # characters; the rest of a longer title is not kept
NOWHERE = np.uint32(0xFFFFFFFF)


class Captures(NamedTuple):
    """In the order of the input."""

    pages: Array
    times: Array
    digests: Array  # of the content, or 0
    is_revisit: Array  # it says only that content seen before was seen again


def captures_among(rows: Links, kinds: Array, times: Array | None, digests: Array | None) -> Captures:
    """The captures in a batch of a crawler's rows. An export has none, and so no times and digests."""
    places = np.flatnonzero(kinds >= PAGE_CAPTURE)
    if times is None or digests is None:
        times = np.empty(0, np.int64)
        digests = np.empty(0, np.uint64)
    return Captures(rows.sources[places], times, digests, kinds[places] == REVISIT)


def latest_captures(batches: Sequence[Captures]) -> Array:
    """Whether each capture, with the batches taken end to end, is the one that its page counts by.

    Of two at the same time, the later in the input wins.
    """
    captures = Captures(*map(np.concatenate, zip(*batches, strict=True)))
    if not len(captures.pages):
        return np.empty(0, bool)
    # A revisit holds no links, so it sorts before its page's other captures. It counts through `_last_seen`.
    order = np.lexsort((captures.times, _last_seen(captures), ~captures.is_revisit, captures.pages))
    is_last_of_page = np.r_[np.diff(captures.pages[order]) != 0, True]
    chosen = np.zeros(len(order), bool)
    chosen[order[is_last_of_page]] = True
    return chosen


def _last_seen(captures: Captures) -> Array:
    """For each capture, the last time at which its page had the same content."""
    order = np.lexsort((captures.digests, captures.pages))
    pages = captures.pages[order]
    digests = captures.digests[order]
    starts_group = np.r_[True, (pages[1:] != pages[:-1]) | (digests[1:] != digests[:-1]) | (digests[1:] == 0)]
    group_times = np.maximum.reduceat(captures.times[order], np.flatnonzero(starts_group))
    last_seen = np.empty_like(captures.times)
    last_seen[order] = group_times[np.cumsum(starts_group) - 1]
    return last_seen


@kernel
def follow_chains(onward: Array) -> tuple[Array, Array]:
    """Where each page's chain ends, given its next page or `NOWHERE`; and whether it is on a loop.

    A page on a loop stays itself, and a chain that runs into a loop ends where it joins it.
    """
    pages = len(onward)
    end = np.full(pages, NOWHERE)
    looping = np.zeros(pages, np.bool_)
    visited_from = np.full(pages, NOWHERE)
    for start in range(pages):
        # Walk to a page whose end is known, a page with no next one, or a page that this walk has passed.
        page = start
        while end[page] == NOWHERE and visited_from[page] != start and onward[page] != NOWHERE:
            visited_from[page] = start
            page = onward[page]
        # In the last two cases the page is its own end, and so is every page on its loop.
        while end[page] == NOWHERE:
            end[page] = page
            if onward[page] != NOWHERE:
                looping[page] = True
                page = onward[page]
        # Walk again, and give that end to the pages on the way.
        last = end[page]
        page = start
        while end[page] == NOWHERE:
            end[page] = last
            page = onward[page]
    return end, looping
