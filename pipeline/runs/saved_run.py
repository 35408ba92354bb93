"""`Run`, and the public functions that open and compare runs."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from crawlrank.graphs.api.ranking import Questions, Ranking, solution_of
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.frames import as_frame
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.runs.run_files import RunFiles
from crawlrank.pipeline.runs.run_folder import RunFolder

if TYPE_CHECKING:
    import pandas as pd

    from crawlrank.graphs.model.solution import Solution
    from crawlrank.graphs.questions.change.compare import Comparison


class Run(Questions):
    """A finished run, as `run` and `open_run` return it.

    Tables are read on first use, and checked as they are read. Threads may share a run.

    Attributes
    ----------
    path : str
        The run's folder, without any credentials.
    summary : dict
        The content of ``summary.json``.

    Examples
    --------
    >>> run = crawlrank.run("examples/crawl.csv", "results")
    >>> run.summary["nodes"], len(run.ranks)
    (23, 23)
    """

    def __init__(self, folder: RunFolder) -> None:
        if not isinstance(folder, RunFolder):
            raise InputError("open a run's folder with crawlrank.open_run")
        self._files = RunFiles(folder)
        self.path = self._files.path
        self.summary = self._files.summary

    @cached_property
    def ranks(self) -> "pd.DataFrame":
        """A row per page, best first."""
        return self._files.frame("ranks.parquet")

    @cached_property
    def components(self) -> "pd.DataFrame":
        """A row per strong component that holds a cycle, largest first."""
        return self._files.frame("components.parquet")

    @cached_property
    def residuals(self) -> "pd.DataFrame":
        """A row per iteration."""
        return self._files.residual_table().to_pandas()

    def top(self, count: int = 10) -> "pd.DataFrame":
        """Return the best pages, without reading the rest.

        Parameters
        ----------
        count : int, default 10
            How many.

        Returns
        -------
        DataFrame
            The first rows of `ranks`.

        Raises
        ------
        InputError
            If `count` is below 1, or the table is damaged.

        Examples
        --------
        >>> run = crawlrank.run("examples/crawl.csv", "results")
        >>> run.top(2)["node"].tolist()
        ['https://shop.example/basket', 'https://shop.example/checkout']
        """
        return as_frame(self._files.head("ranks.parquet", count))

    @cached_property
    def _solution(self) -> "Solution":  # type: ignore[override]
        return self._files.load_solution()

    def __repr__(self) -> str:
        return "<Run in {0}: {nodes:,} pages, {links:,} links, error at most {error_bound:.1e}>".format(
            self.path, **self.summary
        )

    def _repr_html_(self) -> str:
        from crawlrank.graphs.questions.answer import notebook_view

        return notebook_view(repr(self)[1:-1], self.top())


def open_run(path: str | os.PathLike[str]) -> Run:
    """Open the results of an earlier run.

    Parameters
    ----------
    path : path
        The folder that was given as `out`, on disk or on S3.

    Returns
    -------
    Run

    Raises
    ------
    InputError
        If the folder holds no finished run, a damaged one, or one of a newer format.

    Examples
    --------
    >>> _ = crawlrank.run("examples/crawl.csv", "results")
    >>> crawlrank.open_run("results").summary["links"]
    36
    """
    folder = RunFolder(path)
    with storage_errors():
        folder.finish_interrupted()
        return Run(folder)


def files_of(run: Run) -> RunFiles:
    """For crawlrank's own code, which reads more of a run than `Run` shows."""
    return run._files


def opened(given: Any) -> Any:
    """The run in a folder, or else what was given."""
    return open_run(given) if isinstance(given, str | os.PathLike) else given


def compare(old: Any, new: Any, *, url_map: Any = None) -> "Comparison":
    """Find what changed between two rankings, whose pages are joined by name and through the new crawl's redirects.

    Parameters
    ----------
    old, new : Run, path, Ranking or Graph
        A path names a run's folder. A `Graph` is ranked with the default settings.
    url_map : dict, list of pairs or table, optional
        Old URLs and their new ones, for moves that the new crawl does not show.

    Returns
    -------
    Comparison
        A summary, and tables of the pages that rose, fell, moved, came and went.

    Raises
    ------
    InputError
        If either is none of these, or its run is damaged.

    Examples
    --------
    >>> old = crawlrank.Graph.from_edges({"source": ["a", "b"], "target": ["b", "a"]})
    >>> new = crawlrank.Graph.from_edges({"source": ["a", "b", "b"], "target": ["b", "a", "c"]})
    >>> sorted(crawlrank.compare(old, new).pages["node"])
    ['a', 'b']
    """
    from crawlrank.graphs.interpreters.link_lists import LinkLists
    from crawlrank.graphs.questions.change.compare import Comparison

    moves = url_map if url_map is None or isinstance(url_map, LinkLists) else LinkLists.moves(url_map)
    old, new = opened(old), opened(new)
    names = getattr(old, "path", "the old ranking"), getattr(new, "path", "the new ranking")
    old_solution = solution_of(old)
    new_solution = solution_of(new)
    return Comparison(old_solution, new_solution, names, Ranking(new_solution), moves)
