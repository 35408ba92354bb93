"""Written by `make keywords` from the settings' definitions, for editors. Do not edit."""

from os import PathLike
from typing import Literal, TypedDict


class RunKeywords(TypedDict, total=False):
    node: str | None
    link: str | None
    key: str | None
    weight: str | int | None
    names: Literal["auto", "text"]
    format: str
    source: str | int | None
    target: str | int | None
    header: bool | None
    separator: Literal["tab", "comma", "semicolon", "pipe", "space"] | str | None
    quotes: bool | None
    decimal: Literal["point", "comma"] | None
    encoding: str
    nodes: str | PathLike[str] | None
    sheet: str | int | None
    bad_rows: Literal["stop", "skip"]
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
    damping: float
    tol: float
    max_iterations: int | None
    method: Literal["accelerated", "power"]
    iterations: int | None
    dangling: Literal["teleport", "uniform"]
    seeds: str | PathLike[str] | None
    warm_start: str | PathLike[str] | None
    measures: list[Literal["harmonic", "hits"]] | None
    harmonic_method: Literal["auto", "exact", "estimate"]
    harmonic_error: float
    harmonic_seed: int
    hits_tol: float
    hits_max_iterations: int
    join: list[str] | str | PathLike[str] | list[PathLike[str]] | None
    max_link_change: float | None
    max_dangling_change: float | None
    max_top_turnover: float | None
    max_unredirected_rank: float | None
    url_map: str | PathLike[str] | None
    gate_top: int
    baseline: str | PathLike[str] | None
    threads: int | None
    workers: int | None
    scheduler: str | object | None


class DatabaseRankKeywords(TypedDict, total=False):
    node: str | None
    link: str | None
    key: str | None
    weight: str | int | None
    prefix: str
    overwrite: bool
    commit_every: int | None
    repeats: Literal["count", "collapse"] | None
    self_links: Literal["keep", "drop"] | None
    undirected: bool
    reverse: bool
    damping: float
    tol: float
    max_iterations: int | None
    method: Literal["accelerated", "power"]
    iterations: int | None
    dangling: Literal["teleport", "uniform"]
    threads: int | None
    write: bool


class WriteKeywords(TypedDict, total=False):
    node: str | None
    link: str | None
    key: str | None
    weight: str | int | None
    prefix: str
    overwrite: bool
    commit_every: int | None


class LoadKeywords(TypedDict, total=False):
    node: str
    link: str
    key: str | None
    overwrite: bool


class PluginKeywords(TypedDict, total=False):
    node: str | None
    link: str | None
    key: str | None
    weight: str | int | None
    repeats: Literal["count", "collapse"] | None
    self_links: Literal["keep", "drop"] | None
    undirected: bool
    reverse: bool
    damping: float
    tol: float
    max_iterations: int | None
    method: Literal["accelerated", "power"]
    iterations: int | None
    dangling: Literal["teleport", "uniform"]
    threads: int | None
