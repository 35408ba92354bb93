"""Links as sparse blocks: for each run of `BLOCK` pages, their in-links in one canonical order.

The order depends on the links alone, never on how rows were ordered or split. All that is
computed from blocks therefore has the same bits for the same links.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.kernel import Allocate, Array, Room, Weights, joined, kernel, signed, unsigned
from crawlrank.graphs.ordering import by_source
from crawlrank.graphs.settings import GraphSettings

BLOCK = 1 << 15  # a block's scores fill half of a small L2 cache, and its rows take 16-bit indices
MAX_PAGES = 2**31 - 1
MAX_BLOCK_LINKS = 2**32 - 1
# Until `evaporated`, the weight of a link whose share teleports. Any real link beats it in a collapse.
EVAPORATES = -1.0


class Links(NamedTuple):
    """Rows of links: `uint32` numbers, and `float64` weights unless every link weighs 1."""

    sources: Array
    targets: Array
    weights: Array | None = None

    def at(self, rows: Array | slice) -> "Links":
        return Links(self.sources[rows], self.targets[rows], None if self.weights is None else self.weights[rows])

    def renumbered(self, numbers: Array) -> "Links":
        return Links(_look_up(numbers, self.sources), _look_up(numbers, self.targets), self.weights)


@dataclass(frozen=True)
class Block:
    """Page `first + row` has the in-links `offsets[row]:offsets[row + 1]`, by source and then by weight."""

    first: int
    offsets: Array
    sources: Array
    weights: Array | None
    evaporating: Array | None = None  # the sources of further links, of weight 1, whose share teleports

    @property
    def pages(self) -> slice:
        return slice(self.first, self.first + len(self.offsets) - 1)

    def links(self) -> Links:
        targets = np.arange(self.first, self.pages.stop, dtype=np.uint32)
        return Links(self.sources, targets.repeat(np.diff(self.offsets).astype(np.int64)), self.weights)


def block_count(pages: int) -> int:
    if pages > MAX_PAGES:
        raise InputError(f"the graph has {pages:,} pages, and the limit is {MAX_PAGES:,}")
    return -(-pages // BLOCK)


def route(links: Links, pages: int, settings: GraphSettings) -> tuple[Links, Counter[str]]:
    """Apply the settings to rows, and group the links by their target's block. Also count the rows left out."""
    left_out: Counter[str] = Counter()
    if links.weights is not None and not links.weights.all():
        left_out["zero_weight"] = int(np.count_nonzero(links.weights == 0))
        links = links.at(links.weights != 0)
    if settings.self_links == "drop":
        left_out["self_link"] = int(np.count_nonzero(links.sources == links.targets))
        links = links.at(links.sources != links.targets)
    if settings.undirected:
        links = mirrored(links, np.ones(len(links.sources), bool))
    elif settings.reverse:
        links = _reversed(links)
    grouped = Links(*(None if column is None else np.empty_like(column) for column in links))  # type: ignore[arg-type]
    _group(*links, np.zeros(block_count(pages) + 1, np.uint64), *grouped)
    return grouped, left_out


def mirrored(links: Links, undirected: Array) -> Links:
    """The links, and the way back along each of those in the mask. A self-link stays one link."""
    return end_to_end([links, _reversed(links.at(undirected & (links.sources != links.targets)))], np.empty)


def cut(routed: Links, blocks: Sequence[int]) -> list[Links]:
    """Routed links, cut at the start of each of these blocks: one piece fewer than there are blocks."""
    # Targets are not sorted, but those of earlier blocks come first, which is all that bisection needs.
    ends = np.searchsorted(routed.targets, (np.asarray(blocks) * BLOCK).astype(np.uint32)).tolist()
    return [routed.at(slice(start, stop)) for start, stop in pairwise(ends)]


def build(
    index: int, pages: int, pieces: Sequence[Links], settings: GraphSettings, allocate: Allocate = np.empty
) -> tuple[Block, int]:
    """The block that holds all these links, and the number of rows that it collapsed."""
    first, links = index * BLOCK, end_to_end(pieces, allocate)
    count = len(links.sources)
    if count > MAX_BLOCK_LINKS:
        raise InputError(f"{BLOCK:,} neighbouring pages have {count:,} in-links, and the limit is {MAX_BLOCK_LINKS:,}")
    offsets = np.zeros(min(BLOCK, pages - first) + 1, np.uint64)
    sources = allocate(count, np.uint32)
    weights = None if links.weights is None else allocate(count, np.float64)
    _fill_rows(*by_source(*links, allocate), first, offsets, sources, weights)
    if weights is not None:
        _sort_repeats(offsets, sources, weights)
    collapsed = (
        _collapse(offsets, sources, weights, first, settings.undirected) if settings.repeats == "collapse" else 0
    )
    kept = int(offsets[-1])
    return Block(first, offsets, sources[:kept], None if weights is None else weights[:kept]), collapsed


def kept_block(index: int, pages: int, pieces: Sequence[Links], settings: GraphSettings, room: Room) -> Block:
    block = build(index, pages, pieces, settings, room.array)[0]
    return replace(block, **room.kept({"offsets": block.offsets, "sources": block.sources, "weights": block.weights}))


def evaporated(block: Block, weighted: bool, allocate: Allocate) -> Block:
    """The block with its links of weight `EVAPORATES` set apart. It reuses the block's arrays."""
    evaporating = allocate(len(block.sources), np.uint32)
    kept = _set_apart(block.offsets, block.sources, block.weights, evaporating)
    weights = block.weights[:kept] if weighted and block.weights is not None else None
    return Block(block.first, block.offsets, block.sources[:kept], weights, evaporating[: len(block.sources) - kept])


def _reversed(links: Links) -> Links:
    return Links(links.targets, links.sources, links.weights)


def end_to_end(pieces: Sequence[Links], allocate: Allocate) -> Links:
    sources, targets, weights = zip(*pieces, strict=True)
    return Links(
        joined(sources, allocate), joined(targets, allocate), None if weights[0] is None else joined(weights, allocate)
    )


@kernel
def _look_up(numbers: Array, codes: Array) -> Array:
    found = np.empty(len(codes), np.uint32)
    for row in range(len(codes)):
        found[row] = numbers[codes[row]]
    return found


@kernel
def _group(
    sources: Array,
    targets: Array,
    weights: Weights,
    cursor: Array,
    new_sources: Array,
    new_targets: Array,
    new_weights: Weights,
) -> None:
    for target in targets:
        cursor[target // BLOCK + 1] += unsigned(1)
    for block in range(1, len(cursor)):
        cursor[block] += cursor[block - 1]
    for link in range(len(targets)):
        block = targets[link] // BLOCK
        place = cursor[block]
        cursor[block] = place + unsigned(1)
        new_sources[place], new_targets[place] = sources[link], targets[link]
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
                    weight, place = weights[link], link
                    while place - gap >= start and weights[place - gap] > weight:
                        weights[place] = weights[place - gap]
                        place -= gap
                    weights[place] = weight
            start = stop


@kernel
def _collapse(offsets: Array, sources: Array, weights: Weights, first: int, undirected: bool) -> int:
    """Keep the last, and so the heaviest, of each run of repeats. Return the number of input rows dropped."""
    kept, start, dropped = 0, 0, 0
    for row in range(len(offsets) - 1):
        end = signed(offsets[row + 1])
        for link in range(start, end):
            if link + 1 < end and sources[link + 1] == sources[link]:
                dropped += not undirected or sources[link] <= first + row  # an undirected row stands twice
                continue
            sources[kept] = sources[link]
            if weights is not None:
                weights[kept] = weights[link]
            kept += 1
        start, offsets[row + 1] = end, kept
    return dropped


@kernel
def _set_apart(offsets: Array, sources: Array, weights: Weights, evaporating: Array) -> int:
    kept = start = 0
    for row in range(len(offsets) - 1):
        end = signed(offsets[row + 1])
        for link in range(start, end):
            if weights[link] == EVAPORATES:
                evaporating[link - kept] = sources[link]
            else:
                sources[kept], weights[kept] = sources[link], weights[link]
                kept += 1
        start, offsets[row + 1] = end, kept
    return kept
