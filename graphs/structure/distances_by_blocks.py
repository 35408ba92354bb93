"""The fewest links to each page: a pass over the in-link blocks for each of the first levels, and then a search.

Both give what a breadth-first search of the whole graph would. That takes each level's pages in the order in which
it met them, so a page comes by way of the earliest of its sources in that order.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array, kernel, signed
from crawlrank.graphs.arrays.ordering import stable_order
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block, source_ahead
from crawlrank.graphs.structure.distances import UNREACHED, Distances, distances, distances_in_order
from crawlrank.graphs.structure.extraction import extract
from crawlrank.graphs.structure.page_sets import as_bitmap, has_page, pages_in, prefetch_page
from crawlrank.graphs.structure.remainder import FIRST_OWN_NODE, load_remainder
from crawlrank.graphs.structure.search import is_time_to_extract, is_worth_passes
from crawlrank.graphs.structure.workspace import Workspace


def distances_by_blocks(
    blocks: Sequence[Block], out_degree: Array, starts: Array, allocate: Allocate, run: Threads
) -> Distances:
    workspace = Workspace.in_process(blocks, out_degree, allocate, run.count)
    links = int(out_degree.sum())
    if not is_worth_passes(workspace.pages, links):
        return distances(load_remainder(workspace, None).outward(allocate, run), starts)

    found = Distances(np.full(workspace.pages, UNREACHED, np.int32), np.full(workspace.pages, -1, np.int32))
    found.depths[starts] = 0
    frontier = pages_in((found.depths == 0) & (out_degree > 0))  # a dangling page leads nowhere
    depth = 0
    links_left = links
    while len(frontier) and not is_time_to_extract(depth, links_left, links):
        links_left -= int(out_degree[frontier].sum())
        depth += 1
        frontier = _next_level(blocks, out_degree, frontier, depth, found, run)
    if len(frontier):
        _search_remainder(workspace, frontier, depth, found, run)
    return found


def _next_level(
    blocks: Sequence[Block], out_degree: Array, frontier: Array, depth: int, found: Distances, run: Threads
) -> Array:
    """Add the pages at this depth to `found`. Return those that have out-links, in the order of the search."""
    is_frontier = np.zeros(len(out_degree), bool)
    is_frontier[frontier] = True
    places = np.empty(len(out_degree), np.uint32)
    places[frontier] = np.arange(len(frontier), dtype=np.uint32)
    run(partial(_pull_block, blocks, as_bitmap(is_frontier), places, depth, found), range(len(blocks)))
    pages = pages_in((found.depths == depth) & (out_degree > 0))
    return pages[stable_order(places[found.via[pages]])]


def _pull_block(
    blocks: Sequence[Block], frontier: Array, places: Array, depth: int, found: Distances, index: int
) -> None:
    block = blocks[index]
    _pull(block.offsets, block.sources, frontier, places, depth, found.depths[block.pages], found.via[block.pages])


def _search_remainder(workspace: Workspace, frontier: Array, depth: int, found: Distances, run: Threads) -> None:
    """Add all pages beyond the frontier, which is at this depth, to `found`."""
    is_settled = found.depths != UNREACHED
    is_settled[frontier] = False
    settled = as_bitmap(is_settled)
    remainder = load_remainder(workspace, extract(workspace, lambda: settled, run))
    by_node = distances_in_order(remainder.outward(workspace.allocate, run), remainder.nodes_of(frontier))
    # What a settled page links to is settled or on the frontier. So there are no leaves, and no shortest path passes
    # through the settled pages' node.
    own_pages = pages_in(~is_settled)
    depths = by_node.depths[FIRST_OWN_NODE:]
    is_new = (depths > 0) & (depths != UNREACHED)
    pages = own_pages[is_new]
    found.depths[pages] = depths[is_new] + depth
    found.via[pages] = own_pages[by_node.via[FIRST_OWN_NODE:][is_new] - FIRST_OWN_NODE]


@kernel
def _pull(
    offsets: Array, sources: Array, frontier: Array, places: Array, depth: int, depths: Array, via: Array
) -> None:
    """`frontier` is a bitmap, and `places` are its pages' places in the search. `depths` and `via` are by row."""
    for row in range(len(depths)):
        if depths[row] != UNREACHED:
            continue
        earliest = len(places)
        for link in range(offsets[row], offsets[row + 1]):
            prefetch_page(frontier, source_ahead(sources, link))
            source = sources[link]
            if has_page(frontier, source) and places[source] < earliest:
                earliest = signed(places[source])
                depths[row] = depth
                via[row] = source
