"""Quality gates: refuse to publish results that differ too much from the previous run's."""

from typing import Any, NamedTuple

from crawlrank.graphs.errors import CheckError, InputError
from crawlrank.pipeline.runs.graph_files import SolutionFiles
from crawlrank.pipeline.runs.run_files import RunFiles
from crawlrank.pipeline.runs.run_folder import RunFolder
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
    location = settings.baseline
    if not location:
        location = settings.out if folder.manifest() else settings.warm_start
    if location is None:
        return None
    try:
        run = RunFiles(RunFolder(location))
        top = [str(row["node"]) for row in run.first_rows("ranks.parquet", settings.gate_top)]
    except InputError as error:
        raise InputError(
            f"the gates have no previous run; name a baseline, or run once without them. {error}"
        ) from None
    return Previous(run.path, run.summary, top)


class _Measure(NamedTuple):
    value: float
    in_words: str


def check_gates(job: Job, previous: Previous, counts: dict[str, Any], files: SolutionFiles) -> dict[str, Any]:
    """Raise `CheckError` if a gate fails. Return what `summary.json` says of the gates."""
    top = job.call(_top_names, files, job.settings.gate_top)
    report: dict[str, Any] = {"against": previous.name}
    failures = []
    for gate, measure in _measures(previous, counts, top).items():
        limit = getattr(job.settings, gate)
        if limit is None:
            continue
        report[gate] = {"found": measure.value, "limit": limit}
        if measure.value > limit:
            failures.append(f"{measure.in_words}: {measure.value:.3g} is above {gate}, {limit:g}")
    if failures:
        raise CheckError(
            f"a quality gate failed against {previous.name}, so nothing was published: {'; '.join(failures)}"
        )
    return report


def _measures(previous: Previous, new: dict[str, Any], top: list[str]) -> dict[str, _Measure]:
    """By the name of the gate's setting."""
    old = previous.summary
    old_dangling = old["dangling"] / old["nodes"]
    new_dangling = new["dangling"] / new["nodes"]
    dropped_out = len(set(previous.top) - set(top))
    return {
        "max_link_change": _Measure(
            abs(new["links"] - old["links"]) / max(old["links"], 1),
            f"the links went from {old['links']:,} to {new['links']:,}",
        ),
        "max_dangling_change": _Measure(
            abs(new_dangling - old_dangling),
            f"the dangling share went from {old_dangling:.1%} to {new_dangling:.1%}",
        ),
        "max_top_turnover": _Measure(
            dropped_out / len(previous.top),
            f"{dropped_out:,} of the top {len(previous.top):,} pages dropped out",
        ),
    }


def _top_names(files: SolutionFiles, count: int) -> list[str]:
    solution = files.load()
    return [str(name) for name in solution.graph.label_index.printable(solution.ranked.order[:count]).to_pylist()]
