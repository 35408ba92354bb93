"""A whole run: the stages in order, each skipped if an earlier run has done exactly its work."""

import os
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

import xxhash

import crawlrank
from crawlrank.graphs.errors import Busy, InputError
from crawlrank.graphs.folding import as_pages
from crawlrank.graphs.rank.surfer import Seeds, Surfer
from crawlrank.graphs.settings import CrawlSettings, GraphSettings, RankSettings
from crawlrank.pipeline import engines
from crawlrank.pipeline.config import resolve
from crawlrank.pipeline.fingerprints import fingerprint
from crawlrank.pipeline.progress import Progress, log
from crawlrank.pipeline.readers.lists.seed_list import read_seeds
from crawlrank.pipeline.readers.sources.files import InputFile, find_files
from crawlrank.pipeline.redact import redacted, storage_errors
from crawlrank.pipeline.run_folder import FORMAT_VERSION, RunFolder
from crawlrank.pipeline.saved_run import Run
from crawlrank.pipeline.settings import InputSettings, RunSettings
from crawlrank.pipeline.stages.crosscheck import crosscheck
from crawlrank.pipeline.stages.gates import Previous, check_gates, previous_run
from crawlrank.pipeline.stages.ingest import ingest
from crawlrank.pipeline.stages.job import Done, Job
from crawlrank.pipeline.stages.partition import partition
from crawlrank.pipeline.stages.publish import publish
from crawlrank.pipeline.stages.rank import rank
from crawlrank.pipeline.stages.solved import Solved
from crawlrank.pipeline.stages.structure import structure
from crawlrank.pipeline.stages.warm_start import WarmStart
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph

Location = str | os.PathLike[str]
STAGES = "ingest", "partition", "structure", "rank", "crosscheck", "gates", "publish"


def run(
    inputs: Location | Sequence[Location] | None = None,
    out: Location | None = None,
    *,
    config: Location | None = None,
    client: Any = None,
    **settings: Any,
) -> Run:
    """Rank the links in files, folders, globs or URLs, and write a run's folder: `crawlrank run` as a function.

    `settings` are the command's flags, with underscores for hyphens; they beat those in the `config` file.
    The work runs on the Dask `client`, or on the one that is open if no setting names an engine.
    Raises `InputError` for bad input or settings, and `CheckError` if the result fails a check.
    Either way, earlier results in `out` stay whole.
    """
    given = {name: value for name, value in (("inputs", inputs), ("out", out)) if value is not None} | settings
    if hasattr(given.get("scheduler"), "submit"):
        client = given.pop("scheduler")
    if client is not None:
        if client.status != "running":
            raise InputError("the Dask client is closed")
        given["scheduler"] = client.scheduler.address
    return execute(resolve(config, given), Progress(), client)


@storage_errors()
def execute(settings: RunSettings, progress: Progress, client: Any = None) -> Run:
    with _staged(settings, progress, client) as stages:
        deque(stages, 0)
        return Run(RunFolder(settings.out))


@storage_errors()
def advance(settings: RunSettings, progress: Progress, until: str) -> None:
    """Go only as far as one of the `STAGES`. A later call takes over the work that is done."""
    with _staged(settings, progress, None) as stages:
        next(stage for stage in stages if stage == until)


@contextmanager
def _staged(settings: RunSettings, progress: Progress, client: Any) -> Iterator[Iterator[str]]:
    folder, sources = RunFolder(settings.out), _sources(settings)
    warm = None if settings.warm_start is None else WarmStart.of(settings.warm_start)
    previous = previous_run(settings, folder)
    with folder.claimed(), engines.started(settings, client, folder.scratch) as engine:
        yield _stages(Job(settings, folder, engine, progress), sources, warm, previous)


def _stages(job: Job, sources: "_Sources", warm: WarmStart | None, previous: Previous | None) -> Iterator[str]:
    """Name each stage once it is done."""
    settings = job.settings
    partitioned = yield from _graph(job, sources)
    graph, seeds, notes = StoredGraph.of(partitioned.store, partitioned.facts), None, partitioned.facts["notes"]
    for file in sources.seeds:
        seeds, note = job.engine.call(_find_seeds, graph, file.saved(job.spool), settings, job.spool)
        notes.append(note)
    _say(notes)
    surfer = Surfer.following(settings, graph.pages, seeds)
    yield "partition"
    structured = job.stage("structure", fingerprint(partitioned.key), partial(structure, job, graph))
    yield "structure"
    jumps = seeds and [xxhash.xxh3_128_hexdigest(each) for each in seeds]
    rank_key = fingerprint(partitioned.key, settings.of(RankSettings), jumps, warm and warm.generation)
    ranked = job.stage("rank", rank_key, partial(rank, job, partitioned, surfer, warm))
    _say(ranked.facts["notes"])
    yield "rank"
    solved = Solved(graph, settings, surfer, job.engine.scratch, structured, ranked)
    checked = job.timed("crosscheck", partial(crosscheck, job, solved))
    yield "crosscheck"
    gates = previous and check_gates(job, previous, structured.facts["counts"], solved)
    yield "gates"
    summary = _summary(settings, partitioned, structured, ranked, checked) | {"gates": gates}
    job.timed("publish", partial(publish, job, solved, partitioned.key, summary))
    yield "publish"


def _say(notes: list[str]) -> None:
    for note in notes:
        log.info("%s", note)


class _Sources(NamedTuple):
    links: list[InputFile]
    nodes: list[InputFile]
    seeds: list[InputFile]


def _sources(settings: RunSettings) -> _Sources:
    nodes, seeds = (find_files([] if place is None else [place]) for place in (settings.nodes, settings.seeds))
    if len(seeds) > 1:
        raise InputError(f"{redacted(str(settings.seeds))}: seeds must be in one file, not {len(seeds)}")
    lists = {file.url for file in nodes + seeds}
    return _Sources(find_files(settings.inputs, lists.__contains__), nodes, seeds)


def _graph(job: Job, sources: _Sources) -> Generator[str, None, Done]:
    """The first two stages. A stored graph spares both."""
    settings = job.settings
    files, lists = ([file.saved(job.spool) for file in group] for group in sources[:2])
    named = zip(sources.links + sources.nodes, files + lists, strict=True)
    versions = [(file.name, file.url, copy.version or uuid.uuid4().hex) for file, copy in named]
    ingest_key = fingerprint(versions, len(files), settings.of(InputSettings), settings.normalize_urls)
    graph_key = fingerprint(ingest_key, settings.of(GraphSettings), settings.of(CrawlSettings))

    def read(store: Store) -> dict[str, Any]:
        facts = ingest(job, files, lists, store)
        if _sources(settings)[:2] != sources[:2]:
            raise Busy("the input files changed while they were being read. Run again when they are complete")
        return facts

    if partitioned := job.earlier("partition", graph_key):
        job.seconds = {"ingest": 0.0} | job.seconds
        job.reused.insert(0, "ingest")
        yield "ingest"
        return partitioned
    ingested = job.stage("ingest", ingest_key, read)
    yield "ingest"
    return job.perform("partition", graph_key, partial(partition, job, ingested))


def _find_seeds(graph: StoredGraph, file: InputFile, settings: RunSettings, spool: Store) -> tuple[Seeds, str]:
    names = graph.names()
    return read_seeds(file, settings, spool, lambda given: names.find(as_pages(given, settings)))


def _summary(
    settings: RunSettings, partitioned: Done, structured: Done, ranked: Done, checked: dict[str, Any]
) -> dict[str, Any]:
    shown = settings.model_dump()
    shown |= {name: redacted(value) for name, value in shown.items() if isinstance(value, str)}
    return {
        "format_version": FORMAT_VERSION,
        "crawlrank_version": crawlrank.__version__,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        **structured.facts["counts"],
        "weighted": partitioned.facts["weighted"],
        "undirected": partitioned.facts["undirected"],
        "iterations": len(ranked.facts["iterations"]),
        "error_bound": ranked.facts["error_bound"],
        "crosscheck": checked["verdict"],
        "settings": shown | {"inputs": [redacted(location) for location in settings.inputs]},
        "inputs": partitioned.facts["inputs"],
        "rows": partitioned.facts["rows"],
        "notes": partitioned.facts["notes"] + ranked.facts["notes"],
    }
