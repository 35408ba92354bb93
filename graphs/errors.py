"""The one family of exceptions. The command line turns each kind into its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class CrawlrankError(Exception):
    """A failure whose message is written for the user."""


class InputError(CrawlrankError, ValueError):
    """Bad links, names or settings."""


class Absent(InputError):
    """An input is not there."""


class Busy(InputError):
    """Something is in use, changing or out of reach, and the same request may succeed later."""


class CheckError(CrawlrankError):
    """A result was computed, and failed a check."""


class ConvergenceError(CheckError):
    """The iterations ran out before the error bound reached `tol`."""

    def __init__(self, message: str, residual: float = float("inf")) -> None:
        super().__init__(message)
        self.residual = residual  # the L1 change that the last plain step made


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
