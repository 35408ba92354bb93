"""A copy of a graph that keeps no site, with some edits.

Edits are read as rows of the input were, so the graph's settings apply to them. The copy is built a block
at a time, and shares the blocks that do not change.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import BLOCK, Block, Links, link_keys
from crawlrank.graphs.blocks.builder import BlockBuilder, cut
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.page_details import STATES
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.questions.audit.audit import why_no_audit
from crawlrank.graphs.questions.change.applied_fixes import GivenFixes
from crawlrank.graphs.questions.change.edits import Edits
from crawlrank.graphs.questions.flow.flows import link_slices
from crawlrank.graphs.questions.patterns import matching_pages
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.web.folding import folded, on_site
from crawlrank.graphs.web.settings import GraphSettings


class _Change(NamedTuple):
    """What becomes of the old links."""

    new_numbers: Array  # by old page, or `DROPPED`: where its out-links start
    new_targets: Array  # and where its in-links end, which differs for a page that is redirected
    removed_keys: Array  # sorted, with the old numbers
    patterns: list[tuple[Array, Array]]  # masks of the sources and targets of further links to remove


def edited_blocks(solution: Solution, edits: Edits) -> tuple[BlockGraph, Counter[str]]:
    """The copy, and the numbers of links that were `removed` and `fixed`."""
    graph = solution.graph
    old = graph.label_index
    redirected = old.pages(edits.redirects.sources)
    fixed = _pages_to_unlink(solution, edits.fixes)
    removed = np.r_[old.pages(edits.remove_pages), redirected, fixed[graph.outflow.degree[fixed] == 0]]
    label_index, new_numbers, label_pages = _renumbered(old, edits.added_labels, removed)
    pages = len(label_index.names)
    added = edits.add_links
    count = len(added.sources)
    weighted = graph.outflow.heaviest is not None or bool((added.weights != 1).any())
    links = Links(label_pages[:count], label_pages[count : 2 * count], added.weights if weighted else None)
    if label_index.settings.level != "page":
        links = links.at(links.sources != links.targets)  # links within a host or domain do not count

    new_targets = new_numbers.copy()
    new_targets[fixed] = DROPPED
    _redirect(old, edits, redirected, label_pages[len(label_pages) - len(redirected) :], new_numbers, new_targets)
    patterns = _patterns(graph, edits)
    removed_keys = _removed_keys(graph, edits.remove_links)
    blocks = _rebuilt(graph, _Change(new_numbers, new_targets, removed_keys, patterns), pages, links)
    changed = BlockGraph(
        pages, label_index, blocks, graph.threads, graph.allocator, graph.crawl_settings, graph.is_crawl
    )
    return changed, Counter(fixed=int(graph.structure.in_degree[fixed].sum()) if len(fixed) else 0)


def _pages_to_unlink(solution: Solution, fixes: GivenFixes) -> Array:
    """Only a joined table can have told such a graph of leaks, and each is mended by removing the links to a page."""
    if not fixes:
        return np.empty(0, np.int64)
    if reason := why_no_audit(solution.graph):
        raise InputError(f"there are no fixes: {reason}")
    is_fixed = np.isin(solution.details.states, [STATES.index(kind) for kind in fixes.kinds])
    is_fixed[solution.graph.label_index.pages([row.target for row in fixes.rows])] = True
    return np.flatnonzero(is_fixed)


def _redirect(
    old: LabelIndex, edits: Edits, pages: Array, destinations: Array, new_numbers: Array, new_targets: Array
) -> None:
    """A page that is redirected to a new name has moved there, with its out-links. If several do, the first has."""
    redirects = edits.redirects
    known = old.find(redirects.targets)
    if len(chained := np.flatnonzero(np.isin(known, pages))):
        raise InputError(f"{shown(redirects.targets[chained[0]])} is redirected too. Name where the redirects end")
    new_targets[pages] = destinations
    if len(twice := np.flatnonzero(new_targets[pages] != destinations)):
        raise InputError(f"{shown(redirects.sources[twice[0]])} is given two redirects")
    new_pages, first = np.unique(destinations[known < 0], return_index=True)
    new_numbers[pages[known < 0][first]] = new_pages
    if old.settings.undirected:
        new_numbers[pages] = destinations


def _patterns(graph: BlockGraph, edits: Edits) -> list[tuple[Array, Array]]:
    """In the direction in which the links are stored."""
    settings = graph.label_index.settings
    patterns = []
    for source, target in edits.link_patterns:
        is_source, is_target = (matching_pages(graph.label_index, [end]) for end in (source, target))
        masks = [(is_target, is_source) if settings.reverse else (is_source, is_target)]
        if next(link_slices(graph, *masks[0]), None) is None:
            raise InputError(f"there is no link from {shown(source)} to {shown(target)}")
        patterns += [*masks, masks[0][::-1]] if settings.undirected else masks
    return patterns


def _renumbered(old: LabelIndex, labels: Sequence[Any], removed: Array) -> tuple[LabelIndex, Array, Array]:
    """The copy's label index, the new number of each old page or `DROPPED`, and the number of each label."""
    label_index = old.including(labels)
    names = label_index.names_of(labels)
    has_place = np.zeros(len(names), bool)
    has_place[folded(names, old.settings)[0]] = True
    if old.settings.site and len(names):
        has_place &= on_site(NameTable([names]), old.settings.site) | (old.names.find(names) >= 0)
    left_out = np.flatnonzero(~has_place)
    if len(left_out):
        raise InputError(f"{shown(labels[left_out[0]])} has no host, or lies outside this graph's site")

    new_numbers = np.arange(len(old.names), dtype=np.uint32)
    found = old.names.find(names)
    if not len(removed) and (found >= 0).all():
        return label_index, new_numbers, found.astype(np.uint32)
    staying = np.delete(new_numbers, removed)
    parts = [old.names.take_stored(staying), narrowed(old.names.turned(names))]
    table, (staying_pages, label_pages) = number(parts, TEXT if old.names.type == TEXT else common_type(parts))
    new_numbers[staying] = staying_pages
    new_numbers[removed] = DROPPED
    if not len(table):
        raise InputError("that would remove every page")
    return replace(label_index, names=NameTable([table], old.names.is_reversed)), new_numbers, label_pages


def _removed_keys(graph: BlockGraph, links: LinkLists) -> Array:
    """The sorted keys of the links to remove."""
    settings = graph.label_index.settings
    sources = graph.label_index.pages(links.sources)
    targets = graph.label_index.pages(links.targets)
    if settings.reverse:
        sources, targets = targets, sources
    for row, (source, target) in enumerate(zip(sources.tolist(), targets.tolist(), strict=True)):
        if not _has_link(graph, source, target):
            raise InputError(f"there is no link from {shown(links.sources[row])} to {shown(links.targets[row])}")
    keys = [link_keys(sources, targets)]
    if settings.undirected:
        keys.append(link_keys(targets, sources))
    return np.unique(keys)


def _has_link(graph: BlockGraph, source: int, target: int) -> bool:
    block = graph.blocks[target // BLOCK]
    row = target % BLOCK
    sources = block.sources[block.offsets[row] : block.offsets[row + 1]]
    place = sources.searchsorted(np.uint32(source))
    return bool(place < len(sources) and sources[place] == source)


def _rebuilt(graph: BlockGraph, change: _Change, pages: int, added: Links) -> list[Block]:
    """The copy's blocks. `added` has the new page numbers."""
    new_numbers, new_targets, removed_keys, patterns = change
    settings = graph.label_index.settings
    builder = BlockBuilder(pages, settings, added.weights is not None, allocator=graph.allocator)
    # The settings were applied to the old links before, but a redirect can make a self-link of one.
    self_links = settings.self_links if settings.level == "page" else "drop"
    plain_builder = replace(builder, settings=GraphSettings(self_links=self_links))
    run = Threads(graph.threads)
    routed_additions, _ = builder.route(added)
    pieces = [[piece] for piece in cut(routed_additions, range(builder.block_count + 1))]  # by new block
    block_of_removed = (removed_keys >> 32) // BLOCK

    reused: set[int] = set()
    same_pages = pages == len(new_numbers) and bool((new_targets == np.arange(pages)).all()) and not patterns
    same_weighting = (added.weights is None) == (graph.outflow.heaviest is None)
    if same_pages and same_weighting:
        without_additions = {index for index, (piece,) in enumerate(pieces) if not len(piece.sources)}
        reused = without_additions - set(block_of_removed.tolist())

    def remaining_links(old_index: int) -> dict[int, Links]:
        """An old block's links that stay, renumbered, by the new block that they go to."""
        block = graph.blocks[old_index]
        links = block.links()
        removed_here = removed_keys[block_of_removed == old_index]
        if len(removed_here):
            links = links.at(~np.isin(link_keys(links.sources, links.targets), removed_here))
        for is_source, is_target in patterns:
            links = links.at(~(is_source[links.sources] & is_target[links.targets]))
        links = Links(new_numbers.take(links.sources), new_targets.take(links.targets), links.weights)
        links = links.at((links.sources != DROPPED) & (links.targets != DROPPED))
        routed, _ = plain_builder.route(links)
        routed = Links(**graph.allocator.kept(routed._asdict()))
        new_pages = new_targets[block.pages]
        new_blocks = np.unique(new_pages[new_pages != DROPPED] // BLOCK).tolist()
        return {index: cut(routed, [index, index + 1])[0] for index in new_blocks}

    changing = [index for index in range(len(graph.blocks)) if index not in reused]
    for parts in run(remaining_links, changing):
        for index, piece in parts.items():
            pieces[index].append(piece)

    def new_block(index: int) -> Block:
        return graph.block_to_keep(index) if index in reused else builder.build_to_keep(index, pieces[index])

    blocks = run(new_block, range(len(pieces)))
    if graph.outflow.evaporating is None:
        return blocks
    # Only the sources of evaporating links count, so the first block may hold them all.
    lost = [(block.evaporating, block.evaporating_weights) for block in graph.blocks if block.evaporating is not None]
    sources = new_numbers[np.concatenate([old_sources for old_sources, _ in lost])]
    weights = None
    if added.weights is not None:
        stored = [old_weights for _, old_weights in lost if old_weights is not None]
        weights = (np.concatenate(stored) if stored else np.ones(len(sources)))[sources != DROPPED]
    first = replace(blocks[0], evaporating=sources[sources != DROPPED], evaporating_weights=weights)
    return [first, *(replace(block, evaporating=None, evaporating_weights=None) for block in blocks[1:])]
