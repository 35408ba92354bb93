"""A whole run: the stages in order, each skipped if an earlier run has done exactly its work."""

import os
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import crawlrank
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.rank.surfer import Seeds, Surfer
from crawlrank.graphs.seeds import found_seeds
from crawlrank.graphs.settings import GraphSettings, RankSettings
from crawlrank.pipeline import engine
from crawlrank.pipeline.config import resolve
from crawlrank.pipeline.progress import Progress, log
from crawlrank.pipeline.readers.files import InputFile, find_files
from crawlrank.pipeline.readers.page_list import SeedList, read_seeds
from crawlrank.pipeline.redact import redacted
from crawlrank.pipeline.run_folder import FORMAT_VERSION, RunFolder
from crawlrank.pipeline.saved_run import Run
from crawlrank.pipeline.settings import InputSettings, RunSettings
from crawlrank.pipeline.stages.crosscheck import crosscheck
from crawlrank.pipeline.stages.ingest import ingest
from crawlrank.pipeline.stages.job import Done, Job, fingerprint
from crawlrank.pipeline.stages.partition import partition, stored
from crawlrank.pipeline.stages.publish import publish
from crawlrank.pipeline.stages.rank import rank
from crawlrank.pipeline.stages.solved import Solved
from crawlrank.pipeline.stages.structure import structure
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph

Location = str | os.PathLike[str]


def run(
    inputs: Location | Sequence[Location] | None = None,
    out: Location | None = None,
    *,
    config: Location | None = None,
    **settings: Any,
) -> Run:
    """Rank the links in files, folders, globs or URLs, and write a run's folder: `crawlrank run` as a function.

    `settings` are the command's flags, with underscores for hyphens; they beat those in the `config` file.
    Raises `InputError` for bad input or settings, and `CheckError` if the result fails a check.
    Either way, earlier results in `out` stay whole.
    """
    places = {name: value for name, value in (("inputs", inputs), ("out", out)) if value is not None}
    return execute(resolve(config, places | settings), Progress())


def execute(settings: RunSettings, progress: Progress) -> Run:
    folder = RunFolder(settings.out)
    sources = _sources(settings, folder)
    seed_list = None if settings.seeds is None else read_seeds(_one_file(settings.seeds), settings.encoding)
    with folder.claimed(), engine.started(settings) as started:
        job = Job(settings, folder, started, progress)
        partitioned = _graph(job, *sources)
        graph = stored(partitioned)
        seeds = None if seed_list is None else job.engine.call(_find_seeds, graph, seed_list)
        surfer = Surfer.following(settings, graph.pages, seeds)

        structured = job.stage("structure", fingerprint(partitioned.key), partial(structure, job, graph))
        rank_key = fingerprint(
            partitioned.key, settings.of(RankSettings), seeds and [each.tobytes().hex() for each in seeds]
        )
        ranked = job.stage("rank", rank_key, partial(rank, job, graph, surfer))
        solved = Solved(graph, surfer, structured.store, ranked.store, ranked.facts["error_bound"])
        checked = job.timed("crosscheck", partial(crosscheck, job, solved))
        summary = _summary(settings, partitioned, structured, ranked, checked)
        job.timed("publish", partial(publish, job, solved, partitioned.key, summary, ranked.facts["iterations"]))
        return Run(folder)


def _sources(settings: RunSettings, folder: RunFolder) -> tuple[list[InputFile], list[InputFile]]:
    """The files of links, and the lists of pages."""
    lists = [] if settings.nodes is None else find_files([settings.nodes])
    beside = {file.url for file in lists + ([] if settings.seeds is None else [_one_file(settings.seeds)])}
    return find_files(settings.inputs, lambda url: url in beside or folder.holds(url)), lists


def _graph(job: Job, files: list[InputFile], lists: list[InputFile]) -> Done:
    """The first two stages. A stored graph spares both."""
    versions = [[(file.name, file.url, file.version or uuid.uuid4().hex) for file in group] for group in (files, lists)]
    ingest_key = fingerprint(versions, job.settings.of(InputSettings))
    graph_key = fingerprint(ingest_key, job.settings.of(GraphSettings))

    def read(store: Store) -> dict[str, Any]:
        facts = ingest(job, files, lists, store)
        if _sources(job.settings, job.folder) != (files, lists):
            raise InputError("the input files changed while they were being read. Run again when they are complete")
        return facts

    if partitioned := job.earlier("partition", graph_key):
        job.seconds = {"ingest": 0.0} | job.seconds
        job.reused.insert(0, "ingest")
        _say(partitioned.facts["ingest"]["notes"])
        return partitioned
    ingested = job.stage("ingest", ingest_key, read)
    _say(ingested.facts["notes"])
    return job.perform("partition", graph_key, partial(partition, job, ingested))


def _say(notes: list[str]) -> None:
    for note in notes:
        log.info("%s", note)


def _one_file(location: str) -> InputFile:
    files = find_files([location])
    if len(files) > 1:
        raise InputError(f"{redacted(location)}: seeds must be in one file, not {len(files)}")
    return files[0]


def _find_seeds(graph: StoredGraph, seeds: SeedList) -> Seeds:
    def origin(row: int | None) -> str:
        return f"{seeds.file.name}{'' if row is None else f', line {seeds.lines[row]}'}: "

    return found_seeds(seeds.names.to_pylist(), graph.names().find(seeds.names), seeds.weights, origin)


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
        "iterations": len(ranked.facts["iterations"]),
        "error_bound": ranked.facts["error_bound"],
        "crosscheck": checked["verdict"],
        "settings": shown | {"inputs": [redacted(location) for location in settings.inputs]},
        "inputs": partitioned.facts["ingest"]["inputs"],
        "rows": partitioned.facts["rows"],
        "notes": partitioned.facts["ingest"]["notes"],
    }
