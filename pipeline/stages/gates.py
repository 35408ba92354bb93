"""Quality gates: refuse to publish results that differ too much from the previous run's."""

from typing import Any, NamedTuple

from crawlrank.graphs.errors import CheckError, InputError
from crawlrank.pipeline.runs.graph_files import SolutionFiles
from crawlrank.pipeline.runs.run_folder import RunFolder
from crawlrank.pipeline.runs.saved_run import Run
from crawlrank.pipeline.settings.run_settings import GateSettings, RunSettings
from crawlrank.pipeline.stages.job import Job


class Previous(NamedTuple):
    name: str
    summary: dict[str, Any]
    top: list[str]


def previous_run(settings: RunSettings, folder: RunFolder) -> Previous | None:
    """What the gates compare with, if any is set: the `baseline`, the results in `out`, or the warm start."""
    if all(value is None for name, value in settings.subset(GateSettings) if name.startswith("max_")):
        return None
    location = settings.baseline or (settings.out if folder.manifest() else settings.warm_start)
    if location is None:
        return None
    try:
        run = Run(RunFolder(location))
        top = [str(row["node"]) for row in run.first_rows("ranks.parquet", settings.gate_top)]
    except InputError as error:
        raise InputError(
            f"the gates have no previous run; name a baseline, or run once without them. {error}"
        ) from None
    return Previous(run.path, run.summary, top)


def check_gates(job: Job, previous: Previous, counts: dict[str, Any], files: SolutionFiles) -> dict[str, Any]:
    old, settings = previous.summary, job.settings
    lost = set(previous.top) - set(job.call(_top_names, files, settings.gate_top))
    shares = [each["dangling"] / each["nodes"] for each in (old, counts)]
    measured = {
        "max_link_change": (
            abs(counts["links"] - old["links"]) / max(old["links"], 1),
            f"the links went from {old['links']:,} to {counts['links']:,}",
        ),
        "max_dangling_change": (
            abs(shares[1] - shares[0]),
            f"the dangling share went from {shares[0]:.1%} to {shares[1]:.1%}",
        ),
        "max_top_turnover": (
            len(lost) / len(previous.top),
            f"{len(lost):,} of the top {len(previous.top):,} pages dropped out",
        ),
    }
    limits = {name: limit for name in measured if (limit := getattr(settings, name)) is not None}
    failed = [
        f"{measured[name][1]}: {measured[name][0]:.3g} is above {name}, {limit:g}"
        for name, limit in limits.items()
        if measured[name][0] > limit
    ]
    if failed:
        raise CheckError(
            f"a quality gate failed against {previous.name}, so nothing was published: {'; '.join(failed)}"
        )
    return {"against": previous.name} | {
        name: {"found": measured[name][0], "limit": limit} for name, limit in limits.items()
    }


def _top_names(files: SolutionFiles, count: int) -> list[str]:
    solution = files.load()
    return [str(name) for name in solution.graph.label_index.printable(solution.ranked.order[:count]).to_pylist()]
