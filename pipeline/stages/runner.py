"""A whole run: the stages in order, each skipped if an earlier run has done exactly its work."""

import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import xxhash

from crawlrank.graphs.errors import Busy, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.pipeline import engines
from crawlrank.pipeline.messages.progress import Progress, log
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.readers.lists.seed_list import read_seeds
from crawlrank.pipeline.readers.sources.files import InputFile, find_files
from crawlrank.pipeline.runs.graph_files import GraphFiles, SolutionFiles
from crawlrank.pipeline.runs.metadata import MEASURE_STAGES, GraphMetadata, Stage
from crawlrank.pipeline.runs.run_folder import JOINED, SCORES, RunFolder
from crawlrank.pipeline.runs.saved_run import Run
from crawlrank.pipeline.settings.run_settings import InputSettings, RunSettings
from crawlrank.pipeline.stages.crosscheck import crosscheck
from crawlrank.pipeline.stages.gates import Previous, check_gates, previous_run
from crawlrank.pipeline.stages.ingest.stage import IngestMetadata, ingest
from crawlrank.pipeline.stages.job import Job, StageResult
from crawlrank.pipeline.stages.partition.stage import partition
from crawlrank.pipeline.stages.publish import publish
from crawlrank.pipeline.stages.rank.stage import RankMetadata, rank
from crawlrank.pipeline.stages.rank.warm_start import WarmStart
from crawlrank.pipeline.stages.structure import StructureMetadata, structure
from crawlrank.pipeline.storage.fingerprints import fingerprint
from crawlrank.pipeline.storage.store import Store


class _InputFiles(NamedTuple):
    links: list[InputFile]
    nodes: list[InputFile]
    seeds: list[InputFile]
    tables: list[list[InputFile]]  # the files of each table that is joined


@storage_errors()
def execute(settings: RunSettings, progress: Progress, client: Any = None) -> Run:
    with _started(settings, progress, client) as stages:
        for _ in stages:
            pass
        return Run(RunFolder(settings.out))


@storage_errors()
def advance(settings: RunSettings, progress: Progress, until: Stage) -> None:
    """Go only as far as one stage. A later call reuses the work that is done."""
    with _started(settings, progress, None) as stages:
        for stage in stages:
            if stage == until:
                break


@contextmanager
def _started(settings: RunSettings, progress: Progress, client: Any) -> Iterator[Iterator[Stage]]:
    """Check all that can be checked at once, then lock the folder and start the engine."""
    folder = RunFolder(settings.out)
    files = _input_files(settings)
    warm = None if settings.warm_start is None else WarmStart.of(settings.warm_start)
    previous = previous_run(settings, folder)
    with folder.claimed(), engines.started(settings, client, folder.scratch) as engine:
        yield _stages(Job(settings, folder, engine, progress), files, warm, previous)


def _stages(job: Job, files: _InputFiles, warm: WarmStart | None, previous: Previous | None) -> Iterator[Stage]:
    """Run the stages, and yield each once it is done."""
    settings = job.settings
    partitioned = yield from _build_graph(job, files)
    graph = GraphFiles.of(partitioned.store, partitioned.metadata, settings, job.engine.scratch)
    notes = list(partitioned.metadata.notes)
    seeds = None
    if files.seeds:
        seeds, seed_notes = job.call(_find_seeds, graph, files.seeds[0].saved(job.spool), settings, job.spool)
        notes += seed_notes
    if files.tables:
        tables = [[file.saved(job.spool) for file in table] for table in files.tables]
        notes += job.call(_join_tables, graph, tables, settings, job.spool, job.folder.scratch, doing="joining tables")
    _log(notes)
    yield Stage.PARTITION

    analyzed = job.reuse_or_perform(
        Stage.STRUCTURE, partitioned.key, StructureMetadata, lambda _: structure(job, graph)
    )
    yield Stage.STRUCTURE

    jumps = JumpModel.from_settings(settings, graph.pages, seeds)
    rank_key = fingerprint(
        partitioned.key,
        settings.subset(RankSettings).model_dump(),
        [xxhash.xxh3_128_hexdigest(array) for array in seeds or ()],
        warm.generation if warm else None,
    )
    block_links = partitioned.metadata.block_links
    ranked = job.reuse_or_perform(
        Stage.RANK, rank_key, RankMetadata, partial(rank, job, graph, block_links, jumps, warm)
    )
    _log(ranked.metadata.notes)
    yield Stage.RANK

    solution = SolutionFiles(
        graph,
        settings.subset(RankSettings),
        partial(ranked.store.mapped, SCORES),
        seeds is not None,
        ranked.metadata.error_bound,
        ranked.metadata.iterations,
        read_joined=partial(job.folder.scratch.mapped, JOINED) if files.tables else None,
    )
    checked = job.timed(Stage.CROSSCHECK, partial(crosscheck, job, solution, [analyzed.store, ranked.store]))
    yield Stage.CROSSCHECK

    job.stage = Stage.GATES
    gates = check_gates(job, previous, analyzed.metadata.counts, solution) if previous else None
    yield Stage.GATES

    for stage in MEASURE_STAGES:
        if stage in (settings.measures or ()):
            from crawlrank.pipeline.stages.measure import measure_stage  # other runs do not pay for the import

            measured = measure_stage(job, stage, graph, partitioned)
            solution = replace(solution, measures={**solution.measures, stage.value: measured})
        yield stage

    provenance = _provenance(settings, partitioned.metadata, notes + ranked.metadata.notes) | {"gates": gates}
    job.timed(Stage.PUBLISH, partial(publish, job, solution, partitioned.key, checked.verdict, provenance))
    yield Stage.PUBLISH


def _log(notes: list[str]) -> None:
    for note in notes:
        log.info("%s", note)


def _input_files(settings: RunSettings) -> _InputFiles:
    nodes = [] if settings.nodes is None else find_files([settings.nodes])
    seeds = [] if settings.seeds is None else find_files([settings.seeds])
    if len(seeds) > 1:
        raise InputError(f"{without_secrets(str(settings.seeds))}: seeds must be in one file, not {len(seeds)}")
    tables = [find_files([location]) for location in settings.join or ()]
    lists = {file.url for file in chain(nodes, seeds, *tables)}  # they may lie in the same folder as the links
    return _InputFiles(find_files(settings.inputs, lambda url: url in lists), nodes, seeds, tables)


def _build_graph(job: Job, files: _InputFiles) -> Generator[Stage, None, StageResult[GraphMetadata]]:
    """The first two stages. A stored graph spares both."""
    settings = job.settings
    links = [file.saved(job.spool) for file in files.links]
    nodes = [file.saved(job.spool) for file in files.nodes]
    # A file whose version cannot be told gets a new one, and so is always read again.
    versions = [
        (file.name, file.url, saved.version or uuid.uuid4().hex)
        for file, saved in zip(files.links + files.nodes, links + nodes, strict=True)
    ]
    ingest_key = fingerprint(versions, len(links), settings.subset(InputSettings).model_dump(), settings.normalize_urls)
    # Which defaults apply is not known before the files are read.
    models = [settings.subset(ModelSettings).with_defaults(is_crawl).model_dump() for is_crawl in (False, True)]
    graph_key = fingerprint(ingest_key, models)

    def read(store: Store) -> IngestMetadata:
        metadata = ingest(job, links, nodes, store)
        now = _input_files(settings)
        if now.links != files.links or now.nodes != files.nodes:
            raise Busy("the input files changed while they were being read. Run again when they are complete")
        return metadata

    if partitioned := job.reuse(Stage.PARTITION, graph_key, GraphMetadata):
        job.seconds = {Stage.INGEST.value: 0.0} | job.seconds
        job.reused.insert(0, Stage.INGEST.value)
        yield Stage.INGEST
        return partitioned
    ingested = job.reuse_or_perform(Stage.INGEST, ingest_key, IngestMetadata, read)
    yield Stage.INGEST
    return job.perform(Stage.PARTITION, graph_key, partial(partition, job, ingested))


def _find_seeds(graph: GraphFiles, file: InputFile, settings: RunSettings, spool: Store) -> tuple[Seeds, list[str]]:
    return read_seeds(file, settings, spool, graph.load().label_index)


def _join_tables(
    graph: GraphFiles, files: list[list[InputFile]], settings: RunSettings, spool: Store, store: Store
) -> list[str]:
    """Save the joined tables, and return a note on each."""
    from crawlrank.graphs.model.joining import join_tables
    from crawlrank.pipeline.readers.lists.page_tables import read_page_table

    named = zip(map(without_secrets, settings.join or ()), files, strict=True)
    joined = join_tables(graph.load().label_index, [read_page_table(*each, settings.encoding, spool) for each in named])
    store.save_batches(JOINED, [joined.arrays()])
    return joined.notes


def _provenance(settings: RunSettings, graph: GraphMetadata, notes: list[str]) -> dict[str, Any]:
    """The part of `summary.json` that says what was read, and how."""
    settings = settings.with_defaults(graph.is_crawl)
    shown = {name: without_secrets(value) if isinstance(value, str) else value for name, value in settings}
    shown["inputs"] = [without_secrets(location) for location in settings.inputs]
    shown["join"] = [without_secrets(location) for location in settings.join] if settings.join else None
    rows = graph.rows.model_dump()
    return {"settings": shown, "inputs": graph.inputs, "rows": rows, "model": graph.model, "notes": notes}
