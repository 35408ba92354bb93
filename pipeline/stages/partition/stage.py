"""Partition: number the pages, send each link to its target's block, and store the blocks."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from crawlrank.graphs.blocks.block import BLOCK, Links
from crawlrank.graphs.blocks.builder import BlockBuilder, cut
from crawlrank.graphs.blocks.outflow import outflow
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import GraphMetadata, RowCounts
from crawlrank.pipeline.runs.run_folder import BAD_ROWS
from crawlrank.pipeline.stages.ingest import chunks
from crawlrank.pipeline.stages.ingest.account import why_left_out
from crawlrank.pipeline.stages.ingest.chunks import Chunk, Group
from crawlrank.pipeline.stages.ingest.stage import IngestMetadata
from crawlrank.pipeline.stages.job import Job, StageResult
from crawlrank.pipeline.stages.partition.resolving import Resolver, number_pages
from crawlrank.pipeline.storage.store import Store


@dataclass(frozen=True)
class _Shuffle:
    """Each group of chunks is routed to one file, with a batch for each part: a run of blocks."""

    builder: BlockBuilder
    graph: GraphFiles
    exchange: Store
    groups: int
    parts: list[int]  # each part's first block, and then the number of blocks


def partition(job: Job, ingested: StageResult[IngestMetadata], store: Store) -> GraphMetadata:
    read = ingested.metadata
    exchange = job.folder.scratch / "partition"
    groups = chunks.grouped(ingested.store, read.chunks)
    graph, resolver, notes = number_pages(job, groups, exchange, store)

    is_undirected = job.settings.undirected or read.symmetric or _all_undirected(read.chunks)
    is_crawled = any(chunk.crawled for chunk in read.chunks)
    builder = BlockBuilder(
        graph.pages,
        job.settings.subset(LinkSettings).model_copy(update={"undirected": is_undirected}),
        weighted=any(chunk.weighted for chunk in read.chunks),
        evaporating=job.settings.nofollow == "evaporate" and is_crawled,
        allocator=job.engine.scratch,
    )
    wanted_tasks = max(read.rows // chunks.task_links(read.rows), 4 * job.engine.threads)
    tasks = max(min(builder.block_count, wanted_tasks), 1)
    parts = np.linspace(0, builder.block_count, tasks + 1).astype(int).tolist()
    shuffle = _Shuffle(builder, graph, exchange, len(groups), parts)

    left_out = Counter(read.left_out)
    rows_read = read.rows
    for counts, added in job.map(partial(_route, shuffle, resolver), groups, doing="routing links"):
        left_out += counts
        rows_read += added
    if not graph.pages:
        raise InputError(f"{read.inputs[0]['path']}: it holds no links{why_left_out(left_out)}")
    left_out["repeat"] = sum(job.map(partial(_build, shuffle), range(tasks), doing="building blocks"))
    job.folder.scratch.remove("partition")
    block_links = job.call(_count_outflow, graph, doing="counting out-links")
    if left_out["bad_row"]:
        ingested.store.copy(BAD_ROWS, store)
        notes.append(f"{left_out['bad_row']:,} bad rows were skipped. They are listed in {BAD_ROWS}")
    return GraphMetadata(
        outcome=f"{graph.pages:,} pages and {sum(block_links):,} links",
        pages=graph.pages,
        name_parts=graph.name_parts,
        block_pages=BLOCK,
        block_links=block_links,
        weighted=builder.weighted,
        undirected=is_undirected,
        crawled=is_crawled,
        rows=RowCounts(read=rows_read, used=rows_read - left_out.total(), left_out=+left_out),
        inputs=read.inputs,
        notes=read.notes + notes,
    )


def _all_undirected(saved: list[Chunk]) -> bool:
    rows = sum(chunk.rows for chunk in saved)
    return rows > 0 and sum(chunk.undirected for chunk in saved) == rows


def _route(shuffle: _Shuffle, resolver: Resolver, group: Group) -> tuple[Counter[str], int]:
    """Return the counts of the rows left out, and the number of rows added as the way back of undirected ones."""
    builder = shuffle.builder
    pieces = []
    left_out: Counter[str] = Counter()
    added = 0
    for loaded in group.load(resolver.as_read):
        if loaded.chunk.undirected and not builder.settings.undirected:
            both_ways = loaded.rows.mirrored(loaded.arrays["undirected"].view(bool))
            added += len(both_ways.sources) - len(loaded.rows.sources)
            loaded = loaded._replace(rows=both_ways)
        links, counts = resolver.links(loaded)
        pieces.append(builder.with_weights(links))
        left_out += counts
    routed, counts = builder.route(Links.joined(pieces, np.empty))
    shuffle.exchange.save_batches(f"routed-{group.number}", [part._asdict() for part in cut(routed, shuffle.parts)])
    return left_out + counts, added


def _build(shuffle: _Shuffle, part: int) -> int:
    """Build and save a part's blocks. Return the number of repeats that were collapsed."""
    first, end = shuffle.parts[part : part + 2]
    by_group = [
        cut(Links(**shuffle.exchange.load(f"routed-{group}", part)), range(first, end + 1))
        for group in range(shuffle.groups)
    ]
    collapsed = 0
    for index in range(first, end):
        block, repeats = shuffle.builder.build(index, [pieces[index - first] for pieces in by_group])
        shuffle.graph.save_block(block)
        collapsed += repeats
    return collapsed


def _count_outflow(files: GraphFiles) -> list[int]:
    """Return the number of links in each block."""
    blocks = files.load().blocks
    files.save_outflow(outflow(blocks))
    return [len(block.sources) for block in blocks]
