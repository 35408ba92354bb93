"""Fixes: leaks grouped by the edit that mends them.

One edit mends the leaks of one kind that lead to one URL from one position, since a template usually writes them all.
A leak in several positions needs an edit for each, and its flow is split among them. The links of a page that follows
none at all are mended on that page.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.model.page_details import (
    NOFOLLOW_LINK,
    SOUND,
)
from crawlrank.graphs.questions.audit.leaks import Leaks
from crawlrank.graphs.web.positions import POSITIONS, UNKNOWN_POSITION

NOFOLLOW_PAGE = SOUND + 1  # in the place of a kind, for a page that follows no link; the fix's URL is then that page's


class Fixes(NamedTuple):
    kinds: Array
    urls: Array
    positions: Array
    links: Array  # the number of leaks
    sitewide: Array
    flows: Array
    sources: Array  # of the leak with most flow
    top_flows: Array

    def at(self, rows: Array | slice) -> "Fixes":
        return Fixes(*(column[rows] for column in self))


class KindTotals(NamedTuple):
    """By kind of leak."""

    links: Array
    flows: Array


def grouped(batches: Iterable[Leaks], follows_none: Array) -> tuple[Fixes, KindTotals]:
    """The fixes, by falling flow. `follows_none` is by URL."""
    totals = KindTotals(np.zeros(SOUND, np.int64), np.zeros(SOUND))
    first_fix = np.full(len(follows_none), -1)
    fixes = _with_room(None, 1024)
    next_fix = np.empty(1024, np.int64)
    count = 0
    for leaks in batches:
        done = 0
        while True:
            done, count = _add_leaks(leaks, done, follows_none, first_fix, next_fix, fixes, count, totals)
            if done == len(leaks.kinds):
                break
            fixes = _with_room(fixes, 2 * len(next_fix))
            next_fix = np.resize(next_fix, 2 * len(next_fix))
    fixes = fixes.at(slice(count))
    return fixes.at(np.lexsort((fixes.positions, fixes.kinds, fixes.urls, -fixes.flows))), totals


def _with_room(fixes: Fixes | None, size: int) -> Fixes:
    if fixes is not None:
        return Fixes(*(np.resize(column, size) for column in fixes))
    types = np.uint8, np.uint32, np.uint8, np.int64, np.bool_, np.float64, np.uint32, np.float64
    return Fixes(*(np.empty(size, dtype) for dtype in types))


@kernel
def _add_leaks(
    leaks: Leaks,
    start: int,
    follows_none: Array,
    first_fix: Array,
    next_fix: Array,
    fixes: Fixes,
    count: int,
    totals: KindTotals,
) -> tuple[int, int]:
    """Add leaks from `start` on, until they end or `fixes` may fill up. Return where that was, and the fixes' number.

    Each URL's few fixes are a linked list, through `first_fix` and `next_fix`.
    """
    kinds, sources, targets, positions, sitewide, flows = leaks
    fix_kinds, fix_urls, fix_positions, fix_links, fix_sitewide, fix_flows, fix_sources, top_flows = fixes
    total_links, total_flows = totals
    for leak in range(start, len(kinds)):
        if count + len(POSITIONS) > len(next_fix):
            return leak, count
        kind, source, url, places = kinds[leak], sources[leak], targets[leak], positions[leak]
        total_links[kind] += 1
        total_flows[kind] += flows[leak]
        if kind == NOFOLLOW_LINK and follows_none[source]:
            kind, url, places = NOFOLLOW_PAGE, source, 1 << UNKNOWN_POSITION
        edits = 0
        for position in range(len(POSITIONS)):
            edits += places >> position & 1
        flow = flows[leak] / edits
        for position in range(len(POSITIONS)):
            if not places >> position & 1:
                continue
            fix = first_fix[url]
            while fix >= 0 and (fix_kinds[fix] != kind or fix_positions[fix] != position):
                fix = next_fix[fix]
            if fix < 0:
                fix = count
                count += 1
                next_fix[fix] = first_fix[url]
                first_fix[url] = fix
                fix_kinds[fix] = kind
                fix_urls[fix] = url
                fix_positions[fix] = position
                fix_links[fix] = 0
                fix_sitewide[fix] = False
                fix_flows[fix] = 0.0
                top_flows[fix] = -1.0
            fix_links[fix] += 1
            fix_flows[fix] += flow
            if kind != NOFOLLOW_PAGE and sitewide[leak] >> position & 1:
                fix_sitewide[fix] = True
            if flow > top_flows[fix]:
                top_flows[fix] = flow
                fix_sources[fix] = source
    return len(kinds), count
