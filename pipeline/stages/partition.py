"""Partition: number the pages, send each link to its target's block, and store the blocks."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs import blocks
from crawlrank.graphs.blocks import Links
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.outflow import outflow
from crawlrank.graphs.settings import GraphSettings
from crawlrank.pipeline.run_folder import BAD_ROWS
from crawlrank.pipeline.stages import chunks
from crawlrank.pipeline.stages.account import why_left_out
from crawlrank.pipeline.stages.chunks import Chunk, Group
from crawlrank.pipeline.stages.job import Done, Job
from crawlrank.pipeline.stages.resolving import Resolver, number_pages
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


@dataclass(frozen=True)
class _Shuffle:
    """Each group of chunks is routed to one file, with a batch for each part: a run of blocks."""

    settings: GraphSettings
    graph: StoredGraph
    exchange: Store
    groups: int
    parts: list[int]  # each part's first block, and then the number of blocks
    weighted: bool
    evaporating: bool


def partition(job: Job, ingested: Done, store: Store) -> dict[str, Any]:
    facts, exchange = ingested.facts, job.folder.scratch / "partition"
    saved = [Chunk(*chunk) for chunk in facts["chunks"]]
    groups = chunks.grouped(ingested.store, saved)
    graph, resolver, notes = number_pages(job, groups, exchange, store)

    count, tasks = (
        blocks.block_count(graph.pages),
        max(facts["rows"] // chunks.task_links(facts["rows"]), 4 * job.engine.threads),
    )
    undirected_rows = sum(chunk.undirected for chunk in saved)
    is_undirected = (
        job.settings.undirected or facts["symmetric"] or 0 < undirected_rows == sum(chunk.rows for chunk in saved)
    )
    crawled = any(chunk.crawled for chunk in saved)
    shuffle = _Shuffle(
        GraphSettings(**job.settings.of(GraphSettings) | {"undirected": is_undirected}),
        graph,
        exchange,
        len(groups),
        np.linspace(0, count, max(min(count, tasks), 1) + 1).astype(int).tolist(),
        weighted=any(chunk.weighted for chunk in saved),
        evaporating=job.settings.nofollow == "evaporate" and crawled,
    )
    routed = job.each("routing links", partial(_route, shuffle, resolver), groups)
    left_out = sum((counts for counts, _ in routed), Counter(facts["left_out"]))
    rows_read = facts["rows"] + sum(added for _, added in routed)
    if not graph.pages:
        raise InputError(f"{facts['inputs'][0]['path']}: it holds no links{why_left_out(left_out)}")
    left_out["repeat"] = sum(
        job.each("building blocks", partial(_build, shuffle, job.allocate), range(len(shuffle.parts) - 1))
    )
    job.folder.scratch.remove("partition")
    block_links = job.one("counting out-links", _count_outflow, graph)
    if left_out["bad_row"]:
        ingested.store.copy(BAD_ROWS, store)
        notes.append(f"{left_out['bad_row']:,} bad rows were skipped. They are listed in {BAD_ROWS}")
    return {
        "outcome": f"{graph.pages:,} pages and {sum(block_links):,} links",
        "pages": graph.pages,
        "name_parts": graph.name_parts,
        "block_pages": blocks.BLOCK,
        "block_links": block_links,
        "weighted": shuffle.weighted,
        "undirected": shuffle.settings.undirected,
        "crawled": crawled,
        "rows": {"read": rows_read, "used": rows_read - left_out.total(), "left_out": +left_out},
        "inputs": facts["inputs"],
        "notes": facts["notes"] + notes,
    }


def _route(shuffle: _Shuffle, resolver: Resolver, group: Group) -> tuple[Counter[str], int]:
    """Return the counts of the rows left out, and the number of rows added as the way back of undirected ones."""
    pieces, left_out, added = [], Counter[str](), 0
    for loaded in group.load(resolver.as_read):
        if loaded.chunk.undirected and not shuffle.settings.undirected:
            both_ways = blocks.mirrored(loaded.rows, loaded.arrays["undirected"].view(bool))
            added += len(both_ways.sources) - len(loaded.rows.sources)
            loaded = loaded._replace(rows=both_ways)
        links, counts = resolver.links(loaded)
        if links.weights is None and (shuffle.weighted or shuffle.evaporating):
            links = links._replace(weights=np.ones(len(links.sources)))
        pieces.append(links)
        left_out += counts
    routed, counts = blocks.route(blocks.end_to_end(pieces, np.empty), shuffle.graph.pages, shuffle.settings)
    shuffle.exchange.save_batches(
        f"routed-{group.number}", [part._asdict() for part in blocks.cut(routed, shuffle.parts)]
    )
    return left_out + counts, added


def _build(shuffle: _Shuffle, allocate: Allocate, part: int) -> int:
    span, collapsed = range(shuffle.parts[part], shuffle.parts[part + 1] + 1), 0
    pieces = [
        blocks.cut(Links(**shuffle.exchange.load(f"routed-{group}", part)), span) for group in range(shuffle.groups)
    ]
    for index, own in zip(span, zip(*pieces, strict=True), strict=False):
        block, dropped = blocks.build(index, shuffle.graph.pages, own, shuffle.settings, allocate)
        shuffle.graph.save_block(blocks.evaporated(block, shuffle.weighted, allocate) if shuffle.evaporating else block)
        collapsed += dropped
    return collapsed


def _count_outflow(graph: StoredGraph) -> list[int]:
    """Return the number of links in each block."""
    saved = graph.blocks()
    graph.save_outflow(outflow(saved))
    return [len(block.sources) for block in saved]
