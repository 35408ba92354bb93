"""Rank: run the convergence loop over the stored blocks, and sort the pages by their scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs.iteration.local_blocks import Blocks, Iteration, Watch
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.result_tables import Ranked
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.rank_blocks import RankBlocks
from crawlrank.graphs.rank.solve import SolverState, solve
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.runs.run_folder import SCORES
from crawlrank.pipeline.stages.iteration.checkpoints import CHECKPOINTS, iterate
from crawlrank.pipeline.stages.iteration.shards import Problem, SavedState, saved_arrays
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.rank.warm_start import WarmStart, save_start
from crawlrank.pipeline.storage.store import Store


class RankMetadata(Metadata):
    iterations: list[Iteration]
    error_bound: float
    notes: list[str]


@dataclass
class _AllBlocks:
    """The shards, with what the solver asks about the whole graph."""

    map_reduce: Callable[..., list[float]]
    jumps: JumpModel
    links: int


def rank(
    job: Job, graph: GraphFiles, block_links: list[int], jumps: JumpModel, warm: WarmStart | None, store: Store
) -> RankMetadata:
    settings = job.settings
    scratch = job.folder.scratch / "rank"
    notes = []
    if warm:
        joined = job.call(save_start, warm, graph, jumps, scratch, doing="joining earlier scores")
        notes.append(f"warm start: {joined:,} of {graph.pages:,} pages had a score in {warm.folder.name}")

    def loop(blocks: Blocks, watch: Watch, saved: dict[str, Any] | None) -> SolverState:
        return solve(
            _AllBlocks(blocks.map_reduce, jumps, sum(block_links)),
            settings,
            lambda state: watch(state.iterations[-1], state.saved),
            None if saved is None else SolverState.restored(saved),
        )

    problem = Problem(graph, block_links, partial(_local_blocks, jumps, scratch if warm else None))
    state, final_scores = iterate(job, problem, loop, settings.tol * (1 - settings.damping), scratch, store)
    job.call(_save_scores, scratch, final_scores, jumps, store, doing="sorting pages")
    store.remove(CHECKPOINTS)
    job.folder.scratch.remove("rank")
    return RankMetadata(
        outcome=f"{len(state.iterations):,} iterations, error at most {state.error_bound:.1e}",
        iterations=state.iterations,
        error_bound=state.error_bound,
        notes=notes,
    )


def _local_blocks(jumps: JumpModel, warm: Store | None, graph: BlockGraph, indices: Sequence[int]) -> RankBlocks:
    start = None if warm is None else warm.load("start")["scores"]
    return graph.local_blocks(jumps, start, indices=indices)


def _save_scores(source: Store, states: list[SavedState], jumps: JumpModel, store: Store) -> None:
    scores = np.concatenate([arrays["scores"] for arrays in saved_arrays(source, states)])
    seed_pages, seed_shares = jumps.teleport or (None, None)
    store.save(SCORES, scores=scores, order=Ranked.by(scores).order, seed_pages=seed_pages, seed_shares=seed_shares)
