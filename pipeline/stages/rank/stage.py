"""Rank: run the convergence loop over the stored blocks, with checkpoints that outlast a worker or the whole run."""

import time
import uuid
from dataclasses import replace
from functools import partial

import numpy as np

from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.errors import CrawlrankError
from crawlrank.graphs.model.result_tables import Ranked
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.solve import Iteration, SolverState, solve
from crawlrank.pipeline.engines.base import WorkerLost
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.runs.run_folder import SCORES
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.rank.shards import (
    DistributedBlocks,
    Problem,
    SavedState,
    WorkerShard,
    distributed_blocks,
)
from crawlrank.pipeline.stages.rank.warm_start import WarmStart, save_start
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.fingerprints import load_record, save_record
from crawlrank.pipeline.storage.store import Store

CHECKPOINT = "checkpoint.json"
ATTEMPTS = 10
# A checkpoint is due after this long, and after this many times what one costs.
CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SPACING = 20
SECONDS_A_PAGE = 2e-8  # a guess at the cost of the first checkpoint


class RankMetadata(Metadata):
    iterations: list[Iteration]
    error_bound: float
    notes: list[str]


def rank(job: Job, problem: Problem, warm: WarmStart | None, store: Store) -> RankMetadata:
    scratch = job.folder.scratch / "rank"
    notes = []
    if warm:
        joined = job.call(save_start, warm, problem.graph, problem.jumps, scratch, doing="joining earlier scores")
        notes.append(f"warm start: {joined:,} of {problem.graph.pages:,} pages had a score in {warm.folder.name}")
        problem = replace(problem, start=scratch)
    state, final_scores = _solve(job, problem, scratch, store / "checkpoints")
    job.call(_save_scores, scratch, final_scores, problem.jumps, store, doing="sorting pages")
    store.remove("checkpoints")
    job.folder.scratch.remove("rank")
    return RankMetadata(
        outcome=f"{len(state.iterations):,} iterations, error at most {state.error_bound:.1e}",
        iterations=state.iterations,
        error_bound=state.error_bound,
        notes=notes,
    )


def _solve(job: Job, problem: Problem, scratch: Store, checkpoints: Store) -> tuple[SolverState, list[SavedState]]:
    """Return the solver's last state, and the files in `scratch` that hold the scores."""
    for attempt in range(ATTEMPTS):
        try:
            job.progress.step("laying out blocks", 1)
            with distributed_blocks(job.engine, problem, scratch / str(attempt)) as blocks:
                resumed = _resumed(job, blocks, checkpoints)
                state = solve(blocks, job.settings, _Checkpointer(job, blocks, checkpoints), resumed)
                return state, blocks.ask(WorkerShard.save, scratch, f"final-{attempt}")
        except WorkerLost:
            log.warning(
                "A worker was lost. Its blocks are shared out again, and the solve goes back to its last checkpoint."
            )
    raise CrawlrankError(f"workers were lost {ATTEMPTS} times. The same command carries on from the last checkpoint")


class _Checkpointer:
    """Between iterations: show the residual, and save a checkpoint if one is due."""

    def __init__(self, job: Job, blocks: DistributedBlocks, store: Store) -> None:
        self.job = job
        self.blocks = blocks
        self.store = store
        self.worked = 0.0  # seconds of iteration since the last checkpoint
        self.cost = SECONDS_A_PAGE * blocks.jumps.pages

    def __call__(self, state: SolverState) -> None:
        self.job.progress.iteration(state.iterations[-1], self.job.settings.tol * (1 - self.job.settings.damping))
        self.worked += state.iterations[-1].seconds
        if self.worked < max(CHECKPOINT_SECONDS, CHECKPOINT_SPACING * self.cost):
            return
        started = time.perf_counter()
        states = self.blocks.ask(WorkerShard.save, self.store, uuid.uuid4().hex)
        checksums = self.job.checksums(self.store, [saved.name for saved in states])
        save_record(self.store, CHECKPOINT, {"solver": state.saved(), "blocks": states}, checksums)
        for name in set(self.store.names()) - {CHECKPOINT, *checksums}:
            self.store.remove(name)
        self.worked = 0.0
        self.cost = time.perf_counter() - started


def _resumed(job: Job, blocks: DistributedBlocks, store: Store) -> SolverState | None:
    if (saved := load_record(store, CHECKPOINT, partial(job.checksums, store), "the checkpoint")) is None:
        return None
    blocks.ask(WorkerShard.restore, store, [SavedState(*each) for each in saved["blocks"]])
    state = SolverState.restored(saved["solver"])
    log.info("rank: resuming from the checkpoint after iteration %d", len(state.iterations))
    return state


def _save_scores(source: Store, states: list[SavedState], jumps: JumpModel, store: Store) -> None:
    scores = np.empty(jumps.pages)
    for state in states:
        batches = Batches(source.mapped(state.name))
        for batch, block in enumerate(state.blocks):
            scores[block * BLOCK : (block + 1) * BLOCK] = batches.arrays(batch)["scores"]
    seed_pages, seed_shares = jumps.teleport or (None, None)
    store.save(SCORES, scores=scores, order=Ranked.by(scores).order, seed_pages=seed_pages, seed_shares=seed_shares)
