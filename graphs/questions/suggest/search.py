"""Choose links one at a time, each the best given those before it.

Sources are tried in batches, by the most rank that a new link from them could carry. A target drops out once no
source that is left could carry enough to it. On most sites, the first batch settles the step.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.questions.answer import largest
from crawlrank.graphs.questions.suggest.candidates import Candidates, NewLinks
from crawlrank.graphs.questions.suggest.contest import Contest, log_rise, own_effect_ceiling
from crawlrank.graphs.questions.suggest.visits import VisitsCache
from crawlrank.graphs.questions.suggest.walk import Walk
from crawlrank.graphs.rank.jumps import Seeds

FIRST_BATCH = 64  # sources
MOST_PAIRS = 1 << 20  # of a source and a target, in one batch


class Step(NamedTuple):
    source: int
    target: int
    gain: float
    rise: float
    replaces_nofollow: bool


def best_links(graph: BlockGraph, walk: Walk, targets: Seeds, is_source: Array, per_source: int) -> Iterator[Step]:
    """Add each link to the walk, and yield it. This ends when no link helps."""
    new_links = NewLinks(graph, walk, targets.pages)
    cache = VisitsCache(walk, targets.pages)
    sources = np.flatnonzero(is_source)
    while (link := _best_link(walk, cache, new_links, targets, sources)) is not None:
        source, target, weight, replaced = (column.item() for column in link)
        share, replaced_share = (column.item() for column in link.shares(walk))
        for visits in cache.columns.values():
            visits.allow_for(source, target, share, replaced_share)
        before = walk.scores[targets.pages]
        walk.add(source, target, weight, replaced)
        after = walk.scores[targets.pages]
        rise = (targets.shares * log_rise(before, after)).sum()
        yield Step(source, target, float((after - before).sum()), float(rise), replaced > 0)
        if np.count_nonzero(walk.added_sources == source) == per_source:
            sources = sources[sources != source]


def _best_link(
    walk: Walk, cache: VisitsCache, new_links: NewLinks, targets: Seeds, sources: Array
) -> Candidates | None:
    open_targets = targets.pages
    sources = sources[walk.scores[sources] > 0]
    flows = _most_flows(walk, new_links.strongest(sources))
    contenders: list[Candidates] = []
    for batch, next_flow in _batches(flows, max(MOST_PAIRS // len(open_targets), 1)):
        links = new_links.between(sources[batch], open_targets)
        if not len(links.sources):
            continue
        contest = Contest(walk, cache, targets, Candidates.joined([*contenders, links]))
        leading, bar = contest.decided()
        contenders = [leading]
        if next_flow < np.inf:
            open_targets = np.intersect1d(open_targets, targets.pages[contest.ceilings(next_flow) >= bar])
        if not len(open_targets):
            break
    if not contenders or not len(contenders[0].sources):
        return None
    return contenders[0].at(np.array([0]))


def _most_flows(walk: Walk, links: Candidates) -> Array:
    """The most rank that each link could carry.

    One that replaces a heavier nofollow link also raises its source's other links. It gets no bound, and is tried.
    """
    shares, replaced = links.shares(walk)
    source_ranks = walk.scores[links.sources] / (1 - own_effect_ceiling(walk.damping, shares, replaced))
    return np.where(replaced > shares, np.inf, walk.damping * shares * source_ranks)


def _batches(flows: Array, most: int) -> Iterator[tuple[Array, float]]:
    """Places by falling flow, in growing batches. With each comes the greatest flow that is left."""
    start = 0
    size = min(FIRST_BATCH, most)
    order = np.empty(0, np.int64)
    while start < len(flows):
        stop = start + size
        if len(order) < min(stop + 1, len(flows)):
            order = largest(flows, 32 * stop)
        yield order[start:stop], flows[order[stop]] if stop < len(flows) else 0.0
        start = stop
        size = min(4 * size, most)
