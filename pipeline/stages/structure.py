"""Structure: one task, since a traversal that took a Dask round for each level would never end on a long path."""

from dataclasses import replace
from typing import Any

from crawlrank.graphs.arrays.threads import thread_count
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.stages.job import Job


class StructureMetadata(Metadata):
    counts: dict[str, Any]  # as `summary.json` gives them


def structure(job: Job, graph: GraphFiles) -> StructureMetadata:
    counts = job.call(_analyze, graph, job.engine.threads, doing="finding components")
    outcome = f"{counts['strong_components']:,} strong and {counts['weak_components']:,} weak components"
    return StructureMetadata(outcome=outcome, counts=counts)


def _analyze(files: GraphFiles, threads: int) -> dict[str, Any]:
    graph = replace(files.load(min(threads, thread_count(None))), load_structure=None)
    files.save_structure(graph.structure)
    return graph.structure.counts()
