"""The stages of harmonic centrality and HITS: run a measure's loop over the stored blocks, and save its columns."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.measures.choice import method_for
from crawlrank.graphs.measures.method import Method
from crawlrank.graphs.measures.settings import HarmonicSettings, HitsSettings
from crawlrank.graphs.measures.wording import notes_on, outcome_of
from crawlrank.graphs.model.measured import Measured
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import GraphMetadata, Metadata, Stage
from crawlrank.pipeline.stages.iteration.checkpoints import CHECKPOINTS, iterate
from crawlrank.pipeline.stages.iteration.shards import Problem, SavedState, saved_arrays
from crawlrank.pipeline.stages.job import Job, StageResult
from crawlrank.pipeline.storage.fingerprints import fingerprint
from crawlrank.pipeline.storage.store import Store

COLUMNS = "columns.arrow"


class MeasureMetadata(Metadata):
    summary: dict[str, Any]


def measure_stage(job: Job, stage: Stage, graph: GraphFiles, partitioned: StageResult[GraphMetadata]) -> Measured:
    """A measure depends on the graph and on its own settings, so a rerun with another damping reuses it."""
    settings = job.settings.of_measure(stage)
    key = fingerprint(partitioned.key, settings.model_dump())
    work = partial(_work_out, job, graph, partitioned.metadata.block_links, settings)
    done = job.reuse_or_perform(stage, key, MeasureMetadata, work)
    for note in notes_on(done.metadata.summary):
        log.warning("%s", note)
    return Measured(done.metadata.summary, partial(_load_columns, done.store))


def _work_out(
    job: Job, graph: GraphFiles, block_links: list[int], settings: HarmonicSettings | HitsSettings, store: Store
) -> MeasureMetadata:
    scratch = job.folder.scratch / job.stage
    method = job.call(_plan, graph, settings)
    problem = Problem(graph, method.costs(block_links), method.local_blocks)
    figures, states = iterate(job, problem, method.loop, method.goal, scratch, store)
    summary = job.call(_save_columns, graph, method, scratch, states, figures, store, doing="saving columns")
    store.remove(CHECKPOINTS)
    job.folder.scratch.remove(job.stage)
    return MeasureMetadata(outcome=outcome_of(summary), summary=summary)


def _plan(graph: GraphFiles, settings: HarmonicSettings | HitsSettings) -> Method:
    return method_for(graph.load(), settings)


def _save_columns(
    graph: GraphFiles, method: Method, source: Store, states: list[SavedState], figures: dict[str, Any], store: Store
) -> dict[str, Any]:
    measured = method.result(graph.load(), saved_arrays(source, states), figures)
    store.save(COLUMNS, **measured.columns)
    return measured.summary


def _load_columns(store: Store) -> Mapping[str, Array]:
    return store.load(COLUMNS)
