"""Run a loop over the stored blocks, with checkpoints that outlast a worker or the whole run."""

import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from crawlrank.graphs.errors import CrawlrankError
from crawlrank.graphs.iteration.local_blocks import Blocks, Iteration, Watch
from crawlrank.pipeline.engines.base import WorkerLost
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.stages.iteration.shards import (
    DistributedBlocks,
    Problem,
    SavedState,
    WorkerShard,
    distributed_blocks,
)
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.storage.fingerprints import load_record, save_record
from crawlrank.pipeline.storage.store import Store

CHECKPOINTS = "checkpoints"  # a folder within the stage's own, which the stage removes once its results are saved
CHECKPOINT = "checkpoint.json"
ATTEMPTS = 10
# A checkpoint is due after this long, and after this many times what one costs.
CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SPACING = 20
SECONDS_A_PAGE = 2e-8  # a guess at the cost of the first checkpoint

_Outcome = TypeVar("_Outcome")


def iterate(
    job: Job,
    problem: Problem,
    loop: Callable[[Blocks, Watch, dict[str, Any] | None], _Outcome],
    goal: float,
    scratch: Store,
    store: Store,
) -> tuple[_Outcome, list[SavedState]]:
    """Return the loop's outcome, and the files in `scratch` that hold the blocks' results.

    The loop's last argument is the state that it saved, if it is to resume. `goal` is about its last residual.
    """
    checkpoints = store / CHECKPOINTS
    for attempt in range(ATTEMPTS):
        try:
            job.progress.step("laying out blocks", 1)
            with distributed_blocks(job, problem, scratch / str(attempt)) as blocks:
                resumed = _resumed(job, blocks, checkpoints)
                outcome = loop(blocks, _Checkpointer(job, blocks, checkpoints, problem.graph.pages, goal), resumed)
                return outcome, blocks.ask(WorkerShard.save, scratch, f"final-{attempt}")
        except WorkerLost:
            log.warning(
                "A worker was lost. Its blocks are shared out again, and the solve goes back to its last checkpoint."
            )
    raise CrawlrankError(f"workers were lost {ATTEMPTS} times. The same command carries on from the last checkpoint")


class _Checkpointer:
    """Between iterations: show the residual, and save a checkpoint if one is due."""

    def __init__(self, job: Job, blocks: DistributedBlocks, store: Store, pages: int, goal: float) -> None:
        self.job = job
        self.blocks = blocks
        self.store = store
        self.goal = goal
        self.worked = 0.0  # seconds of iteration since the last checkpoint
        self.cost = SECONDS_A_PAGE * pages

    def __call__(self, iteration: Iteration, loop_state: Callable[[], dict[str, Any]]) -> None:
        self.job.progress.iteration(iteration, self.goal)
        self.worked += iteration.seconds
        if self.worked < max(CHECKPOINT_SECONDS, CHECKPOINT_SPACING * self.cost):
            return
        started = time.perf_counter()
        states = self.blocks.ask(WorkerShard.save, self.store, uuid.uuid4().hex)
        checksums = self.job.checksums(self.store, [saved.name for saved in states])
        record = {"iteration": iteration.iteration, "loop": loop_state(), "blocks": states}
        save_record(self.store, CHECKPOINT, record, checksums)
        for name in set(self.store.names()) - {CHECKPOINT, *checksums}:
            self.store.remove(name)
        self.worked = 0.0
        self.cost = time.perf_counter() - started


def _resumed(job: Job, blocks: DistributedBlocks, store: Store) -> dict[str, Any] | None:
    if (saved := load_record(store, CHECKPOINT, partial(job.checksums, store), "the checkpoint")) is None:
        return None
    blocks.ask(WorkerShard.restore, store, [SavedState(*each) for each in saved["blocks"]])
    log.info("%s: resuming from the checkpoint after iteration %d", job.stage, saved["iteration"])
    return dict(saved["loop"])
