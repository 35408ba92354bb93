"""What the crawl model did, in a line."""

from collections.abc import Mapping
from typing import Any

_NOFOLLOW = {"evaporate": "nofollow links pass no rank", "drop": "nofollow links dropped", "keep": "nofollow ignored"}
_OUTSIDE = {"evaporate": "take a share but are no pages", "drop": "dropped", "keep": "kept as pages"}


def model_line(summary: Mapping[str, Any]) -> str | None:
    """From a run's summary. None if its links were taken literally."""
    counts = summary.get("model")
    if counts is None:
        return None
    settings = summary["settings"]
    parts = [
        f"{name} ({counts[f'{name}_folded']:,}) folded" if settings[name] == "fold" else f"{name} kept"
        for name in ("redirects", "canonicals")
    ]
    parts.append("self-links dropped" if settings["self_links"] == "drop" else "self-links kept")
    parts.append("repeats count once" if settings["repeats"] == "collapse" else "repeats all count")
    parts.append(_NOFOLLOW[settings["nofollow"]])
    parts.append(f"outside URLs ({counts['outside_urls']:,}) {_OUTSIDE[settings['outside']]}")
    if weights := settings["position_weights"]:
        parts.append(", ".join(f"{name} links weigh {weight:g}" for name, weight in weights.items()))
    return "; ".join(parts)
