"""Partition: number the pages, send each link to its target's block, and store the blocks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs import blocks
from crawlrank.graphs.blocks import Links
from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.outflow import outflow
from crawlrank.graphs.settings import GraphSettings
from crawlrank.pipeline.stages.ingest import Chunk
from crawlrank.pipeline.stages.job import Done, Job
from crawlrank.pipeline.stages.numbering import RANGE_BYTES, Numbering, number_names
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph

TASK_LINKS = 1 << 22


@dataclass(frozen=True)
class _Shuffle:
    """Each group of chunks is routed to one file, with a batch for each part: a run of blocks."""

    settings: GraphSettings
    graph: StoredGraph
    exchange: Store
    groups: int
    parts: list[int]  # each part's first block, and then the number of blocks
    weighted: bool


def partition(job: Job, ingested: Done, store: Store) -> dict[str, Any]:
    chunks = [Chunk(*chunk) for chunk in ingested.facts["chunks"]]
    rows, exchange = sum(chunk.rows for chunk in chunks), job.folder.work / "scratch" / "partition"
    groups = _grouped(chunks)
    numbering = number_names(job, ingested.store, groups, sum(chunk.name_bytes for chunk in chunks), exchange, store)
    graph = StoredGraph(store, numbering.starts[-1], len(numbering.starts) - 1)

    count = blocks.block_count(graph.pages)
    parts = np.linspace(0, count, min(count, max(rows // TASK_LINKS, 4 * job.engine.threads)) + 1).astype(int).tolist()
    settings = GraphSettings(**job.settings.of(GraphSettings))
    shuffle = _Shuffle(settings, graph, exchange, len(groups), parts, any(chunk.weighted for chunk in chunks))
    left_out = Counter(ingested.facts["left_out"])
    for counts in job.each(
        "routing links", partial(_route, shuffle, ingested.store, numbering), list(enumerate(groups))
    ):
        left_out += counts
    left_out["repeat"] = sum(job.each("building blocks", partial(_build, shuffle, job.allocate), range(len(parts) - 1)))
    (job.folder.work / "scratch").remove("partition")
    links = job.one("counting out-links", _count_outflow, graph)
    return {
        "outcome": f"{graph.pages:,} pages and {links:,} links",
        "pages": graph.pages,
        "name_parts": graph.name_parts,
        "block_pages": blocks.BLOCK,
        "weighted": shuffle.weighted,
        "rows": {
            "read": ingested.facts["rows"],
            "used": ingested.facts["rows"] - left_out.total(),
            "left_out": +left_out,
        },
        "ingest": {name: ingested.facts[name] for name in ("outcome", "inputs", "notes")},
    }


def stored(partitioned: Done) -> StoredGraph:
    return StoredGraph(partitioned.store, partitioned.facts["pages"], partitioned.facts["name_parts"])


def _grouped(chunks: Sequence[Chunk]) -> list[list[str]]:
    """Runs of chunks that one task can hold."""
    groups: list[list[str]] = []
    rows = size = 0
    for chunk in chunks:
        rows, size = rows + chunk.rows, size + chunk.name_bytes
        if not groups or rows > TASK_LINKS or size > RANGE_BYTES:
            groups.append([])
            rows, size = chunk.rows, chunk.name_bytes
        groups[-1].append(chunk.file)
    return groups


def _route(shuffle: _Shuffle, source: Store, numbering: Numbering, task: tuple[int, list[str]]) -> Counter[str]:
    group, files = task
    pages, pieces = numbering.pages_of(group), []
    for file in files:
        arrays = source.load(file)
        weights = arrays.get("weights", np.ones(len(arrays["sources"])) if shuffle.weighted else None)
        pieces.append(Links(arrays["sources"], arrays["targets"], weights).renumbered(pages))
        pages = pages[len(source.load_columns(file)["names"]) :]
    routed, left_out = blocks.route(blocks.end_to_end(pieces, np.empty), shuffle.graph.pages, shuffle.settings)
    shuffle.exchange.save_batches(f"routed-{group}", [part._asdict() for part in blocks.cut(routed, shuffle.parts)])
    return left_out


def _build(shuffle: _Shuffle, allocate: Allocate, part: int) -> int:
    span, collapsed = range(shuffle.parts[part], shuffle.parts[part + 1] + 1), 0
    pieces = [
        blocks.cut(Links(**shuffle.exchange.load(f"routed-{group}", part)), span) for group in range(shuffle.groups)
    ]
    for index, own in zip(span, zip(*pieces, strict=True), strict=False):
        block, dropped = blocks.build(index, shuffle.graph.pages, own, shuffle.settings, allocate)
        shuffle.graph.save_block(block)
        collapsed += dropped
    return collapsed


def _count_outflow(graph: StoredGraph) -> int:
    counted = outflow(graph.blocks())
    graph.save_outflow(counted)
    return int(counted.degree.sum())
