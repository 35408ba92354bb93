"""The pages that some start pages reach: by passes while those pay, and then by a search of the remainder."""

from collections.abc import Sequence

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.structure.extraction import extract
from crawlrank.graphs.structure.page_sets import as_mask
from crawlrank.graphs.structure.remainder import load_remainder
from crawlrank.graphs.structure.search import SearchState, is_time_to_extract, is_worth_passes, search_pass
from crawlrank.graphs.structure.workspace import Workspace


def reach(blocks: Sequence[Block], out_degree: Array, starts: Array, allocate: Allocate) -> Array:
    """A mask of the `starts` and all pages that can be reached from them."""
    run = Threads(1)
    workspace = Workspace.in_process(blocks, out_degree, allocate, run.count)
    links = int(out_degree.sum())
    is_reached = np.zeros(workspace.pages, bool)
    is_reached[starts] = True
    extraction = None
    if is_worth_passes(workspace.pages, links):
        reached, is_complete = _reach_by_passes(workspace, is_reached, links, run)
        is_reached = as_mask(reached, workspace.pages)
        if is_complete:
            return is_reached
        extraction = extract(workspace, lambda: reached, run)

    remainder = load_remainder(workspace, extraction)
    outward = remainder.outward(allocate, run)
    labels = np.zeros(outward.pages, np.int32)
    labels[remainder.nodes_of(starts)] = 1  # after passes, their node stands for all pages that those have found
    outward.relabel_reachable(labels, labels == 1, 0, 1)
    return remainder.by_page(labels == 1)


def _reach_by_passes(workspace: Workspace, is_start: Array, links: int, run: Threads) -> tuple[Array, bool]:
    """A bitmap of pages that are reached, and whether those are all."""
    no_pages = np.zeros(workspace.pages, bool)
    SearchState.starting(is_start, reaching=no_pages, ignored=no_pages).save(workspace, 0)
    passes = 0
    covered = 0
    is_complete = False
    while not is_complete and not is_time_to_extract(passes, links - covered, links):
        covered_before = covered
        covered = search_pass(workspace, passes, run).reached
        passes += 1
        is_complete = covered == covered_before  # the pages that this pass found, if any, are dangling
    return SearchState.load(workspace, passes).reached, is_complete
