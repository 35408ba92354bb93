"""What the redirects of a what-if do to a site's URLs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.site.url_facts import HAS_LINKS, OUTSIDE, RESPELLED, UrlFacts
from crawlrank.graphs.web.crawl import NOWHERE, follow_chains


def add_redirects(facts: UrlFacts, urls: Array, destinations: Array, labels: Sequence[Any]) -> Array:
    """Enter them in the facts. Return, by URL, the URL that holds its links from now on, or `DROPPED`.

    A page that is redirected to a URL at which the crawl found none has moved there, with its links and its facts.
    If several move to one URL, the first does. Any other page loses its links, since it is no longer served.
    """
    ends = _entered(facts, urls, destinations, labels)
    is_taken = facts.has(HAS_LINKS | OUTSIDE, ends) | (facts.statuses[ends] // 100 == 2)
    is_move = facts.has(HAS_LINKS, urls) & ~is_taken
    new_urls, first = np.unique(ends[is_move], return_index=True)
    moving = urls[is_move][first]
    for column in facts.flags, facts.canonicals, facts.statuses, facts.title_rows:
        column[new_urls] = column[moving]
    facts.unmark(RESPELLED | HAS_LINKS, urls)
    facts.canonicals[urls] = NOWHERE
    facts.statuses[urls] = 301

    holders = np.arange(len(facts.flags), dtype=np.uint32)
    holders[urls] = DROPPED
    holders[moving] = new_urls
    return holders


def _entered(facts: UrlFacts, urls: Array, destinations: Array, labels: Sequence[Any]) -> Array:
    """Return where each redirect ends. One that reverses a redirect of the crawl replaces that."""
    old_landings, _ = follow_chains(facts.redirects)
    is_reversed = (old_landings[destinations] == urls) & ~np.isin(destinations, urls)
    facts.redirects[destinations[is_reversed]] = NOWHERE
    facts.redirects[urls] = destinations
    is_overwritten = facts.redirects[urls] != destinations
    if is_overwritten.any():
        raise InputError(f"{shown(labels[int(is_overwritten.argmax())])} is given two redirects")
    landings, is_on_loop = follow_chains(facts.redirects)
    if is_on_loop[urls].any():
        raise InputError(f"the redirect of {shown(labels[int(is_on_loop[urls].argmax())])} makes a loop")
    return landings[urls]
