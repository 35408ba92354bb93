"""HyperBall's kernels, which each work on the counters of one block's pages."""

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch, put_word, trailing_zeros, word_at
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.blocks.block import source_ahead
from crawlrank.graphs.measures.counters import add_page, count_of
from crawlrank.graphs.measures.senders import is_sender, slot_of
from crawlrank.graphs.measures.vector_rows import unite_counters


@kernel
def _copy_row(source: Array, source_row: int, target: Array, target_row: int, width: int) -> None:
    for byte in range(0, width, 8):
        put_word(target, signed(target_row) * width + byte, word_at(source, signed(source_row) * width + byte))


@kernel
def start_counters(
    first: int, senders: Array, key: int, width: int, estimator: tuple[Array, Array], counts: Array, staged: Array
) -> None:
    """Give each page of a block a counter of itself alone. Those of the senders go to `staged`."""
    terms, factors = estimator
    counter = np.empty(width, np.uint8)
    sender = 0
    for row in range(len(counts)):
        counter[:] = 0
        add_page(counter, first + row, key)
        counts[row] = count_of(counter, terms, factors)
        if is_sender(senders, first + row):
            _copy_row(counter, 0, staged, sender, width)
            sender += 1


@kernel
def needed_links(offsets: Array, sources: Array, first: int, senders: Array, changed: Array) -> tuple[Array, Array]:
    """The offsets and sources of a block, with only the links that matter when the pages in a bitmap have `changed`.

    A sender needs the links from those pages. Any other page keeps no counter, so it needs all its links or none.
    """
    new_offsets = np.zeros(len(offsets), offsets.dtype)
    kept = np.empty(len(sources) + 1, np.uint32)
    end = unsigned(0)
    for row in range(len(offsets) - 1):
        start = end
        for link in range(offsets[row], offsets[row + 1]):
            prefetch(changed, source_ahead(sources, link) >> 6)
            page = unsigned(sources[link])
            kept[end] = page  # it stays only if it changed, which spares a branch
            end += (changed[page >> unsigned(6)] >> (page & unsigned(63))) & unsigned(1)
        if end > start and not is_sender(senders, first + row):
            end = start
            for link in range(offsets[row], offsets[row + 1]):
                kept[end] = sources[link]
                end += unsigned(1)
        new_offsets[row + 1] = end
    return new_offsets, kept[:end]


@kernel
def unite(
    offsets: Array,
    slots: Array,
    first: int,
    senders: Array,
    counters: Array,
    key: int,
    width: int,
    estimator: tuple[Array, Array],
    distance: int,
    counts: Array,
    harmonic: Array,
    staged: Array,
    grown: Array,
) -> int:
    """Unite each page's counter with those in its `slots`, and add to `harmonic` the pages that are new.

    The senders' counters that grew go to `staged`, and their rows into the bitmap `grown`. Returns how many did.
    """
    terms, factors = estimator
    counter = np.empty(width, np.uint8)
    staged_count = 0
    for row in range(len(counts)):
        start = offsets[row]
        stop = offsets[row + 1]
        if start == stop:
            continue
        has_counter = is_sender(senders, first + row)
        base = slot_of(senders, first + row) if has_counter else unsigned(slots[start])
        has_grown = unite_counters(counters, base, slots, start, stop, counter)
        if not has_counter:
            add_page(counter, first + row, key)
        elif has_grown:
            _copy_row(counter, 0, staged, staged_count, width)
            grown[row >> 6] |= unsigned(1) << unsigned(row & 63)
            staged_count += 1
        else:
            continue
        count = np.float32(count_of(counter, terms, factors))
        harmonic[row] += (np.float64(count) - counts[row]) / distance
        counts[row] = count
    return staged_count


@kernel
def store_counters(
    grown: Array, staged: Array, first: int, senders: Array, width: int, counters: Array, shift: int, groups: Array
) -> int:
    """Copy a block's staged counters to their slots, and mark their `groups` of pages. Return how many there were."""
    count = 0
    for word, bits in enumerate(grown):
        while bits:
            page = first + 64 * word + signed(trailing_zeros(bits))
            bits &= bits - unsigned(1)  # clear the lowest bit
            _copy_row(staged, count, counters, slot_of(senders, page), width)
            groups[page >> (shift + 6)] |= unsigned(1) << unsigned((page >> shift) & 63)
            count += 1
    return count


@kernel
def mark_groups(pages: Array, shift: int, groups: Array) -> None:
    for page in pages:
        group = unsigned(page) >> unsigned(shift)
        groups[group >> unsigned(6)] |= unsigned(1) << (group & unsigned(63))


@kernel
def overlap(bitmap: Array, other: Array) -> bool:
    common = unsigned(0)
    for word in range(len(bitmap)):
        common |= bitmap[word] & other[word]
    return common != 0
