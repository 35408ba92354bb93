"""Links as sparse blocks: for each range of `BLOCK` pages, their in-links in one canonical order.

The order depends on the links alone, never on how rows were ordered or split. All that is
computed from blocks therefore has the same bits for the same links.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate, joined
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.errors import InputError

BLOCK = 1 << 15  # a block's scores fill half of a small L2 cache, and its rows take 16-bit indices
MAX_PAGES = 2**31 - 1
_LINKS_AHEAD = 64


class Links(NamedTuple):
    """Rows of links: `uint32` numbers, and `float64` weights unless every link weighs 1."""

    sources: Array
    targets: Array
    weights: Array | None = None

    def at(self, rows: Array | slice) -> "Links":
        return Links(self.sources[rows], self.targets[rows], None if self.weights is None else self.weights[rows])

    def renumbered(self, numbers: Array) -> "Links":
        return Links(_look_up(numbers, self.sources), _look_up(numbers, self.targets), self.weights)

    def reversed(self) -> "Links":
        return Links(self.targets, self.sources, self.weights)

    def mirrored(self, rows: Array) -> "Links":
        """These links, and the reverse of each one in the `rows` mask. A self-link stays one link."""
        return Links.joined([self, self.at(rows & (self.sources != self.targets)).reversed()])

    @classmethod
    def joined(cls, pieces: Sequence["Links"], allocate: Allocate = np.empty) -> "Links":
        """The pieces, end to end. All or none of them must have weights."""
        sources, targets, weights = zip(*pieces, strict=True)
        all_weights = None if weights[0] is None else joined(weights, allocate)
        return cls(joined(sources, allocate), joined(targets, allocate), all_weights)


@dataclass(frozen=True)
class Block:
    """Page `first + row` has the in-links `offsets[row]:offsets[row + 1]`, by source and then by weight."""

    first: int
    offsets: Array
    sources: Array
    weights: Array | None
    # The sources of links that take their share of the rank and pass nothing on, and their weights unless all are 1.
    evaporating: Array | None = None
    evaporating_weights: Array | None = None

    @property
    def pages(self) -> slice:
        return slice(self.first, self.first + len(self.offsets) - 1)

    def arrays(self) -> dict[str, Array | None]:
        return {name: value for name, value in vars(self).items() if name != "first"}

    def links(self) -> Links:
        targets = np.arange(self.first, self.pages.stop, dtype=np.uint32)
        return Links(self.sources, targets.repeat(np.diff(self.offsets).astype(np.int64)), self.weights)


def link_keys(sources: Array, targets: Array) -> Array:
    """Each link as one integer, with its target in the high half."""
    return targets.astype(np.uint64) << np.uint64(32) | sources.astype(np.uint64)


def block_count(pages: int) -> int:
    if pages > MAX_PAGES:
        raise InputError(f"the graph has {pages:,} pages, and the limit is {MAX_PAGES:,}")
    return -(-pages // BLOCK)


@kernel
def source_ahead(sources: Array, link: int) -> int:
    """The source of a link that comes soon. In a large graph, a pass waits for memory unless it prefetches by this."""
    return signed(sources[unsigned(min(signed(link) + _LINKS_AHEAD, len(sources) - 1))])


@kernel
def _look_up(numbers: Array, codes: Array) -> Array:
    found = np.empty(len(codes), np.uint32)
    for row in range(len(codes)):
        found[row] = numbers[codes[row]]
    return found
