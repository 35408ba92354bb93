"""Cross-check: have NetworkX confirm the stored results on a sample. No run skips it."""

from collections.abc import Sequence
from typing import Any

from crawlrank.graphs.crosscheck import crosschecked
from crawlrank.graphs.errors import CheckError
from crawlrank.pipeline.runs.graph_files import SolutionFiles
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.runs.run_folder import DONE
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.storage.store import Store


class CrosscheckMetadata(Metadata):
    verdict: dict[str, Any]  # as `summary.json` gives it


def crosscheck(job: Job, solution: SolutionFiles, checked_stages: Sequence[Store]) -> CrosscheckMetadata:
    try:
        verdict = job.call(_check, solution, doing="asking NetworkX")
    except CheckError:
        for store in checked_stages:
            store.remove(DONE)  # so that a rerun does not reuse what failed
        raise
    extent = "all" if verdict["whole_graph"] else "a sample of"
    return CrosscheckMetadata(outcome=f"NetworkX agrees on {extent} {verdict['pages']:,} pages", verdict=verdict)


def _check(solution: SolutionFiles) -> dict[str, Any]:
    return crosschecked(solution.load())
