"""Cross-check: have NetworkX confirm the stored results on a sample. No run skips it."""

from typing import Any

from crawlrank.graphs.crosscheck import crosschecked
from crawlrank.graphs.errors import CheckError
from crawlrank.pipeline.run_folder import DONE
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.solved import Solved


def crosscheck(job: Job, solved: Solved) -> dict[str, Any]:
    try:
        verdict = job.one("asking NetworkX", _check, solved)
    except CheckError:
        solved.structured.store.remove(DONE)  # so that a rerun does not take over what failed
        solved.ranked.store.remove(DONE)
        raise
    extent = "all" if verdict["whole_graph"] else "a sample of"
    return {"outcome": f"NetworkX agrees on {extent} {verdict['pages']:,} pages", "verdict": verdict}


def _check(solved: Solved) -> dict[str, Any]:
    return crosschecked(solved.opened())
