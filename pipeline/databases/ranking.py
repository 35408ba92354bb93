"""Rank a graph where it lives, and put results onto its nodes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.api.ranking import GivenSeeds
from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.crosscheck import crosschecked
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.names.encoding import narrowed, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.graphs.web.folding import as_pages
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.pipeline.databases import connect
from crawlrank.pipeline.databases.connector import quoted
from crawlrank.pipeline.databases.reading import DatabaseGraph
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings, WriteSettings
from crawlrank.pipeline.storage.scratch import ScratchAllocator

PROPERTIES = "rank", "component", "region"
SeedLoader = Callable[[LabelIndex], Seeds]  # seeds can be looked up only once the nodes' names are read


def seed_loader(seeds: GivenSeeds | None) -> SeedLoader | None:
    """For seeds that were given in Python."""
    return None if seeds is None else partial(given_seeds, seeds=seeds)


def rank_in_place(database: Any, settings: DatabaseRankSettings, load_seeds: SeedLoader | None) -> Solution:
    with connect(database, settings.write) as connector:
        stored = DatabaseGraph(connector, settings)
        if settings.write:
            _check_properties_are_free(stored, settings)
        solution, pages = rank_graph(stored, settings, load_seeds)
        if settings.write:
            crosschecked(solution)
            _write(stored, settings, solution, pages)
    return solution


def rank_graph(
    stored: DatabaseGraph, settings: DatabaseRankSettings, load_seeds: SeedLoader | None
) -> tuple[Solution, Array]:
    """Return the solution, and the page of each of the stored graph's nodes."""
    graph_settings = settings.subset(GraphSettings).with_defaults(is_crawl=False)
    keys = narrowed(stored.nodes.names)
    names, (pages,) = number([keys], keys.type)
    label_index = LabelIndex(NameTable([names]), graph_settings, is_text=stored.nodes.names.type == TEXT)
    log.info("Reading %s", stored)
    # Before the links are read, so that a bad seed is reported at once.
    seeds = None if load_seeds is None else load_seeds(label_index)

    allocator = ScratchAllocator()
    builder = BlockBuilder(len(names), graph_settings, stored.weight is not None, allocator=allocator)
    blocks = builder.build_all((links.renumbered(pages) for links in stored.links()), Threads(settings.threads))
    graph = BlockGraph(len(names), label_index, blocks, settings.threads, allocator)
    return solve_graph(graph, settings, seeds), pages


def write_results(solution: Solution, database: Any, settings: WriteSettings) -> dict[str, int]:
    """Join pages to nodes by name. Nodes that the ranking lacks get nulls, so that none keeps an older score."""
    label_index = solution.graph.label_index
    with connect(database, writing=True) as connector:
        stored = DatabaseGraph(connector, settings)
        _check_properties_are_free(stored, settings)
        if stored.nodes.key is None and settings.key is None and label_index.names.type == TEXT:
            raise InputError(f"no property of {stored.node} is known to name the pages. Give one with --key")
        pages = label_index.names.find(as_pages(stored.nodes.names.cast(TEXT), label_index.settings))
        matched = pages[pages >= 0]
        if not len(matched):
            example = shown(stored.nodes.names[0].as_py())
            raise InputError(f"no {stored.node} node is a page of the ranking: one is named {example}. Check --key")
        _write(stored, settings, solution, pages)
    return {
        "written": len(matched),
        "nodes_without_page": len(pages) - len(matched),
        "pages_without_node": len(label_index.names) - len(np.unique(matched)),
    }


def _property_names(settings: WriteSettings) -> list[str]:
    return [settings.prefix + name for name in PROPERTIES]


def _check_properties_are_free(stored: DatabaseGraph, settings: WriteSettings) -> None:
    names = _property_names(settings)
    quoted(names[0])  # raises if Cypher cannot spell the prefix
    taken = stored.connector.foreign(stored.node, names)
    if taken and not settings.overwrite:
        raise InputError(
            f"{stored.node} nodes have {' and '.join(map(shown, taken))}, which crawlrank did not make. "
            "Give --prefix to write beside it, or --overwrite to replace it"
        )


def _write(stored: DatabaseGraph, settings: WriteSettings, solution: Solution, pages: Array) -> None:
    """`pages` holds the page of each node, or -1 for a node that gets nulls."""
    names = _property_names(settings)
    if stored.nodes.key in names:
        raise InputError(f"{shown(stored.nodes.key)} names the nodes, and would be overwritten. Give --prefix")
    structure = solution.graph.structure
    has_page = pages >= 0
    columns = (
        to_arrow(solution.scores[pages], has_page),
        to_arrow(structure.component[pages].astype(np.int64), has_page),
        texts(REGIONS).cast(pa.string()).take(to_arrow(structure.region[pages], has_page)),
    )
    properties = dict(zip(names, columns, strict=True))
    stored.connector.write(stored.node, stored.nodes.ids, properties, settings.commit_every)
    log.info("Wrote %s on %s %s nodes", ", ".join(names), f"{int(has_page.sum()):,}", stored.node)
