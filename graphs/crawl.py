"""What a crawler's rows say beyond links: nofollow, redirects, canonicals, and when each page was captured."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.blocks import EVAPORATES, Links
from crawlrank.graphs.kernel import Array, kernel
from crawlrank.graphs.settings import CrawlSettings

# Kinds of row. A capture's row has its page at both ends, and is followed by the rows that were found in it.
LINK, NOFOLLOW, CANONICAL, REDIRECT, REDIRECT_RESPONSE = range(5)
PAGE_CAPTURE, OTHER_CAPTURE, REVISIT = range(5, 8)
NOWHERE = np.uint32(0xFFFFFFFF)


class Captures(NamedTuple):
    """In the order of the input."""

    pages: Array
    times: Array
    digests: Array  # of the content, or 0
    is_revisit: Array  # it says only that content seen before was seen again


class Sorted(NamedTuple):
    links: Links
    pages: Array  # that exist, linked or not
    redirects: Links
    canonicals: Links
    left_out: Counter[str]


def latest(captures: Captures) -> Array:
    """Whether each capture is the one that its page counts by. Of two at the same time, the later in the input wins."""
    order = np.lexsort((captures.digests, captures.pages))
    pages, digests = captures.pages[order], captures.digests[order]
    opens = np.r_[True, (pages[1:] != pages[:-1]) | (digests[1:] != digests[:-1]) | (digests[1:] == 0)]
    last_seen = np.empty_like(captures.times)
    last_seen[order] = np.maximum.reduceat(captures.times[order], np.flatnonzero(opens))[np.cumsum(opens) - 1]
    order = np.lexsort((captures.times, last_seen, ~captures.is_revisit, captures.pages))
    chosen = np.zeros(len(order), bool)
    chosen[order[np.r_[np.diff(captures.pages[order]) != 0, True]]] = True
    return chosen


def sort_rows(rows: Links, kinds: Array, chosen: Array, settings: CrawlSettings) -> Sorted:
    """Apply the settings to a crawler's rows. `chosen` is `latest` for the captures among them."""
    is_capture = kinds >= PAGE_CAPTURE
    current = chosen[np.cumsum(is_capture) - 1] if len(chosen) else np.ones(len(kinds), bool)

    def of(*wanted: int) -> Array:
        return current & np.isin(kinds, wanted)

    folding, nofollow, redirect = settings.redirects == "fold", of(NOFOLLOW), of(REDIRECT, REDIRECT_RESPONSE)
    is_link = of(LINK, *([] if folding else [REDIRECT_RESPONSE])) | (nofollow & (settings.nofollow != "drop"))
    if settings.nofollow == "evaporate":
        rows = rows._replace(weights=np.where(nofollow, EVAPORATES, 1.0 if rows.weights is None else rows.weights))
    reasons = {
        "older_capture": ~current & ~is_capture,
        "nofollow": nofollow,
        "redirect": redirect,
        "canonical": of(CANONICAL),
    }
    return Sorted(
        links=rows.at(is_link),
        pages=rows.sources[of(PAGE_CAPTURE)],
        redirects=rows.at(redirect & folding),
        canonicals=rows.at(of(CANONICAL) & (settings.canonicals == "fold") & (rows.sources != rows.targets)),
        left_out=+Counter({reason: int(np.count_nonzero(mask & ~is_link)) for reason, mask in reasons.items()}),
    )


@kernel
def follow_chains(onward: Array) -> tuple[Array, Array]:
    """Where each page's chain ends, given its next page or `NOWHERE`; and whether it is on a loop.

    A page on a loop stays itself, and a chain that runs into a loop ends where it joins it.
    """
    pages = len(onward)
    end, looping, walker = np.full(pages, NOWHERE), np.zeros(pages, np.bool_), np.full(pages, NOWHERE)
    for start in range(pages):
        page = start
        while end[page] == NOWHERE and walker[page] != start and onward[page] != NOWHERE:
            walker[page] = start
            page = onward[page]
        while end[page] == NOWHERE:
            end[page], looping[page] = page, onward[page] != NOWHERE
            page = onward[page] if looping[page] else page
        last, page = end[page], start
        while end[page] == NOWHERE:
            end[page] = last
            page = onward[page]
    return end, looping
