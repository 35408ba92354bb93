"""The report's share of a run, and questions put to saved runs."""

import shutil
import time
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import crawlrank
from benchmarks.measure import CRAWLS, OUT, WORK, alternate, heading, process, row, synthetic

SAVED = WORK / "saved"


def questions():
    cases = {
        "3M": (CRAWLS["3M"](), synthetic("3m-next.tsv", "--pages", 3_100_000)),
        "1M, URLs": (CRAWLS["1M, URLs"](), synthetic("1m-urls-next.tsv", "--pages", 1_050_000, "--urls")),
    }
    found = {name: _timed(*files) for name, files in cases.items()}
    heading("Work", *found)
    for work in found["3M"]:
        row(work, *(cells[work] for cells in found.values()))
    shutil.rmtree(SAVED)


def _timed(old, new):
    command = partial(process, "-m", "crawlrank")
    shutil.rmtree(SAVED, ignore_errors=True)
    run, other = SAVED / "old", SAVED / "new"
    command("run", old, "--out", run), command("run", new, "--out", other)
    best = [str(name) for name in crawlrank.open_run(run).top(100)["node"]]
    (SAVED / "seeds.txt").write_text("\n".join(best))
    weak = [str(name) for name in crawlrank.open_run(run).top(500_000)["node"][99_999::100_000]]
    (SAVED / "targets.txt").write_text("\n".join(weak))
    runs = {  # apart from the questions, or one of the two would always follow the export's writes
        "`run`": partial(command, "run", old, "--out", OUT / "run"),
        "`run`, with the report taken out": partial(process, "-m", __name__, "run", old, "--out", OUT / "run"),
    }
    contenders = {
        "`top`": partial(command, "top", run),
        "`explain`, of the top page": partial(command, "explain", run, best[0]),
        "`compare`": partial(command, "compare", run, other, "--html", OUT / "changes.html"),
        "`report`": partial(command, "report", run),
        "`what-if`, adding a link": partial(command, "what-if", run, "--add-link", best[0], best[99]),
        "`what-if`, removing a page": partial(command, "what-if", run, "--remove-page", best[0]),
        "`suggest`, 10 links for 5 targets": partial(command, "suggest", run, "--targets", SAVED / "targets.txt"),
        "`trust`": partial(command, "trust", run, "--seeds", SAVED / "seeds.txt"),
        "`depth`": partial(command, "depth", run, best[0]),
        "`export` to CSV": partial(command, "export", run, OUT / "ranks.csv"),
    }
    found = alternate(runs, 5) | alternate(contenders, 3)
    cells = {name: f"{seconds:.2f} s, {memory:.2f} GB" for name, (seconds, memory) in found.items()}
    for name, ask in (
        ("explain", lambda: crawlrank.open_run(run).explain(best[0]).destinations),
        (
            "compare",
            lambda: crawlrank.compare(run, other).risers,
        ),
    ):
        ask()
        started = time.perf_counter()
        ask()
        cells[f"`{name}` in Python, once imported"] = f"{time.perf_counter() - started:.2f} s"
    return cells


if __name__ == "__main__":
    from crawlrank.pipeline.cli import main
    from crawlrank.pipeline.output.report.site import site_contents
    from crawlrank.pipeline.stages import publish

    def only_the_audit(solution):
        """The summary has it too, so it is no part of the report's cost."""
        return SimpleNamespace(site=site_contents(solution))

    nothing = {"report_contents": only_the_audit, "link_contents": lambda _: None, "crawl_page": lambda *_: ""}
    with patch.multiple(publish, **nothing):
        main()
