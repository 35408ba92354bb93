"""Quality gates: refuse to publish results that differ too much from the previous run's."""

from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.errors import CheckError, InputError, shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.pipeline.readers.lists.small_lists import moves_in
from crawlrank.pipeline.runs.graph_files import SolutionFiles
from crawlrank.pipeline.runs.run_files import RunFiles
from crawlrank.pipeline.runs.run_folder import RunFolder
from crawlrank.pipeline.settings.run_settings import GateSettings, InputSettings, RunSettings
from crawlrank.pipeline.stages.job import Job


class Previous(NamedTuple):
    name: str
    summary: dict[str, Any]
    top: list[str]
    location: str
    url_map: LinkLists | None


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
    url_map = None
    if settings.url_map is not None:
        url_map = moves_in(settings.url_map, InputSettings(encoding=settings.encoding))
    return Previous(run.path, run.summary, top, location, url_map)


class _Measure(NamedTuple):
    value: float
    in_words: str


def check_gates(job: Job, previous: Previous, counts: dict[str, Any], files: SolutionFiles) -> dict[str, Any]:
    """Raise `CheckError` if a gate fails. Return what `summary.json` says of the gates."""
    measures = _of_counts(previous.summary, counts) | job.call(
        _of_pages, previous, files, job.settings.subset(GateSettings)
    )
    report: dict[str, Any] = {"against": previous.name}
    failures = []
    for gate, measure in measures.items():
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


def _of_counts(old: dict[str, Any], new: dict[str, Any]) -> dict[str, _Measure]:
    """By the name of the gate's setting."""
    old_dangling = old["dangling"] / old["nodes"]
    new_dangling = new["dangling"] / new["nodes"]
    return {
        "max_link_change": _Measure(
            abs(new["links"] - old["links"]) / max(old["links"], 1),
            f"the links went from {old['links']:,} to {new['links']:,}",
        ),
        "max_dangling_change": _Measure(
            abs(new_dangling - old_dangling),
            f"the dangling share went from {old_dangling:.1%} to {new_dangling:.1%}",
        ),
    }


def _of_pages(previous: Previous, files: SolutionFiles, settings: GateSettings) -> dict[str, _Measure]:
    """A top page that has moved is still in the top. The old graph is read only if moves need it."""
    new = files.load()
    top = new.ranked.order[: settings.gate_top]
    measures = {}
    if settings.max_unredirected_rank is None and previous.url_map is None:
        old_top = new.graph.label_index.find(previous.top)
    else:
        from crawlrank.graphs.questions.change.moves import moves_between

        old = RunFiles(RunFolder(previous.location)).load_solution()
        moves = moves_between(old, new, previous.url_map)
        old_top = moves.new_pages[old.ranked.order[: settings.gate_top]]
        lost = moves.unredirected
        best = old.graph.label_index.printable(lost[np.argsort(-old.scores[lost], kind="stable")[:1]]).to_pylist()
        examples = f", such as {shown(best[0])}" if best else ""
        measures["max_unredirected_rank"] = _Measure(
            float(old.scores[lost].sum()), f"old URLs that lead to no page ({len(lost):,}{examples}) lose their rank"
        )
    dropped_out = int(np.count_nonzero(~np.isin(old_top, top)))
    measures["max_top_turnover"] = _Measure(
        dropped_out / len(old_top), f"{dropped_out:,} of the top {len(old_top):,} pages dropped out"
    )
    return measures
