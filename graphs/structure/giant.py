"""The giant strong component of a crawl, or most of it, found by passes over the blocks.

The pages that a pivot reaches, and that reach it, are in its strong component. They can be contracted to one node
whether or not the search is complete, and whether or not that component is the largest. So nothing here bears on the
result, only on how many links have to be copied.
"""

from functools import partial

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.structure.extraction import Extraction, extract
from crawlrank.graphs.structure.search import FEW_LINKS, MAX_PASSES, Coverage, SearchState, is_worth_passes, search_pass
from crawlrank.graphs.structure.workspace import Workspace

PIVOT_BLOCKS = 16  # the pivot is chosen from these, which spares a pass
GIANT_LINKS = 1 / 8  # a component with a lesser share of the links is not worth a pass to contract it


def extract_around_giant(workspace: Workspace, run: Map) -> Extraction | None:
    """Save the links from outside the giant component. Return None if the whole graph is to be searched instead."""
    links: int = run(_count_links, [workspace])[0]
    if not is_worth_passes(workspace.pages, links):
        return None
    pivot_links: int = run(_start_at_pivot, [workspace])[0]
    if not pivot_links:
        return None
    coverage = Coverage(pivot_links, pivot_links, pivot_links)
    passes = 0
    while passes < MAX_PASSES:
        before = coverage
        coverage = search_pass(workspace, passes, run)
        passes += 1
        if not _is_worth_another_pass(before, coverage, links):
            break
    is_pivot_alone = coverage.both == pivot_links
    if is_pivot_alone or coverage.both < GIANT_LINKS * links:
        return None
    return extract(workspace, partial(_found_both_ways, workspace, passes), run)


def _is_worth_another_pass(before: Coverage, after: Coverage, links: int) -> bool:
    if links - after.both <= FEW_LINKS * links:
        return False
    # The searches start small and apart, so at first it is enough that the one that lags grows fast.
    is_spreading = min(after.reached, after.reaching) >= 2 * min(before.reached, before.reaching)
    return is_spreading or after.both - before.both > FEW_LINKS * links


def _count_links(workspace: Workspace) -> int:
    return int(workspace.load_out_degree().sum())


def _start_at_pivot(workspace: Workspace) -> int:
    """Save the state that the search starts in, and return the pivot's out-degree."""
    out_degree = workspace.load_out_degree()
    pivot = _choose_pivot(workspace, out_degree)
    is_pivot = np.zeros(workspace.pages, bool)
    is_pivot[pivot] = True
    SearchState.starting(is_pivot, is_pivot, ignored=out_degree == 0).save(workspace, 0)
    return int(out_degree[pivot])


def _choose_pivot(workspace: Workspace, out_degree: Array) -> int:
    """The page with most links both ways, which is very likely in the giant component."""
    blocks = workspace.load_blocks()
    # Each of the blocks to choose from has the most out-links of a range of neighbours.
    out_links = np.array([out_degree[first : first + BLOCK].sum() for first in range(0, workspace.pages, BLOCK)])
    candidates = []
    for indices in np.array_split(np.arange(len(blocks)), min(PIVOT_BLOCKS, len(blocks))):
        block = blocks[int(indices[out_links[indices].argmax()])]
        product = np.diff(block.offsets).astype(np.float64) * out_degree[block.pages]
        candidates.append((product.max(), block.first + int(product.argmax())))
    return max(candidates)[1]


def _found_both_ways(workspace: Workspace, passes: int) -> Array:
    state = SearchState.load(workspace, passes)
    return state.reached & state.reaching
