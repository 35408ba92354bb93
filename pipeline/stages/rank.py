"""Rank: lay out the stored blocks, and run the convergence loop over them."""

from functools import partial
from typing import Any

from crawlrank.graphs.blocks import block_count
from crawlrank.graphs.kernel import Allocate, Array
from crawlrank.graphs.rank.layout import Layout, lay_out
from crawlrank.graphs.rank.solve import solve
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.rank.team import Team
from crawlrank.graphs.tables import Ranked
from crawlrank.graphs.threads import threaded_map
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


def rank(job: Job, graph: StoredGraph, surfer: Surfer, store: Store) -> dict[str, Any]:
    scratch, settings = job.folder.work / "scratch" / "layout", job.settings
    layouts = job.each(
        "laying out blocks", partial(_lay_out, graph, scratch, job.allocate), range(block_count(graph.pages))
    )
    with threaded_map(job.engine.threads) as run:
        team = Team(layouts, surfer, run)
        goal = settings.tol * (1 - settings.damping)
        convergence = solve(team, settings, lambda iteration: job.progress.iteration(iteration, goal))
    scores = team.scores()
    del team, layouts
    job.one("sorting pages", _save_ranked, scores, store)
    count = len(convergence.iterations)
    return {"outcome": f"{count:,} iterations, error at most {convergence.error_bound:.1e}", **convergence._asdict()}


def load_ranked(store: Store) -> Ranked:
    return Ranked(**store.load("ranked.arrow"))


def _lay_out(graph: StoredGraph, scratch: Store, allocate: Allocate, index: int) -> Layout:
    """The layout is mapped from a file, so that memory does not grow with the links."""
    block = graph.block(index)
    layout = lay_out(block, graph.outflow(), allocate)
    scratch.save(str(index), **layout._asdict() | {"offsets": None, "sources": None})
    mapped = dict.fromkeys(Layout._fields) | scratch.load(str(index))
    return Layout(**mapped | {"offsets": block.offsets, "sources": block.sources})  # type: ignore[arg-type]


def _save_ranked(scores: Array, store: Store) -> None:
    store.save("ranked.arrow", **Ranked.by(scores)._asdict())
