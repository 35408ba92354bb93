"""The one family of exceptions. The command line turns each kind into its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class CrawlrankError(Exception):
    """The base of all crawlrank's errors. The message is written for the user.

    Examples
    --------
    >>> try:
    ...     crawlrank.open_run("nowhere")
    ... except crawlrank.CrawlrankError as error:
    ...     print(error)
    nowhere: no finished run is there. Name the folder that was given to --out
    """


class InputError(CrawlrankError, ValueError):
    """Bad links, names or settings. It is also a `ValueError`.

    Examples
    --------
    >>> try:
    ...     crawlrank.pagerank({"source": ["a"], "target": ["b"]}, damping=2)
    ... except crawlrank.InputError as error:
    ...     print(error)
    damping cannot be 2: ...
    """


class Absent(InputError):
    """An input is not there."""


class Busy(InputError):
    """Something is in use, changing or out of reach, and the same request may succeed later."""


class CheckError(CrawlrankError):
    """A result was computed, and failed a check: the error bound, the cross-check or a quality gate.

    Examples
    --------
    >>> _ = crawlrank.run("examples/crawl.csv", "results")
    >>> pd.read_csv("examples/crawl.csv").head(5).to_csv("cut-short.csv", index=False)
    >>> try:
    ...     crawlrank.run("cut-short.csv", "results", max_link_change=0.5)
    ... except crawlrank.CheckError as error:
    ...     print(error)
    a quality gate failed against results, so nothing was published: ...
    """


class ConvergenceError(CheckError):
    """The iterations ran out before the error bound reached `tol`.

    Attributes
    ----------
    residual : float
        The L1 change that the last plain power step made.

    Examples
    --------
    >>> try:
    ...     crawlrank.pagerank(pd.read_csv("examples/crawl.csv"), method="power", max_iterations=2)
    ... except crawlrank.ConvergenceError as error:
    ...     print(error.residual > 0)
    True
    """

    def __init__(self, message: str, residual: float = float("inf")) -> None:
        super().__init__(message)
        self.residual = residual


def shown(value: object) -> str:
    """A value as it appears in a message: quoted, escaped, and cut if very long."""
    text = repr(value)
    return text if len(text) <= 200 else f"{text[:200]}..."


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the choice nearest to a mistyped word, or nothing."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {shown(nearest[0])}?" if nearest else ""


def located(file: str, message: str, line: int | None = None) -> str:
    """A message that starts with the place of the fault."""
    return f"{file}: {message}" if line is None else f"{file}, line {line}: {message}"
