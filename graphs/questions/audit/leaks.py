"""Leaks: the links whose rank does not reach a sound page directly.

A leak is one page's link to one URL, as that is written. It has one kind, so that no flow is counted twice. Where
repeats are collapsed, the leaks from one page that end at one page share their link's flow evenly. A link of weight 0
is a leak too, with no flow: it still misleads visitors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, Weights, kernel
from crawlrank.graphs.model.page_details import NOFOLLOW_LINK, OUTSIDE_SITE, REDIRECT, SOUND, STATES
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.site.hyperlinks import POSITION_BITS, SITEWIDE, Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED, link_weights
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import OUTSIDE

KINDS = STATES[:SOUND]


class Leaks(NamedTuple):
    """In the order of the hyperlinks."""

    kinds: Array
    sources: Array  # the URL that holds the link: its page's own, unless only a duplicate of the page has it
    targets: Array  # the URL as it is linked
    positions: Array  # a bit for each position in which the page has the link
    sitewide: Array  # a bit for each of those in which it is site-wide
    flows: Array


class Targets(NamedTuple):
    """By URL: what a link to it comes to."""

    kinds: Array
    statuses: Array  # of where it ends, or 0
    is_sound: Array  # where it ends is a sound page

    @classmethod
    def of(cls, solution: Solution, site: Site) -> "Targets":
        """The kind is that of where the rank ends; or `redirect`, if that is sound and the URL is not its own."""
        facts = site.facts
        others = site.table.node_urls[site.pages :]
        statuses = np.append(solution.details.statuses, facts.statuses[others])
        by_node = np.append(solution.details.states, np.where(facts.has(OUTSIDE, others), OUTSIDE_SITE, SOUND))
        has_node = site.nodes != DROPPED
        kinds = np.where(has_node, by_node.take(site.nodes, mode="clip"), SOUND).astype(np.uint8)
        is_sound = kinds == SOUND
        kinds[is_sound & facts.is_redirect(slice(None))] = REDIRECT
        return cls(kinds, np.where(has_node, statuses.take(site.nodes, mode="clip"), facts.statuses), is_sound)


def leak_batches(solution: Solution, site: Site, targets: Targets) -> Iterator[Leaks]:
    """At least one batch."""
    outflow = solution.graph.outflow
    totals = outflow.total(slice(None))
    # By page, the flow along a link of the weight `heaviest`.
    unit_flows = solution.settings.damping * np.divide(solution.scores, totals, np.zeros(len(totals)), where=totals > 0)
    heaviest = np.ones(len(totals)) if outflow.heaviest is None else np.where(totals > 0, outflow.heaviest, 1)
    slots = np.empty(2 * len(site.nodes), np.int64)
    settings = site.settings
    is_empty = True
    for rows in site.slices():
        is_empty = False
        is_counted = ~site.table.page_map.left_out(rows, settings)[0]
        count = len(rows.sources)
        kinds, positions, sitewide = np.empty((3, count), np.uint8)
        sources, linked = np.empty((2, count), np.uint32)
        leaks = Leaks(kinds, sources, linked, positions, sitewide, np.empty(count))
        pages = _Pages(site.nodes, site.page_urls, targets.kinds, unit_flows, heaviest)
        rules = settings.repeats == "collapse", settings.self_links == "drop"
        found = _find_leaks(
            rows._replace(weights=None), link_weights(rows, settings), is_counted, pages, *rules, slots, leaks
        )
        yield Leaks(*(column[:found] for column in leaks))
    if is_empty:
        none = Hyperlinks.empty()
        yield Leaks(none.marks, none.sources, none.targets, none.marks, none.marks, np.empty(0))


class _Pages(NamedTuple):
    nodes: Array  # by URL
    own_urls: Array  # by page
    kinds: Array  # by URL
    unit_flows: Array  # by page
    heaviest: Array  # by page


@kernel
def _find_leaks(
    rows: Hyperlinks,
    weights: Weights,
    is_counted: Array,
    pages: _Pages,
    collapses: bool,
    drops_self_links: bool,
    slots: Array,
    leaks: Leaks,
) -> int:
    """Fill `leaks`, and return their number. A negative weight is a nofollow link's.

    `slots` has the place of the latest leak to each URL, followed and nofollow. It is never cleared, so each entry
    is checked against the leak that it points to.
    """
    sources, targets, marks, _ = rows
    nodes, own_urls, url_kinds, unit_flows, heaviest = pages
    kinds, leak_sources, leak_targets, positions, sitewide, flows = leaks
    found = stop = 0
    while stop < len(sources):
        # The rows from one page to one node, and the heaviest of them that is followed, and that is not.
        start = stop
        source, target = nodes[sources[start]], nodes[targets[start]]
        followed = evaporating = 0.0
        while stop < len(sources) and nodes[sources[stop]] == source and nodes[targets[stop]] == target:
            if is_counted[stop]:
                weight = 1.0 if weights is None else weights[stop]
                followed = max(followed, weight)
                evaporating = max(evaporating, -weight)
            stop += 1
        if drops_self_links and source == target:
            continue

        first = found
        for row in range(start, stop):
            url = targets[row]
            kind = url_kinds[url]
            weight = 1.0 if weights is None else weights[row]
            if np.signbit(weight) and kind != OUTSIDE_SITE:
                kind = SOUND if collapses and followed > 0 else NOFOLLOW_LINK
            if kind == SOUND or not is_counted[row]:
                continue
            slot = 2 * np.int64(url) + (kind == NOFOLLOW_LINK)
            leak = slots[slot]
            if not (first <= leak < found and leak_targets[leak] == url and kinds[leak] == kind):
                leak = slots[slot] = found
                found += 1
                kinds[leak] = kind
                leak_sources[leak] = sources[row]
                leak_targets[leak] = url
                positions[leak] = sitewide[leak] = 0
                flows[leak] = 0.0
            elif leak_sources[leak] != own_urls[source]:
                is_own = sources[row] == own_urls[source]
                leak_sources[leak] = sources[row] if is_own else min(sources[row], leak_sources[leak])
            position = 1 << (marks[row] & POSITION_BITS)
            positions[leak] |= position
            if marks[row] & SITEWIDE:
                sitewide[leak] |= position
            flows[leak] += abs(weight) / heaviest[source]

        sharing = 0
        for leak in range(first, found):
            sharing += flows[leak] > 0
        for leak in range(first, found):
            if collapses and flows[leak] > 0:
                flows[leak] = (followed if followed > 0 else evaporating) / heaviest[source] / sharing
            flows[leak] *= unit_flows[source]
    return found
