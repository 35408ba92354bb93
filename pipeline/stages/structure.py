"""Structure: one task, since a traversal that took a Dask round for each level would never end on a long path."""

from typing import Any

from crawlrank.graphs.kernel import Allocate, Array
from crawlrank.graphs.structure.anatomy import Anatomy, dissect
from crawlrank.graphs.threads import Threads, thread_count
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


def structure(job: Job, graph: StoredGraph, store: Store) -> dict[str, Any]:
    counts = job.one("finding components", _dissect, graph, store, job.allocate, job.engine.threads)
    return {
        "outcome": "{strong_components:,} strong and {weak_components:,} weak components".format_map(counts),
        "counts": counts,
    }


def load_anatomy(store: Store, out_degree: Array) -> Anatomy:
    return Anatomy(out_degree=out_degree, **store.load("anatomy.arrow"))


def _dissect(graph: StoredGraph, store: Store, allocate: Allocate, threads: int) -> dict[str, Any]:
    anatomy = dissect(graph.blocks(), graph.outflow().degree, allocate, Threads(min(threads, thread_count(None))))
    store.save("anatomy.arrow", **anatomy._asdict() | {"out_degree": None})
    return anatomy.counts()
