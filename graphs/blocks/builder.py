"""From rows of links to blocks, in two steps: route each batch of rows, then build each block.

Routing groups a batch's links by the block of their target. Building sorts one block's links from all batches.
Neither step needs the whole graph, so both can run as separate tasks on a graph that is larger than memory.

A link that evaporates takes its share of the rank, which then teleports. A nofollow link that does so comes with a
negative weight. That sorts below every real weight, so collapsing repeats keeps a followed link between the same pages.
A link out of the site also evaporates. Its target has a number from `pages` up, and so no block, and it is routed
backwards, to its source's block.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed, unsigned
from crawlrank.graphs.arrays.ordering import by_source
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import BLOCK, Block, Links, block_count
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.errors import InputError

MAX_BLOCK_LINKS = 2**32 - 1


@dataclass(frozen=True)
class BlockBuilder:
    pages: int
    settings: LinkSettings
    weighted: bool = False  # rows that come without weights then weigh 1
    evaporating: bool = False  # some rows may have a negative weight, or leave the site
    allocator: Allocator = field(default_factory=Allocator)

    @property
    def block_count(self) -> int:
        return block_count(self.pages)

    def build_all(self, batches: Iterable[Links], run: Map) -> list[Block]:
        """Both steps in one process. Batches that come from an iterator are routed as they arrive."""

        def pieces_of(links: Links) -> list[Links]:
            routed, _ = self.route(links)
            return cut(Links(**self.allocator.kept(routed._asdict())), range(self.block_count + 1))

        # By batch, and then by block.
        pieces = run(pieces_of, batches) if isinstance(batches, Sequence) else list(map(pieces_of, batches))
        if not pieces:
            pieces = [pieces_of(Links(np.empty(0, np.uint32), np.empty(0, np.uint32)))]
        return run(lambda index: self.build_to_keep(index, [batch[index] for batch in pieces]), range(self.block_count))

    def with_weights(self, links: Links) -> Links:
        """The rows with a weight of 1 each, if they have none and other rows do."""
        if links.weights is None and (self.weighted or self.evaporating):
            return links._replace(weights=np.ones(len(links.sources)))
        return links

    def route(self, links: Links) -> tuple[Links, Counter[str]]:
        """Apply the settings to rows, and group the links by their target's block. Also count the rows left out."""
        left_out: Counter[str] = Counter()
        links = self.with_weights(links)
        if links.weights is not None and not links.weights.all():
            left_out["zero_weight"] = int(np.count_nonzero(links.weights == 0))
            links = links.at(links.weights != 0)
        if self.settings.self_links == "drop":
            left_out["self_link"] = int(np.count_nonzero(links.sources == links.targets))
            links = links.at(links.sources != links.targets)
        links, exits = self._without_exits(links)
        if self.settings.undirected:
            links = links.mirrored(np.ones(len(links.sources), bool))
        elif self.settings.reverse:
            links = links.reversed()
        if exits is not None:
            links = Links.joined([links, exits])
        weights = None if links.weights is None else np.empty_like(links.weights)
        grouped = Links(np.empty_like(links.sources), np.empty_like(links.targets), weights)
        _group_by_block(*links, np.zeros(self.block_count + 1, np.uint64), *grouped)
        return grouped, left_out

    def _without_exits(self, links: Links) -> tuple[Links, Links | None]:
        """The links between pages; and any that leave the site, reversed."""
        if not self.evaporating or links.weights is None:
            return links, None
        outer = np.maximum(links.sources, links.targets)
        leaves = outer >= self.pages
        if not leaves.any():
            return links, None
        inner = np.minimum(links.sources[leaves], links.targets[leaves])
        return links.at(~leaves), Links(outer[leaves], inner, links.weights[leaves])

    def build(self, index: int, pieces: Sequence[Links]) -> tuple[Block, int]:
        """The block that holds all these routed links, and the number of rows that it collapsed."""
        allocate = self.allocator.array
        first = index * BLOCK
        links = Links.joined(pieces, allocate)
        count = len(links.sources)
        if count > MAX_BLOCK_LINKS:
            raise InputError(
                f"{BLOCK:,} neighbouring pages have {count:,} in-links, and the limit is {MAX_BLOCK_LINKS:,}"
            )
        offsets = np.zeros(min(BLOCK, self.pages - first) + 1, np.uint64)
        sources = allocate(count, np.uint32)
        weights = None if links.weights is None else allocate(count, np.float64)
        _fill_rows(*by_source(*links, allocate), first, offsets, sources, weights)
        if weights is not None:
            _sort_repeats(offsets, sources, weights)
        collapsed = 0
        if self.settings.repeats == "collapse":
            collapsed = _collapse(offsets, sources, weights, first, self.pages, self.settings.undirected)
        evaporating = evaporating_weights = None
        if self.evaporating:
            all_links = int(offsets[-1])
            evaporating = allocate(all_links, np.uint32)
            lost_weights = allocate(all_links, np.float64)
            followed = _remove_evaporating(offsets, sources, weights, first, self.pages, evaporating, lost_weights)
            evaporating = evaporating[: all_links - followed]
            evaporating_weights = lost_weights[: all_links - followed] if self.weighted else None
        kept = int(offsets[-1])
        kept_weights = weights[:kept] if weights is not None and self.weighted else None
        return Block(first, offsets, sources[:kept], kept_weights, evaporating, evaporating_weights), collapsed

    def build_to_keep(self, index: int, pieces: Sequence[Links]) -> Block:
        """As `build`, for a block that is not saved to a file."""
        block, _ = self.build(index, pieces)
        return replace(block, **self.allocator.kept(block.arrays()))


def block_starts(routed: Links, blocks: Sequence[int]) -> Array:
    """Where each of these blocks starts among routed links."""
    # Targets are not sorted, but those of earlier blocks come first, which is all that bisection needs.
    return np.searchsorted(routed.targets, (np.asarray(blocks) * BLOCK).astype(np.uint32))


def cut(routed: Links, blocks: Sequence[int]) -> list[Links]:
    """Routed links, cut at the start of each of these blocks: a piece from each to the next."""
    return [routed.at(slice(start, stop)) for start, stop in pairwise(block_starts(routed, blocks).tolist())]


@kernel
def _group_by_block(
    sources: Array,
    targets: Array,
    weights: Weights,
    cursor: Array,
    new_sources: Array,
    new_targets: Array,
    new_weights: Weights,
) -> None:
    """A counting sort by the target's block. `cursor` is zeroed, with one entry more than there are blocks."""
    for target in targets:
        cursor[target // BLOCK + 1] += unsigned(1)
    for block in range(1, len(cursor)):
        cursor[block] += cursor[block - 1]
    for link in range(len(targets)):
        block = targets[link] // BLOCK
        place = cursor[block]
        cursor[block] = place + unsigned(1)
        source, target = sources[link], targets[link]
        new_sources[place] = source
        new_targets[place] = target
        if weights is not None:
            new_weights[place] = weights[link]


@kernel
def _fill_rows(
    sources: Array,
    targets: Array,
    weights: Weights,
    first: int,
    offsets: Array,
    new_sources: Array,
    new_weights: Weights,
) -> None:
    """A counting sort by target. It fills each row from its end, so that the cursors finish as the offsets."""
    for target in targets:
        offsets[target - first] += unsigned(1)
    for row in range(1, len(offsets)):
        offsets[row] += offsets[row - 1]
    for back in range(len(sources)):
        link = unsigned(len(sources) - 1 - back)
        row = unsigned(targets[link] - first)
        place = offsets[row] - unsigned(1)
        offsets[row] = place
        new_sources[place] = sources[link]
        if weights is not None:
            new_weights[place] = weights[link]


@kernel
def _sort_repeats(offsets: Array, sources: Array, weights: Weights) -> None:
    """Shell-sort the weights of each repeated link: in place, and quick on the usual run of one or two."""
    for row in range(len(offsets) - 1):
        start, end = signed(offsets[row]), signed(offsets[row + 1])
        while start < end:
            stop = start + 1
            while stop < end and sources[stop] == sources[start]:
                stop += 1
            gap = stop - start
            while gap > 1:
                gap = 1 if gap < 5 else (5 * gap - 1) // 11
                for link in range(start + gap, stop):
                    weight = weights[link]
                    place = link
                    while place - gap >= start and weights[place - gap] > weight:
                        weights[place] = weights[place - gap]
                        place -= gap
                    weights[place] = weight
            start = stop


@kernel
def _collapse(offsets: Array, sources: Array, weights: Weights, first: int, pages: int, undirected: bool) -> int:
    """Keep the heaviest of each run of repeats. Return the number of input rows dropped."""
    kept = start = dropped = 0
    for row in range(len(offsets) - 1):
        end = signed(offsets[row + 1])
        run_start = start
        for link in range(start, end):
            if link + 1 < end and sources[link + 1] == sources[link]:
                # An undirected row between pages is stored in both directions, and is counted in one.
                if not undirected or sources[link] <= first + row or sources[link] >= pages:
                    dropped += 1
                continue
            sources[kept] = sources[link]
            if weights is not None:
                # Weights ascend, so the heaviest is the last; or, if all evaporate, the first.
                weights[kept] = weights[link] if weights[link] > 0 else weights[run_start]
            kept += 1
            run_start = link + 1
        start = end
        offsets[row + 1] = kept
    return dropped


@kernel
def _remove_evaporating(
    offsets: Array, sources: Array, weights: Weights, first: int, pages: int, lost_sources: Array, lost_weights: Array
) -> int:
    """Take the evaporating links out of the rows, and list them. Return the number of links that stay."""
    kept = start = 0
    for row in range(len(offsets) - 1):
        end = signed(offsets[row + 1])
        for link in range(start, end):
            if weights[link] < 0 or sources[link] >= pages:
                lost_sources[link - kept] = sources[link] if sources[link] < pages else first + row
                lost_weights[link - kept] = abs(weights[link])
            else:
                sources[kept] = sources[link]
                weights[kept] = weights[link]
                kept += 1
        start = end
        offsets[row + 1] = kept
    return kept
