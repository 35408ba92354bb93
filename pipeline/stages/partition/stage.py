"""Partition: number the pages, send each link to its target's block, and store the blocks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.blocks.outflow import outflow
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.site.page_map import check_position_weights
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.pipeline.runs.graph_files import GraphFiles, load_name_part
from crawlrank.pipeline.runs.metadata import GraphMetadata, RowCounts
from crawlrank.pipeline.runs.run_folder import BAD_ROWS, DONE
from crawlrank.pipeline.settings.run_settings import RunSettings
from crawlrank.pipeline.stages.ingest import chunks
from crawlrank.pipeline.stages.ingest.account import why_left_out
from crawlrank.pipeline.stages.ingest.chunks import Chunk, Group
from crawlrank.pipeline.stages.ingest.stage import IngestMetadata
from crawlrank.pipeline.stages.job import Job, StageResult
from crawlrank.pipeline.stages.partition.resolving import number_pages
from crawlrank.pipeline.stages.partition.shuffle import LinkSource, Shuffle, build_blocks, route_links, waves
from crawlrank.pipeline.stages.partition.site import store_site
from crawlrank.pipeline.storage.store import Store

# Chunks of so many rows of ids are removed as they are routed. They take as much disk as the graph, and ids are
# quick to read again. Smaller ones stay, and spare the reading when only the graph's settings change.
MAX_KEPT_ID_ROWS = 1 << 27


def partition(job: Job, ingested: StageResult[IngestMetadata], store: Store) -> GraphMetadata:
    read = ingested.metadata
    exchange = job.folder.scratch / "partition"
    groups = chunks.grouped(ingested.store, read.chunks)
    settings, notes = _model_settings(job.settings, read)
    graph, resolver, loop_notes, model = number_pages(job, settings, groups, exchange, store)
    graph = replace(graph, allocator=job.engine.scratch)
    notes += loop_notes

    def parts_of(blocks: int) -> list[int]:
        """Each task's first block, and then the number of blocks."""
        wanted_tasks = max(read.rows // chunks.task_links(read.rows), 4 * job.engine.threads)
        return list(np.linspace(0, blocks, max(min(blocks, wanted_tasks), 1) + 1).astype(int).tolist())

    left_out = Counter(read.left_out)
    linking = [group for group in groups if group.has_rows]
    link_sources: list[LinkSource] = [partial(resolver.links, group) for group in linking or groups[:1]]
    if graph.site:
        link_sources, counts = store_site(job, graph, resolver, groups, parts_of(graph.site.blocks), exchange)
        left_out += counts
    builder = BlockBuilder(
        graph.pages,
        settings.subset(LinkSettings),
        weighted=settings.position_weights is not None or any(chunk.weighted for chunk in read.chunks),
        evaporating=settings.evaporates and resolver.work is not None,
        allocator=job.engine.scratch,
    )
    parts = parts_of(builder.block_count)
    shuffle = Shuffle(builder, graph, exchange, len(link_sources), parts, waves(len(parts) - 1, job.engine.threads))
    drops_chunks = read.chunks[0].holds_ids and read.rows > MAX_KEPT_ID_ROWS
    if drops_chunks:
        ingested.store.remove(DONE)  # first, so that a later run reads the input again
        _remove_chunks(group for group in groups if not group.has_rows)

    def after_wave(wave: range) -> None:
        if drops_chunks:
            _remove_chunks(linking[wave.start : wave.stop])

    rows_routed, counts = route_links(job, shuffle, link_sources, after_wave)
    rows_read = left_out.total() + rows_routed
    left_out += counts
    for name in "read", "page_map":
        exchange.remove(name)
    if not graph.pages:
        problem = f"it holds no links{why_left_out(left_out)}"
        if settings.site and len(names := load_name_part(exchange, 0)):
            problem += f". Nothing is on the site {settings.site}; it has names such as {shown(names[0].as_py())}"
        raise InputError(f"{read.inputs[0]['path']}: {problem}")
    built = build_blocks(job, shuffle)
    left_out["repeat"] = sum(block.collapsed for block in built)
    block_links = [block.links for block in built]
    job.folder.scratch.remove("partition")
    job.call(_count_outflow, graph, doing="counting out-links")
    if left_out["bad_row"]:
        ingested.store.copy(BAD_ROWS, store)
        notes.append(f"{left_out['bad_row']:,} bad rows were skipped. They are listed in {BAD_ROWS}")
    return GraphMetadata(
        outcome=f"{graph.pages:,} pages and {sum(block_links):,} links",
        pages=graph.pages,
        name_parts=graph.name_parts,
        reversed_names=graph.reversed_names,
        block_pages=BLOCK,
        block_links=block_links,
        weighted=builder.weighted,
        undirected=settings.undirected,
        crawled=any(chunk.has_kinds for chunk in read.chunks),
        is_crawl=resolver.is_crawl,
        site=graph.site,
        model=model,
        rows=RowCounts(read=rows_read, used=rows_read - left_out.total(), left_out=+left_out),
        inputs=read.inputs,
        notes=read.notes + notes,
    )


def _model_settings(given: RunSettings, read: IngestMetadata) -> tuple[ModelSettings, list[str]]:
    """The settings as they apply to this input, and notes for the user."""
    is_crawl = any(chunk.is_crawl for chunk in read.chunks)
    is_undirected = given.undirected or read.symmetric or _all_undirected(read.chunks)
    settings = given.subset(ModelSettings).with_defaults(is_crawl).model_copy(update={"undirected": is_undirected})
    keeps_site = settings.keeps_site(is_crawl) and not any(chunk.aliased for chunk in read.chunks)
    check_position_weights(settings, any(chunk.has_positions for chunk in read.chunks), keeps_site)
    notes = []
    if given.outside not in (None, settings.outside):
        notes.append("outside has no effect: nothing is outside an edge table unless site is given")
    return settings, notes


def _all_undirected(saved: list[Chunk]) -> bool:
    rows = sum(chunk.rows for chunk in saved)
    return rows > 0 and sum(chunk.undirected for chunk in saved) == rows


def _remove_chunks(groups: Iterable[Group]) -> None:
    for group in groups:
        for chunk in group.chunks:
            group.store.remove(chunk.file)


def _count_outflow(files: GraphFiles) -> None:
    files.save_outflow(outflow(files.load().blocks))
