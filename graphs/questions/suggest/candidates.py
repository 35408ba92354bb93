"""Which links may be added, and what each would weigh. The weights are those that `what_if` gives."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.questions.suggest.walk import Walk
from crawlrank.graphs.site.site import Site


class Candidates(NamedTuple):
    """Links, by source and then by target. Their weights are in the walk's units."""

    sources: Array
    targets: Array
    weights: Array
    replaced: Array  # the weight of a nofollow link between the same pages, if the new link takes its place

    def at(self, rows: Array) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    @classmethod
    def joined(cls, pieces: list["Candidates"]) -> "Candidates":
        links = cls(*map(np.concatenate, zip(*pieces, strict=True)))
        return links.at(np.lexsort((links.targets, links.sources)))

    def shares(self, walk: Walk) -> tuple[Array, Array]:
        """The two weights, as shares of the source's new total."""
        total = walk.out_weight[self.sources] - self.replaced + self.weights
        return self.weights / total, self.replaced / total


class NewLinks:
    """The links that are not there yet."""

    def __init__(self, graph: BlockGraph, walk: Walk, targets: Array) -> None:
        self._graph = graph
        self._walk = walk
        self._weight = 1.0
        self._nofollow: dict[int, tuple[Array, Array]] = {}  # by target
        self._most_replaced = np.zeros(len(graph))  # by source
        site = graph.site
        if site is None:
            return
        if site.is_crawl:
            self._weight = (site.settings.position_weights or {}).get("content", 1.0)
        if not self._weight:
            raise InputError("position_weights gives content links the weight 0, so a new link would pass no rank")
        if site.settings.repeats == "collapse" and site.settings.nofollow == "evaporate":
            for target in targets.tolist():
                sources, weights = _nofollow_links(site, target)
                counts = ~self._is_linked(sources, target)  # beside a followed link, a nofollow one takes no share
                if counts.any():
                    self._nofollow[target] = sources[counts], weights[counts]
                    np.maximum.at(self._most_replaced, sources[counts], weights[counts])

    def between(self, sources: Array, targets: Array) -> Candidates:
        return Candidates.joined([self._to(target, sources) for target in targets.tolist()])

    def strongest(self, sources: Array) -> Candidates:
        """For each source, a link with the greatest share that any of its new links can have. Targets are -1."""
        return self._weighed(sources, -1, self._most_replaced[sources])

    def _is_linked(self, sources: Array, target: int) -> Array:
        block = self._graph.blocks[target // BLOCK]
        row = target % BLOCK
        return _look_up(block.sources[block.offsets[row] : block.offsets[row + 1]], sources)[0]

    def _to(self, target: int, sources: Array) -> Candidates:
        walk = self._walk
        is_linked = self._is_linked(sources, target)
        is_added, _ = _look_up(np.sort(walk.added_sources[walk.added_targets == target]), sources)
        sources = sources[~is_linked & ~is_added & (sources != target)]
        replaced = np.zeros(len(sources))
        if target in self._nofollow:
            linking, weights = self._nofollow[target]
            is_found, places = _look_up(linking, sources)
            replaced[is_found] = weights[places[is_found]]
        return self._weighed(sources, target, replaced)

    def _weighed(self, sources: Array, target: int, replaced: Array) -> Candidates:
        relative = self._walk.relative
        targets = np.broadcast_to(target, len(sources))
        return Candidates(sources, targets, relative(self._weight, sources), relative(replaced, sources))


def _look_up(ascending: Array, pages: Array) -> tuple[Array, Array]:
    """Whether each page is among some ascending ones, and where."""
    places = ascending.searchsorted(pages.astype(ascending.dtype))
    if not len(ascending):
        return np.zeros(len(pages), bool), places
    return ascending.take(places, mode="clip") == pages, places


def _nofollow_links(site: Site, target: int) -> tuple[Array, Array]:
    """The pages with a nofollow link to a target, ascending; and for each, the weight of its heaviest such link."""
    block = site.hyperlinks[target // BLOCK]
    start = bisect_left(block.targets, target, key=site.nodes.__getitem__)
    stop = bisect_right(block.targets, target, key=site.nodes.__getitem__)
    links, _ = site.table.page_map.links(block.at(slice(start, stop)), site.settings)
    if links.weights is None:
        return np.empty(0, np.uint32), np.empty(0)
    is_nofollow = (links.weights < 0) & (links.sources < site.pages)
    sources, places = np.unique(links.sources[is_nofollow], return_inverse=True)
    heaviest = np.zeros(len(sources))
    np.maximum.at(heaviest, places, -links.weights[is_nofollow])
    return sources, heaviest
