"""Structure: a few passes over the blocks on all workers, and then one task for the links that they leave."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads, thread_count
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.structure.analysis import finish_structure
from crawlrank.graphs.structure.extraction import Extraction
from crawlrank.graphs.structure.giant import extract_around_giant
from crawlrank.graphs.structure.workspace import Workspace
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.stages.job import Job


class StructureMetadata(Metadata):
    counts: dict[str, Any]  # as `summary.json` gives them


def structure(job: Job, graph: GraphFiles) -> StructureMetadata:
    workspace = Workspace(
        graph.pages,
        partial(_load_blocks, graph),
        partial(_load_out_degree, graph),
        job.folder.scratch / "structure",
        graph.allocator.array,
        job.engine.threads,
    )
    extraction = extract_around_giant(workspace, partial(job.map, doing="finding the giant component"))
    counts = job.call(_finish, graph, workspace, extraction, doing="finding components")
    job.folder.scratch.remove("structure")
    outcome = f"{counts['strong_components']:,} strong and {counts['weak_components']:,} weak components"
    return StructureMetadata(outcome=outcome, counts=counts)


def _load_blocks(files: GraphFiles) -> Sequence[Block]:
    return files.load().blocks


def _load_out_degree(files: GraphFiles) -> Array:
    return files.load().outflow.degree


def _finish(files: GraphFiles, workspace: Workspace, extraction: Extraction | None) -> dict[str, Any]:
    found = finish_structure(workspace, extraction, Threads(min(workspace.tasks, thread_count(None))))
    files.save_structure(found)
    return found.counts()
