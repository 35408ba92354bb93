"""A copy of a graph with some links and pages added or removed, ranked from the earlier scores.

Edits are read as rows of the input were, so the graph's settings apply to them. The copy is built a block
at a time, and shares the blocks that do not change.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import BLOCK, Block, Links
from crawlrank.graphs.blocks.builder import BlockBuilder, cut
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.names.encoding import common_type, narrowed, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.web.folding import DROPPED, folded
from crawlrank.graphs.web.settings import GraphSettings


class Edits(NamedTuple):
    add_links: LinkLists
    remove_links: LinkLists
    add_pages: Sequence[Any]
    remove_pages: Sequence[Any]


def edited(solution: Solution, edits: Edits) -> Solution:
    graph, seeds, added = solution.graph, solution.jumps.teleport, edits.add_links
    if not (added.sources or edits.remove_links.sources or edits.add_pages or edits.remove_pages):
        raise InputError("there is nothing to change: give links or pages to add or to remove")
    label_index, numbers, ends = _renamed(graph.label_index, [*added.sources, *added.targets, *edits.add_pages], edits)
    count, weighted = len(added.sources), graph.outflow.heaviest is not None or bool((added.weights != 1).any())
    links = Links(ends[:count], ends[count : 2 * count], added.weights if weighted else None)
    if label_index.settings.level != "page":
        links = links.at(links.sources != links.targets)
    blocks = _rebuilt(graph, numbers, len(label_index.names), links, _removed(graph, edits.remove_links))

    staying, earlier = numbers != DROPPED, np.zeros(len(label_index.names))
    earlier[numbers[staying]] = solution.scores[staying]
    if seeds is not None:
        if not (kept := staying[seeds.pages]).any():
            raise InputError("that would remove every seed")
        seeds = Seeds.weighing(numbers[seeds.pages[kept]].astype(np.int64), seeds.shares[kept])
    changed = BlockGraph(
        len(label_index.names), label_index, blocks, graph.threads, graph.allocator, graph.crawl_settings
    )
    return solve_graph(changed, solution.settings, seeds, None if solution.settings.iterations else earlier)


def _renamed(old: LabelIndex, labels: Sequence[Any], edits: Edits) -> tuple[LabelIndex, Array, Array]:
    """The copy's naming, the new number of each old page or `DROPPED`, and the number of each label."""
    gone, label_index = old.pages(edits.remove_pages), old.including(labels)
    for label in labels:
        if label is None or label != label or label == "":
            raise InputError("a page that is to be added has no name")
    names = label_index.names_of(labels)
    for row in np.delete(np.arange(len(names)), folded(names, old.settings)[0])[:1]:
        raise InputError(f"{shown(labels[row])} has no host, or lies outside this graph's site")
    found, numbers = old.names.find(names), np.arange(len(old.names), dtype=np.uint32)
    if not len(gone) and (found >= 0).all():
        return label_index, numbers, found.astype(np.uint32)
    staying = np.delete(numbers, gone)
    parts = [old.names.take(staying), narrowed(names)]
    table, (numbers[staying], ends) = number(parts, TEXT if old.names.type == TEXT else common_type(parts))
    numbers[gone] = DROPPED
    if not len(table):
        raise InputError("that would remove every page")
    return replace(label_index, names=NameTable([table])), numbers, ends


def _removed(graph: BlockGraph, links: LinkLists) -> Array:
    """The sorted keys of the links to remove."""
    settings = graph.label_index.settings
    sources, targets = graph.label_index.pages(links.sources), graph.label_index.pages(links.targets)
    if settings.reverse:
        sources, targets = targets, sources
    for row, (source, target) in enumerate(zip(sources.tolist(), targets.tolist(), strict=True)):
        block, place = graph.blocks[target // BLOCK], target % BLOCK
        arriving = block.sources[block.offsets[place] : block.offsets[place + 1]]
        if source not in arriving[arriving.searchsorted(np.uint32(source)) :][:1]:
            raise InputError(f"there is no link from {shown(links.sources[row])} to {shown(links.targets[row])}")
    return np.unique([_keys(sources, targets), *([_keys(targets, sources)] if settings.undirected else [])])


def _keys(sources: Array, targets: Array) -> Array:
    return targets.astype(np.int64) << 32 | sources


def _rebuilt(graph: BlockGraph, numbers: Array, pages: int, added: Links, removed: Array) -> list[Block]:
    builder = BlockBuilder(pages, graph.label_index.settings, added.weights is not None, allocator=graph.allocator)
    as_they_are = replace(builder, settings=GraphSettings())  # for links that the settings were applied to before
    run = Threads(graph.threads)
    pieces = [[piece] for piece in cut(builder.route(added)[0], range(builder.block_count + 1))]
    same_pages = pages == len(numbers) and bool((numbers == np.arange(pages)).all())
    touched = {index for index, own in enumerate(pieces) if len(own[0].sources)} | set((removed >> 32) // BLOCK)
    shares_blocks = same_pages and (added.weights is None) == (graph.outflow.heaviest is None)
    changing = [block for index, block in enumerate(graph.blocks) if index in touched or not shares_blocks]

    def moved(block: Block) -> dict[int, Links]:
        links, places = block.links(), numbers[block.pages]
        if len(own := removed[(removed >> 32) // BLOCK == block.first // BLOCK]):
            links = links.at(~np.isin(_keys(links.sources, links.targets), own))
        links = links.renumbered(numbers)
        links = links.at((links.sources != DROPPED) & (links.targets != DROPPED))
        routed = Links(**graph.allocator.kept(as_they_are.route(links)[0]._asdict()))
        landing = np.unique(places[places != DROPPED] // BLOCK).tolist()
        return {index: cut(routed, [index, index + 1])[0] for index in landing}

    for parts in run(moved, changing):
        for index, piece in parts.items():
            pieces[index].append(piece)

    def built(index: int) -> Block:
        is_shared = shares_blocks and index not in touched
        return graph.blocks[index] if is_shared else builder.build_to_keep(index, pieces[index])

    blocks = run(built, range(len(pieces)))
    if graph.outflow.evaporating is None:
        return blocks
    # Only the sources of evaporating links count, so one block may hold them all.
    sources = numbers[np.concatenate([block.evaporating for block in graph.blocks if block.evaporating is not None])]
    return [replace(block, evaporating=sources[:0] if block.first else sources[sources != DROPPED]) for block in blocks]
