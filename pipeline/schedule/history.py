"""`crawlrank.history`."""

import os
from functools import partial
from typing import Any

from crawlrank.graphs.api.ranking import named_patterns
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.change.history import History
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.runs.run_folder import MANIFEST
from crawlrank.pipeline.runs.saved_run import files_of, open_run
from crawlrank.pipeline.schedule.period_folder import LINK, PeriodFolder


def history(folder: str | os.PathLike[str], pages: Any = (), *, depth: int = 1, patterns: Any = None) -> History:
    """Follow pages, sections and the headline figures over a schedule's periods.

    Parameters
    ----------
    folder : path
        The schedule's `out`, on disk or on S3. Any other folder of runs will do: they are taken in the order in which
        they finished.
    pages : name or list of names, optional
        Each is followed through redirects, under its old URL or its new. By default, the newest period's best five.
    depth : int, default 1
        The number of path segments that name a section.
    patterns : dict or list of str, optional
        Sections of your own, as `sections` takes them.

    Returns
    -------
    History
        With the DataFrames `pages`, `sections` and `figures`, and a method `plot`.

    Raises
    ------
    InputError
        If the folder holds no run, or a name is a page in no period.

    Examples
    --------
    >>> for month in "2026-01", "2026-02":
    ...     _ = crawlrank.run("examples/crawl.csv", f"monthly/{month}")
    >>> crawlrank.history("monthly", "https://orchard.example/").pages[["period", "position"]].values.tolist()
    [['2026-01', 5], ['2026-02', 5]]
    """
    from crawlrank.graphs.tables.values import name_list

    return history_in(os.fspath(folder), name_list(pages), depth, named_patterns(patterns))


@storage_errors()
def history_in(location: str, pages: list[Any], depth: int, patterns: list[tuple[str, Any]]) -> History:
    folder = PeriodFolder(location)
    names = [period.name for period in folder.published()]
    if not names:
        names = [name for name in folder.root.names() if name != LINK and (folder.root / name).exists(MANIFEST)]
        names.sort(key=lambda name: (open_run(folder.root.path(name)).summary["finished"], name))
    if not names:
        problem = "is one run" if folder.root.exists(MANIFEST) else "holds no finished run"
        raise InputError(f"{without_secrets(location)} {problem}. Name the folder that holds a run for each period")
    return History({name: partial(_solution, folder.root.path(name)) for name in names}, pages, depth, patterns)


def _solution(location: str) -> Solution:
    return files_of(open_run(location)).load_solution()
