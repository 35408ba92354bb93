"""The flow along a link: damping, times its source's rank, times the link's share of that source's out-weight."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Block, Links
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution

SLICE_LINKS = 1 << 16  # a block can hold 100 million links, and a slice's arrays stay in cache


class LinkSlice(NamedTuple):
    """Some links of one block, in its order: by target, and then by source."""

    block_index: int
    rows: slice | Array  # where they are in any array that has an entry for each of the block's links
    links: Links


def link_flows(solution: Solution, sources: Array, weights: Array | None) -> Array:
    """The flow along links from these pages. `weights` is None if every link weighs 1."""
    outflow = solution.graph.outflow
    sources = sources.astype(np.intp, copy=False)  # NumPy would convert them for each look-up
    flows = solution.settings.damping * solution.scores[sources]
    if weights is not None and outflow.heaviest is not None:
        flows *= weights / outflow.heaviest[sources]
    return flows / outflow.total(sources)


def evaporated_flows(solution: Solution) -> Array:
    """By page, the flow into its evaporating links, which teleports."""
    outflow = solution.graph.outflow
    flows = np.zeros(len(solution.scores))
    if outflow.evaporating is not None:
        pages = np.flatnonzero(outflow.evaporating)
        shares = outflow.evaporating[pages] / outflow.total(pages)
        flows[pages] = solution.settings.damping * solution.scores[pages] * shares
    return flows


def link_slices(
    graph: BlockGraph, is_source: Array | None = None, is_target: Array | None = None
) -> Iterator[LinkSlice]:
    """All links, or those between the pages of two masks. No slice is empty."""
    for index in range(len(graph.blocks)):
        block = graph.blocks[index]
        if is_target is not None and not is_target[block.pages].any():
            continue
        for start in range(0, len(block.sources), SLICE_LINKS):
            rows = slice(start, min(start + SLICE_LINKS, len(block.sources)))
            links = _links_at(block, rows)
            if is_source is None and is_target is None:
                yield LinkSlice(index, rows, links)
                continue
            is_kept = np.ones(len(links.sources), bool)
            if is_source is not None:
                is_kept &= is_source.take(links.sources)
            if is_target is not None:
                is_kept &= is_target.take(links.targets)
            kept = np.flatnonzero(is_kept)
            if len(kept):
                yield LinkSlice(index, start + kept, links.at(kept))


def _links_at(block: Block, rows: slice) -> Links:
    first, last = (
        np.searchsorted(block.offsets, np.array([rows.start, rows.stop - 1], block.offsets.dtype), "right") - 1
    )
    counts = np.diff(block.offsets[first : last + 2].astype(np.int64).clip(rows.start, rows.stop))
    targets = np.arange(block.first + first, block.first + last + 1, dtype=np.uint32).repeat(counts)
    return Links(block.sources[rows], targets, None if block.weights is None else block.weights[rows])
