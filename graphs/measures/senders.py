"""Numbers for the senders: the pages that have out-links.

Only a sender's state is ever read by another page, and three hosts in four have no out-links. So shared arrays have
a slot for each sender, in page order. A page's slot is found in a table of two bits a page, which stays in the cache
where a table of slots would not.
"""

from typing import NamedTuple, Self

import numpy as np

from crawlrank.graphs.arrays.bitmaps import bit_count
from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.blocks.block import BLOCK, block_count, source_ahead
from crawlrank.graphs.measures.vector_rows import LOOK_AHEAD


class Senders(NamedTuple):
    # A word for each 32 pages. Its low half has a bit for each sender, and its high half counts the earlier senders.
    table: Array

    @classmethod
    def of(cls, out_degree: Array) -> Self:
        table = np.zeros(block_count(len(out_degree)) * BLOCK // 32 + 1, np.uint64)
        _fill_table(out_degree, table)
        return cls(table)

    @property
    def total(self) -> int:
        return int(self.table[-1]) >> 32

    def slots(self, block: int) -> slice:
        """Those of a block's senders."""
        start, stop = (int(self.table[each * BLOCK // 32]) >> 32 for each in (block, block + 1))
        return slice(start, stop)

    def bitmap(self, block: int) -> Array:
        """A bit for each page of a block, set for its senders."""
        return self.table[block * BLOCK // 32 : (block + 1) * BLOCK // 32].astype(np.uint32).view(np.uint64)


@kernel
def is_sender(table: Array, page: int) -> int:
    """1 or 0."""
    page = unsigned(page)
    return (table[page >> unsigned(5)] >> (page & unsigned(31))) & unsigned(1)


@kernel
def slot_of(table: Array, page: int) -> int:
    """The number of senders before the page."""
    page = unsigned(page)
    word = table[page >> unsigned(5)]
    earlier_bits = (unsigned(1) << (page & unsigned(31))) - unsigned(1)
    return (word >> unsigned(32)) + unsigned(bit_count(word & earlier_bits))


@kernel
def slots_of(table: Array, pages: Array) -> Array:
    """The pages' slots, and then `LOOK_AHEAD` zeros, so that a loop over them can prefetch with no test for the end."""
    slots = np.empty(len(pages) + LOOK_AHEAD, np.uint32)
    for place in range(len(pages)):
        prefetch(table, source_ahead(pages, place) >> 5)
        slots[place] = slot_of(table, pages[place])
    slots[len(pages) :] = 0
    return slots


@kernel
def _fill_table(out_degree: Array, table: Array) -> None:
    count = 0
    for word in range(len(table)):
        table[word] = unsigned(count) << unsigned(32)
        for page in range(32 * word, min(32 * word + 32, len(out_degree))):
            if out_degree[page] > 0:
                table[word] |= unsigned(1) << unsigned(page & 31)
                count += 1
