"""A copy of a graph with some links and pages added or removed, ranked from the earlier scores.

Edits are read as rows of the input were, so the graph's settings apply to them. The copy is built a block
at a time, and shares the blocks that do not change. A graph that keeps its site is edited in `site_edits.py`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.questions.change.site_edits import Edits, edited_site
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.site.page_map import DROPPED
from crawlrank.graphs.web.folding import folded, on_site
from crawlrank.graphs.web.settings import GraphSettings


def edited(solution: Solution, edits: Edits) -> Solution:
    graph = solution.graph
    if not (edits.added_labels or edits.remove_links.sources or edits.remove_pages):
        raise InputError("there is nothing to change: give links or pages to add or to remove")
    for label in edits.added_labels:
        if label is None or label != label or label == "":  # NaN differs from itself
            raise InputError("a page that is to be added has no name")
    if graph.site is None:
        changed, new_numbers = _edited_blocks(graph, edits)
    else:
        changed = edited_site(graph, graph.site, edits)
        new_numbers = changed.label_index.joined(graph.label_index).astype(np.uint32)  # -1 becomes `DROPPED`
        new_numbers[graph.label_index.pages(edits.remove_pages)] = DROPPED
        changed.label_index = replace(changed.label_index, is_text=graph.label_index.is_text)

    staying = new_numbers != DROPPED
    seeds = solution.jumps.teleport
    if seeds is not None:
        kept = staying[seeds.pages]
        if not kept.any():
            raise InputError("that would remove every seed")
        seeds = Seeds.from_weights(new_numbers[seeds.pages[kept]].astype(np.int64), seeds.shares[kept])
    if solution.settings.iterations:  # a fixed number of steps must begin where a fresh run would
        return solve_graph(changed, solution.settings, seeds)
    earlier = np.zeros(len(changed))
    earlier[new_numbers[staying]] = solution.scores[staying]
    return solve_graph(changed, solution.settings, seeds, earlier)


def _edited_blocks(graph: BlockGraph, edits: Edits) -> tuple[BlockGraph, Array]:
    """The copy, and the new number of each old page or `DROPPED`."""
    label_index, new_numbers, label_pages = _renumbered(graph.label_index, edits.added_labels, edits.remove_pages)
    pages = len(label_index.names)
    added = edits.add_links
    count = len(added.sources)
    weighted = graph.outflow.heaviest is not None or bool((added.weights != 1).any())
    links = Links(label_pages[:count], label_pages[count : 2 * count], added.weights if weighted else None)
    if label_index.settings.level != "page":
        links = links.at(links.sources != links.targets)  # links within a host or domain do not count
    blocks = _rebuilt(graph, new_numbers, pages, links, _removed_keys(graph, edits.remove_links))
    changed = BlockGraph(
        pages, label_index, blocks, graph.threads, graph.allocator, graph.crawl_settings, graph.is_crawl
    )
    return changed, new_numbers


def _renumbered(old: LabelIndex, labels: Sequence[Any], remove_pages: Sequence[Any]) -> tuple[LabelIndex, Array, Array]:
    """The copy's label index, the new number of each old page or `DROPPED`, and the number of each label."""
    removed = old.pages(remove_pages)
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
    parts = [old.names.take(staying), narrowed(names)]
    table, (staying_pages, label_pages) = number(parts, TEXT if old.names.type == TEXT else common_type(parts))
    new_numbers[staying] = staying_pages
    new_numbers[removed] = DROPPED
    if not len(table):
        raise InputError("that would remove every page")
    return replace(label_index, names=NameTable([table])), new_numbers, label_pages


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


def _rebuilt(graph: BlockGraph, new_numbers: Array, pages: int, added: Links, removed_keys: Array) -> list[Block]:
    """The copy's blocks. `added` has the new page numbers, and `removed_keys` the old ones."""
    builder = BlockBuilder(pages, graph.label_index.settings, added.weights is not None, allocator=graph.allocator)
    plain_builder = replace(builder, settings=GraphSettings())  # the settings were applied to the old links before
    run = Threads(graph.threads)
    routed_additions, _ = builder.route(added)
    pieces = [[piece] for piece in cut(routed_additions, range(builder.block_count + 1))]  # by new block
    block_of_removed = (removed_keys >> 32) // BLOCK

    reused: set[int] = set()
    same_pages = pages == len(new_numbers) and bool((new_numbers == np.arange(pages)).all())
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
        links = links.renumbered(new_numbers)
        links = links.at((links.sources != DROPPED) & (links.targets != DROPPED))
        routed, _ = plain_builder.route(links)
        routed = Links(**graph.allocator.kept(routed._asdict()))
        new_pages = new_numbers[block.pages]
        new_blocks = np.unique(new_pages[new_pages != DROPPED] // BLOCK).tolist()
        return {index: cut(routed, [index, index + 1])[0] for index in new_blocks}

    changing = [index for index in range(len(graph.blocks)) if index not in reused]
    for parts in run(remaining_links, changing):
        for index, piece in parts.items():
            pieces[index].append(piece)

    def new_block(index: int) -> Block:
        return graph.blocks[index] if index in reused else builder.build_to_keep(index, pieces[index])

    blocks = run(new_block, range(len(pieces)))
    if graph.outflow.evaporating is None:
        return blocks
    # Only the sources of evaporating links count, so the first block may hold them all.
    sources = new_numbers[
        np.concatenate([block.evaporating for block in graph.blocks if block.evaporating is not None])
    ]
    weights = None
    if added.weights is not None:
        stored = [block.evaporating_weights for block in graph.blocks if block.evaporating_weights is not None]
        weights = (np.concatenate(stored) if stored else np.ones(len(sources)))[sources != DROPPED]
    first = replace(blocks[0], evaporating=sources[sources != DROPPED], evaporating_weights=weights)
    return [first, *(replace(block, evaporating=None, evaporating_weights=None) for block in blocks[1:])]
