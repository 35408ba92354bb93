"""Rank a graph where it lives, and put results onto its nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.crosscheck import crosschecked
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.names.encoding import narrowed, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.graphs.web.folding import as_pages
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.pipeline.databases import connected
from crawlrank.pipeline.databases.connector import quoted
from crawlrank.pipeline.databases.reading import Reading
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings, WriteSettings
from crawlrank.pipeline.storage.scratch import ScratchAllocator

PROPERTIES = "rank", "component", "region"
SeedsFor = Callable[[LabelIndex], Seeds] | None


def rank_in_place(database: Any, settings: DatabaseRankSettings, seeds: SeedsFor) -> Solution:
    with connected(database, settings.write) as connector:
        reading = Reading(connector, settings)
        if settings.write:
            _check_free(reading, settings)
        solution, pages = ranked(reading, settings, seeds)
        if settings.write:
            crosschecked(solution)
            _write(reading, settings, solution, pages)
    return solution


def ranked(reading: Reading, settings: DatabaseRankSettings, seeds: SeedsFor) -> tuple[Solution, Array]:
    """The ranking, and the page of each of the reading's nodes."""
    shape, keys, allocator = (
        GraphSettings(**settings.model_dump(include=set(GraphSettings.model_fields))),
        narrowed(reading.nodes.names),
        ScratchAllocator(),
    )
    names, (pages,) = number([keys], keys.type)
    label_index = LabelIndex(NameTable([names]), shape, is_text=reading.nodes.names.type == TEXT)
    log.info("Reading %s", reading)
    teleport, batches = seeds and seeds(label_index), (links.renumbered(pages) for links in reading.links())
    builder = BlockBuilder(len(names), shape, reading.weight is not None, allocator=allocator)
    graph = BlockGraph(
        len(names), label_index, builder.build_all(batches, Threads(settings.threads)), settings.threads, allocator
    )
    return solve_graph(graph, settings, teleport), pages


def write_results(solution: Solution, database: Any, settings: WriteSettings) -> dict[str, int]:
    """Join by name. Nodes that the ranking lacks get nulls, so that none keeps an older score."""
    with connected(database, True) as connector:
        reading, label_index = Reading(connector, settings), solution.graph.label_index
        _check_free(reading, settings)
        if reading.nodes.key is None and settings.key is None and label_index.names.type == TEXT:
            raise InputError(f"no property of {reading.node} is known to name the pages. Give one with --key")
        pages = label_index.names.find(as_pages(reading.nodes.names.cast(TEXT), label_index.settings))
        if not (found := int((pages >= 0).sum())):
            example = shown(reading.nodes.names[0].as_py())
            raise InputError(f"no {reading.node} node is a page of the ranking: one is named {example}. Check --key")
        _write(reading, settings, solution, pages)
    return {
        "written": found,
        "nodes_without_page": len(pages) - found,
        "pages_without_node": len(label_index.names) - len(np.unique(pages[pages >= 0])),
    }


def _check_free(reading: Reading, settings: WriteSettings) -> None:
    names = [settings.prefix + name for name in PROPERTIES]
    quoted(names[0])
    if (taken := reading.connector.foreign(reading.node, names)) and not settings.overwrite:
        raise InputError(
            f"{reading.node} nodes have {' and '.join(map(shown, taken))}, which crawlrank did not make. "
            "Give --prefix to write beside it, or --overwrite to replace it"
        )


def _write(reading: Reading, settings: WriteSettings, solution: Solution, pages: Array) -> None:
    structure, known = solution.graph.structure, pages >= 0
    names = [settings.prefix + name for name in PROPERTIES]
    if reading.nodes.key in names:
        raise InputError(f"{shown(reading.nodes.key)} names the nodes, and would be overwritten. Give --prefix")
    columns = (
        to_arrow(solution.scores[pages], known),
        to_arrow(structure.component[pages].astype(np.int64), known),
        texts(REGIONS).cast(pa.string()).take(to_arrow(structure.region[pages], known)),
    )
    reading.connector.write(
        reading.node, reading.nodes.ids, dict(zip(names, columns, strict=True)), settings.commit_every
    )
    log.info("Wrote %s on %s %s nodes", ", ".join(names), f"{int(known.sum()):,}", reading.node)
