"""What some pages reach, and what reaches them, by passes over the in-link blocks in order.

Forwards, a page *pulls*: it is reached if one of its sources is. Backwards, a page *pushes*: if it reaches the start,
so do all its sources. Neither needs the links reversed. A task uses what it finds at once, so one pass advances by
many levels, and the tasks' bitmaps are merged after it.

A search may be stopped after any pass. What it has found by then is right, though it may not be all.
"""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import BLOCK, source_ahead
from crawlrank.graphs.structure.page_sets import add_page, as_bitmap, has_page, prefetch_page
from crawlrank.graphs.structure.workspace import Workspace

MAX_PASSES = 12
FEW_LINKS = 1 / 64  # this share of the links costs about as much to copy and search as a pass over all of them
MAX_SWEEPS = 4  # of a block, in one pass
COPIED_LINKS = 1 << 24  # so many are quicker to copy and search than to pass over, and take 128 MB both ways
SPARSE = 3  # links a page, up to which a copy of all links is no larger than the arrays by page


class SearchState(NamedTuple):
    """Bitmaps of pages. Only in `reaching` does a task set bits outside its own blocks."""

    reached: Array  # from the start
    reaching: Array  # the start
    pulled: Array  # there is no need to pull for these pages again
    pushed: Array

    @classmethod
    def starting(cls, reached: Array, reaching: Array, ignored: Array) -> "SearchState":
        """From masks. The search does not find out whether the `ignored` pages are reached."""
        pulled = ~as_bitmap(~(reached | ignored))  # so the bits past the last page are set
        return cls(as_bitmap(reached), as_bitmap(reaching), pulled, np.zeros_like(pulled))

    @classmethod
    def load(cls, workspace: Workspace, passes: int) -> "SearchState":
        return cls(**workspace.exchange.load(_state_name(passes)))

    def save(self, workspace: Workspace, passes: int) -> None:
        workspace.exchange.save(_state_name(passes), **self._asdict())


class Coverage(NamedTuple):
    """The out-links of the pages that a search has found."""

    reached: int
    reaching: int
    both: int


def is_worth_passes(pages: int, links: int) -> bool:
    """Of a graph that is small or sparse, all links are few enough to be the remainder."""
    return links > max(COPIED_LINKS, SPARSE * pages)


def is_time_to_extract(passes: int, links_left: int, links: int) -> bool:
    """Where nothing tells how many more it would take, passes stop once they have cost as much as the rest will."""
    return passes >= MAX_PASSES or links_left <= passes * FEW_LINKS * links


def search_pass(workspace: Workspace, passes: int, run: Map) -> Coverage:
    """Make one more pass, from the state that was saved after this many."""
    parts = run(partial(_search_blocks, workspace, passes), workspace.block_ranges())
    coverage: Coverage = run(partial(_merge, workspace, passes), [parts])[0]
    for name in _state_name(passes), *parts:
        workspace.exchange.remove(name)
    return coverage


def _state_name(passes: int) -> str:
    return f"search-{passes}"


def _words(start_block: int, stop_block: int) -> slice:
    return slice(start_block * BLOCK // 64, stop_block * BLOCK // 64)


def _search_blocks(workspace: Workspace, passes: int, indices: range) -> str:
    """Save what this task may have changed, and return the name of that."""
    blocks = workspace.load_blocks()
    state = SearchState.load(workspace, passes)
    own = _words(indices.start, indices.stop)
    reached = state.reached.copy()
    reaching = state.reaching.copy()
    pulled = state.pulled[own].copy()
    pushed = state.pushed[own].copy()
    for place, index in enumerate(indices):
        pulled_rows = pulled[_words(place, place + 1)]
        pushed_rows = pushed[_words(place, place + 1)]
        if (~pulled_rows).any() or (reaching[_words(index, index + 1)] & ~pushed_rows).any():
            block = blocks[index]
            _search_block(block.offsets, block.sources, block.first, reached, reaching, pulled_rows, pushed_rows)
    name = f"{_state_name(passes)}-from-{indices.start}"
    workspace.exchange.save(name, reached=reached[own].copy(), reaching=reaching, pulled=pulled, pushed=pushed)
    return name


def _merge(workspace: Workspace, passes: int, names: list[str]) -> Coverage:
    parts = [SearchState(**workspace.exchange.load(name)) for name in names]
    reached, reaching, pulled, pushed = zip(*parts, strict=True)
    state = SearchState(
        np.concatenate(reached), reduce(np.bitwise_or, reaching), np.concatenate(pulled), np.concatenate(pushed)
    )
    state.save(workspace, passes + 1)
    return Coverage(*_coverage(workspace.load_out_degree(), state.reached, state.reaching))


@kernel
def _coverage(out_degree: Array, reached: Array, reaching: Array) -> tuple[int, int, int]:
    of_reached = of_reaching = of_both = 0
    for page in range(len(out_degree)):
        degree = signed(out_degree[page])
        is_reached = has_page(reached, page)
        is_reaching = has_page(reaching, page)
        of_reached += degree * is_reached
        of_reaching += degree * is_reaching
        of_both += degree * (is_reached & is_reaching)
    return of_reached, of_reaching, of_both


@kernel
def _search_block(
    offsets: Array, sources: Array, first: int, reached: Array, reaching: Array, pulled: Array, pushed: Array
) -> None:
    """`pulled` and `pushed` are by row of the block."""
    _push(offsets, sources, first, reaching, pushed)
    found = _pull(offsets, sources, first, reached, pulled, signed(0), 64 * len(reached))
    # Only the block's own pages can have changed since. To pull from them until nothing changes could take a sweep
    # for each page, so the sweeps are limited.
    for _ in range(MAX_SWEEPS - 1):
        if found:
            found = _pull(offsets, sources, first, reached, pulled, first, len(offsets) - 1)


@kernel
def _pull(offsets: Array, sources: Array, first: int, reached: Array, pulled: Array, low: int, span: int) -> int:
    """Sweep a block once, pulling from the `span` pages from `low` on. Return how many pages are newly reached."""
    found = 0
    for row in range(len(offsets) - 1):
        if has_page(pulled, row):
            continue
        if offsets[row] == offsets[row + 1]:
            add_page(pulled, row)
        for link in range(offsets[row], offsets[row + 1]):
            source = sources[link]
            if unsigned(source - low) < unsigned(span) and has_page(reached, source):
                add_page(reached, first + row)
                add_page(pulled, row)
                found += 1
                break
    return found


@kernel
def _push(offsets: Array, sources: Array, first: int, reaching: Array, pushed: Array) -> None:
    """Push for each of a block's pages that reaches the start, those included that are found meanwhile."""
    rows = len(offsets) - 1
    queue = np.empty(rows, np.uint32)
    count = 0
    for row in range(rows):
        if has_page(reaching, first + row) and not has_page(pushed, row):
            queue[count] = row
            count += 1
    done = 0
    while done < count:
        row = queue[done]
        done += 1
        add_page(pushed, row)
        for link in range(offsets[row], offsets[row + 1]):
            prefetch_page(reaching, source_ahead(sources, link))
            source = sources[link]
            if not has_page(reaching, source):
                add_page(reaching, source)
                if unsigned(source - first) < unsigned(rows):
                    queue[count] = source - first
                    count += 1
