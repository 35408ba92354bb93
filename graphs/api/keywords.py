"""Written by `make keywords` from the settings' definitions, for editors. Do not edit."""

from typing import Literal, TypedDict


class BuildKeywords(TypedDict, total=False):
    repeats: Literal["count", "collapse"] | None
    self_links: Literal["keep", "drop"] | None
    undirected: bool
    reverse: bool
    level: Literal["page", "host", "domain"]
    site: str | None
    outside: Literal["evaporate", "keep", "drop"] | None
    normalize_urls: bool
    threads: int | None


class TableKeywords(TypedDict, total=False):
    names: Literal["auto", "text"]
    format: Literal["auto", "csv", "screaming-frog", "advertools"]
    repeats: Literal["count", "collapse"] | None
    self_links: Literal["keep", "drop"] | None
    undirected: bool
    reverse: bool
    level: Literal["page", "host", "domain"]
    site: str | None
    outside: Literal["evaporate", "keep", "drop"] | None
    normalize_urls: bool
    threads: int | None
    nofollow: Literal["evaporate", "keep", "drop"] | None
    redirects: Literal["fold", "keep"]
    canonicals: Literal["fold", "keep"] | None
    position_weights: dict[str, float] | str | None
    start: str | None


class SolveKeywords(TypedDict, total=False):
    max_iterations: int | None
    method: Literal["accelerated", "power"]
    iterations: int | None
    dangling: Literal["teleport", "uniform"]
    threads: int | None


class PagerankKeywords(TypedDict, total=False):
    damping: float
    tol: float
    max_iterations: int | None
    method: Literal["accelerated", "power"]
    iterations: int | None
    dangling: Literal["teleport", "uniform"]
    threads: int | None
    names: Literal["auto", "text"]
    format: Literal["auto", "csv", "screaming-frog", "advertools"]
    repeats: Literal["count", "collapse"] | None
    self_links: Literal["keep", "drop"] | None
    undirected: bool
    reverse: bool
    level: Literal["page", "host", "domain"]
    site: str | None
    outside: Literal["evaporate", "keep", "drop"] | None
    normalize_urls: bool
    nofollow: Literal["evaporate", "keep", "drop"] | None
    redirects: Literal["fold", "keep"]
    canonicals: Literal["fold", "keep"] | None
    position_weights: dict[str, float] | str | None
    start: str | None
