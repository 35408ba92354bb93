"""Rank: run the convergence loop over the stored blocks, with checkpoints that outlast a worker or the whole run."""

import time
import uuid
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs.blocks import BLOCK
from crawlrank.graphs.errors import CrawlrankError
from crawlrank.graphs.rank.solve import Course, solve
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.result_tables import Ranked
from crawlrank.pipeline.array_files import Batches
from crawlrank.pipeline.engines.base import WorkerLost
from crawlrank.pipeline.fingerprints import load_record, save_record
from crawlrank.pipeline.progress import log
from crawlrank.pipeline.run_folder import SCORES
from crawlrank.pipeline.stages.crew import Crew, Problem, SavedState, Share, crewed
from crawlrank.pipeline.stages.job import Done, Job
from crawlrank.pipeline.stages.warm_start import WarmStart, save_start
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph

CHECKPOINT, ATTEMPTS = "checkpoint.json", 10
# A checkpoint is due after this long, and after this many times what one costs.
CHECKPOINT_SECONDS, CHECKPOINT_SPACING, SECONDS_A_PAGE = 2.0, 20, 2e-8


def rank(job: Job, partitioned: Done, surfer: Surfer, warm: WarmStart | None, store: Store) -> dict[str, Any]:
    graph, scratch, notes = StoredGraph.of(partitioned.store, partitioned.facts), job.folder.scratch / "rank", []
    if warm:
        joined = job.one("joining earlier scores", save_start, warm, graph, surfer, job.allocate, scratch)
        notes.append(f"warm start: {joined:,} of {graph.pages:,} pages had a score in {warm.name}")
    problem = Problem(graph, surfer, partitioned.facts["block_links"], scratch if warm else None)
    for attempt in range(ATTEMPTS):
        try:
            job.progress.step("laying out blocks", 1)
            with crewed(job.engine, problem, scratch / str(attempt)) as crew:
                course = solve(
                    crew,
                    job.settings,
                    _Watch(job, crew, store / "checkpoints"),
                    _resumed(job, crew, store / "checkpoints"),
                )
                states = crew.ask(Share.save, scratch, f"final-{attempt}")
            break
        except WorkerLost:
            log.warning(
                "A worker was lost. Its blocks are shared out again, and the solve goes back to its last checkpoint."
            )
    else:
        raise CrawlrankError(
            f"workers were lost {ATTEMPTS} times. The same command carries on from the last checkpoint"
        )
    job.one("sorting pages", _save_ranked, scratch, states, surfer, store)
    store.remove("checkpoints")
    job.folder.scratch.remove("rank")
    return {
        "outcome": f"{len(course.iterations):,} iterations, error at most {course.error_bound:.1e}",
        "iterations": course.iterations,
        "error_bound": course.error_bound,
        "notes": notes,
    }


def load_ranked(store: Store) -> Ranked:
    return Ranked(store.load(SCORES)["scores"], store.load("order.arrow")["order"])


class _Watch:
    """Between iterations: show the residual, and save a checkpoint if one is due."""

    def __init__(self, job: Job, crew: Crew, store: Store) -> None:
        self.job, self.crew, self.store = job, crew, store
        self.worked, self.cost = 0.0, SECONDS_A_PAGE * crew.surfer.pages

    def __call__(self, course: Course) -> None:
        self.job.progress.iteration(course.iterations[-1], self.job.settings.tol * (1 - self.job.settings.damping))
        self.worked += course.iterations[-1].seconds
        if self.worked < max(CHECKPOINT_SECONDS, CHECKPOINT_SPACING * self.cost):
            return
        started = time.perf_counter()
        states = self.crew.ask(Share.save, self.store, uuid.uuid4().hex)
        seals = self.job.seals(self.store, [state.name for state in states])
        save_record(self.store, CHECKPOINT, {"course": course.saved(), "states": states}, seals)
        for name in set(self.store.names()) - {CHECKPOINT, *seals}:
            self.store.remove(name)
        self.worked, self.cost = 0.0, time.perf_counter() - started


def _resumed(job: Job, crew: Crew, store: Store) -> Course | None:
    if (saved := load_record(store, CHECKPOINT, partial(job.seals, store), "the checkpoint")) is None:
        return None
    crew.ask(Share.restore, store, [SavedState(*state) for state in saved["states"]])
    course = Course.restored(saved["course"])
    log.info("rank: resuming from the checkpoint after iteration %d", len(course.iterations))
    return course


def _save_ranked(source: Store, states: list[SavedState], surfer: Surfer, store: Store) -> None:
    scores = np.empty(surfer.pages)
    for state in states:
        batches = Batches(source.mapped(state.name))
        for batch, block in enumerate(state.blocks):
            scores[block * BLOCK : (block + 1) * BLOCK] = batches.arrays(batch)["scores"]
    seed_pages, seed_shares = surfer.teleport or (None, None)
    store.save(SCORES, scores=scores, seed_pages=seed_pages, seed_shares=seed_shares)
    store.save("order.arrow", order=Ranked.by(scores).order)
