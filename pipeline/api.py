"""`crawlrank.run`."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Unpack

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.keywords import takes_settings
from crawlrank.pipeline.messages.progress import Progress
from crawlrank.pipeline.runs.saved_run import Run
from crawlrank.pipeline.settings.config import resolve
from crawlrank.pipeline.settings.keywords import RunKeywords
from crawlrank.pipeline.settings.run_settings import RunSettings
from crawlrank.pipeline.stages.runner import execute

Location = str | os.PathLike[str]


@takes_settings(RunSettings)
def run(
    inputs: Location | Iterable[Location] | None = None,
    out: Location | None = None,
    *,
    config: Location | None = None,
    client: Any = None,
    **settings: Unpack[RunKeywords],
) -> Run:
    """Rank the links in files, and write a run's folder. This is `crawlrank run` as a function.

    Parameters
    ----------
    inputs : path or list of paths, optional
        Files, folders, globs or URLs. Needed unless `config` gives them.
    out : path, optional
        The folder for the results, on disk or on S3. If the run fails, earlier results in it stay whole.
    config : path, optional
        A file of settings. Those given here beat it.
    client : distributed.Client, optional
        The cluster to work on. By default, the client that is open, if no setting names an engine.
    **settings

    Returns
    -------
    Run
        The results.

    Raises
    ------
    InputError
        If the input or a setting is bad.
    CheckError
        If the result fails the cross-check or a quality gate.
    ConvergenceError
        If `tol` is not reached within `max_iterations`.

    Examples
    --------
    >>> run = crawlrank.run("examples/crawl.csv", "results", damping=0.9)
    >>> run.summary["error_bound"] <= run.summary["settings"]["tol"]
    True
    """
    given: dict[str, Any] = dict(settings)
    if inputs is not None:
        given["inputs"] = inputs
    if out is not None:
        given["out"] = out
    if hasattr(given.get("scheduler"), "submit"):  # a client, in the place of its address
        client = given.pop("scheduler")
    if client is not None:
        if client.status != "running":
            raise InputError("the Dask client is closed")
        given["scheduler"] = client.scheduler.address
    # An error in igraph aborts the process, except on the thread that imported it. That must be the caller's
    # thread and not a task's, since the caller may use igraph too.
    import_module("igraph")
    return execute(resolve(config, given), Progress(), client)
