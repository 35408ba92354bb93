"""A measure's summary in words, for the log and for answers."""

from typing import Any

NOT_UNIQUE = (
    "Hubs and authorities are not unique: separate parts of the graph tie for the leading eigenvalue. "
    "These are the scores that equal hub scores lead to."
)


def outcome_of(summary: dict[str, Any]) -> str:
    if summary["method"] == "exact":
        return "exact"
    if summary["method"] == "estimate":
        return f"estimated, with a relative standard error of at most {summary['error']:.1%} for each page"
    return f"{summary['iterations']:,} iterations, residual {summary['residual']:.1e}"


def notes_on(summary: dict[str, Any]) -> list[str]:
    """What a user must be warned of."""
    return [] if summary.get("unique", True) else [NOT_UNIQUE]
