"""Make a page on request: the report of any ranking, or the comparison of two."""

import os
from typing import Any

from crawlrank.graphs.api.ranking import Questions, solution_of
from crawlrank.graphs.crosscheck import crosschecked
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.questions.change.compare import Comparison
from crawlrank.graphs.questions.change.history import History
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.output.destination import save_page
from crawlrank.pipeline.output.report.crawl import crawl_page, link_contents, report_contents
from crawlrank.pipeline.output.report.history import history_page
from crawlrank.pipeline.output.report.rendering import page
from crawlrank.pipeline.runs.saved_run import Run, files_of, opened

COMPARISON_ROWS = 100


@storage_errors()
def report(subject: Any, out: str | os.PathLike[str] | None = None) -> str:
    """Write a report, as one HTML page that needs no other file.

    Parameters
    ----------
    subject : Run, path, Ranking, Graph, Comparison, History or MarkovChain
        What to report on. A path is a run's folder, and a comparison is what `compare` and `what_if` return.
    out : path, optional
        The file to write. Only a run can do without one: its own `report.html` is then made again.

    Returns
    -------
    str
        Where the page is.

    Raises
    ------
    InputError
        If the subject is of another type, or `out` is missing or cannot be written.
    CheckError
        If the scores of a `Ranking` or a `Graph` fail the cross-check.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> crawlrank.report(ranking, "report.html")
    'report.html'
    """
    subject = opened(subject)
    if out is not None:
        save_page(out, _page_of(subject))
        return os.fspath(out)
    if not isinstance(subject, Run):
        raise InputError("name a file for the page, as in report(ranking, 'report.html')")
    folder = files_of(subject).folder
    with folder.claimed():
        folder.root.save_text("report.html", _report_of(Run(folder)))
    return f"{folder.name.rstrip('/')}/report.html"


def changes_page(comparison: Comparison) -> str:
    tables = {
        name: comparison.arrow(name, COMPARISON_ROWS).to_pylist() for name in comparison.TABLES if name != "pages"
    }
    return page(
        "changes.html", sentences=comparison.sentences(), summary=comparison.summary, names=comparison.names, **tables
    )


def _page_of(subject: Any) -> str:
    if isinstance(subject, Comparison):
        return changes_page(subject)
    if isinstance(subject, History):
        return history_page(subject)
    if isinstance(subject, Questions):
        return _report_of(subject)
    from crawlrank.graphs.markov.chain import MarkovChain  # which imports pandas and SciPy
    from crawlrank.graphs.markov.description import Description
    from crawlrank.pipeline.output.report.chain import chain_page

    if not isinstance(subject, MarkovChain):
        raise InputError(f"there is no page for a {type(subject).__name__}")
    return chain_page(Description(subject), f"{len(subject):,} states")


def _report_of(subject: Any) -> str:
    solution = solution_of(subject)
    summary = subject.summary if isinstance(subject, Run) else solution.summary(crosschecked(solution))
    return crawl_page(summary, report_contents(solution), link_contents(solution))
