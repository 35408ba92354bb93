"""One pass that saves the links among the pages that a search has not settled.

A link from a settled page shows only in its target's in-degree. A link to one only marks its source as a *feeder*.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import joined
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import source_ahead
from crawlrank.graphs.structure.page_sets import add_page, has_page, prefetch_page
from crawlrank.graphs.structure.workspace import Workspace

PIECE_BYTES = 32 << 20  # a task saves what it has once that is this large


class Piece(NamedTuple):
    """What is saved of a range of pages."""

    in_degree: Array
    kept_degree: Array  # the in-links that are in `sources`
    sources: Array


class Extraction(NamedTuple):
    """Where the saved arrays are in the exchange."""

    load_settled: Callable[[], Array]  # gives a bitmap
    pieces: list[str]  # in the order of their pages
    feeders: list[str]  # a bitmap from each task


def extract(workspace: Workspace, load_settled: Callable[[], Array], run: Map) -> Extraction:
    saved = run(partial(_extract_blocks, workspace, load_settled), workspace.block_ranges())
    return Extraction(load_settled, [name for pieces, _ in saved for name in pieces], [name for _, name in saved])


def _extract_blocks(workspace: Workspace, load_settled: Callable[[], Array], indices: range) -> tuple[list[str], str]:
    """Return the names of this task's pieces, and that of its feeders."""
    blocks = workspace.load_blocks()
    settled = load_settled()
    feeders = np.zeros_like(settled)
    names = []
    pending: list[Piece] = []
    for index in indices:
        block = blocks[index]
        kept = workspace.allocate(len(block.sources), np.uint32)
        in_degree, kept_degree, count = _keep_links(block.offsets, block.sources, block.first, settled, feeders, kept)
        sources = workspace.allocate(count, np.uint32)
        sources[:] = kept[:count]
        pending.append(Piece(in_degree, kept_degree, sources))
        if index == indices[-1] or sum(array.nbytes for piece in pending for array in piece) >= PIECE_BYTES:
            whole = Piece(*(joined(arrays, workspace.allocate) for arrays in zip(*pending, strict=True)))
            names.append(f"piece-to-{index}")
            workspace.exchange.save(names[-1], **whole._asdict())
            pending.clear()
    feeders_name = f"feeders-from-{indices.start}"
    workspace.exchange.save(feeders_name, feeders=feeders)
    return names, feeders_name


@kernel
def _keep_links(
    offsets: Array, sources: Array, first: int, settled: Array, feeders: Array, kept: Array
) -> tuple[Array, Array, int]:
    """Fill `kept` with sources. Return each row's in-degree and how much of it is kept, and the total that is."""
    rows = len(offsets) - 1
    in_degree = np.empty(rows, np.uint32)
    kept_degree = np.zeros(rows, np.uint32)
    count = unsigned(0)
    for row in range(rows):
        in_degree[row] = offsets[row + 1] - offsets[row]
        start = count
        for link in range(offsets[row], offsets[row + 1]):
            prefetch_page(settled, source_ahead(sources, link))
            kept[count] = sources[link]  # overwritten if it is settled, which spares a branch
            count += unsigned(not has_page(settled, sources[link]))
        if has_page(settled, first + row):
            for place in range(start, count):
                add_page(feeders, kept[place])
            count = start
        kept_degree[row] = count - start
    return in_degree, kept_degree, count
