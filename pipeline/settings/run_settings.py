"""All settings of a run. The command line and `config.yaml` are derived from these definitions."""

import codecs
import os
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.measures.settings import MEASURE_SETTINGS, HarmonicMethod, HarmonicSettings, HitsSettings
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.settings import Settings, ThreadSettings
from crawlrank.graphs.tables.settings import NameSettings
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings
from crawlrank.pipeline.settings.formats import FORMAT_NAMES


def _as_path(given: Any) -> Any:
    if not isinstance(given, str | bytes | os.PathLike):
        raise ValueError("it should be the path or URL of a file or a folder")
    return os.fspath(given)


Location = Annotated[str, Field(min_length=1), BeforeValidator(_as_path)]
Column = Annotated[str, BeforeValidator(lambda it: str(it) if type(it) is int else it)]

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def _setting(default: Any, metavar: str, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"metavar": metavar}, **limits)


def _listed(inputs: Any) -> Any:
    if hasattr(inputs, "columns"):
        raise ValueError("these must be files. A table in memory is ranked by crawlrank.pagerank")
    return [inputs] if isinstance(inputs, str | os.PathLike) else inputs


def _listed_tables(tables: Any) -> Any:
    if hasattr(tables, "columns"):
        raise ValueError("these must be files. A table in memory is joined by a run's method join")
    return _listed(tables)


def _listed_measures(given: Any) -> Any:
    """From one name or a list, where any item may be several names with commas between. Their order means nothing."""
    items = [given] if isinstance(given, str) else given
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return given
    names = {name.strip() for item in items for name in item.split(",")}
    if not names <= set(MEASURE_SETTINGS):
        raise ValueError(f"the measures are {' and '.join(MEASURE_SETTINGS)}")
    return sorted(names)


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise ValueError("there is no such text encoding") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _registered(name: str) -> str:
    if name not in FORMAT_NAMES:
        raise ValueError(f"it should be one of {', '.join(FORMAT_NAMES)}")
    return name


Encoding = Annotated[str, AfterValidator(_known)]
_ENCODING = _setting("utf-8", "NAME", "The text encoding, such as cp1252. A byte-order mark beats it.")


class DatabaseSettings(Settings):
    """Which graph of a database is read."""

    node: str | None = _setting(None, "NAME", "A database's node table or label, if it has several.")
    link: str | None = _setting(None, "NAME", "A database's link table or type, if it has several.")
    key: str | None = _setting(
        None, "NAME", "The property that names a database's nodes. By default, the primary key, or a url."
    )
    weight: Column | None = _setting(
        None, "COL", "The column or property of link weights, or 'none'. By default, one called 'weight'."
    )

    @field_validator("weight", mode="before")
    @classmethod
    def _false_is_none(cls, weight: Any) -> Any:
        """`pagerank` spells it so."""
        return "none" if weight is False else weight


class WriteSettings(DatabaseSettings):
    """How results are put onto a database's nodes."""

    prefix: str = _setting("", "TEXT", "Put this before the names of the properties.")
    overwrite: bool = Field(False, description="Replace properties that crawlrank did not make.")
    commit_every: int | None = Field(
        None, ge=1, description="On a server, commit after so many nodes, and not once for all."
    )


class DatabaseRankSettings(ThreadSettings, RankSettings, LinkSettings, WriteSettings):
    """All settings of `db rank`."""

    write: bool = Field(True, description="Whether to write the results onto the nodes. By default they are.")


class LoadSettings(Settings):
    """The tables that `db load` makes."""

    node: str = _setting("Page", "NAME", "The node table.")
    link: str = _setting("Link", "NAME", "The link table.")
    key: str | None = _setting(None, "NAME", "The primary key. By default url, or id where names are integers.")
    overwrite: bool = Field(
        False, description="Replace tables that crawlrank did not make, or that have changed since."
    )


class InputSettings(NameSettings, DatabaseSettings):
    """How files are read."""

    format: Annotated[str, AfterValidator(_registered)] = _setting(
        "auto", "NAME", f"What kind of files the inputs are. One of: {', '.join(FORMAT_NAMES)}."
    )
    source: Column | None = _setting(None, "COL", "The column of linking pages: its heading, or its number from 1.")
    target: Column | None = _setting(None, "COL", "The column of linked pages.")
    header: bool | None = Field(None, description="Whether the first row names the columns. Detected by default.")
    separator: Literal["tab", "comma", "semicolon", "pipe", "space"] | None = _setting(
        None, "NAME", "What stands between fields. Detected by default."
    )
    quotes: bool | None = Field(None, description='Whether "quotes" enclose fields, or are text. Detected by default.')
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark of weights. The other one then separates thousands."
    )
    encoding: Encoding = _ENCODING
    nodes: Location | None = _setting(None, "FILE", "A file of pages to include even if they have no links.")
    sheet: Column | None = _setting(
        None, "NAME", "The sheet of a workbook, if several could hold the links; or * for all."
    )
    bad_rows: Literal["stop", "skip"] = Field(
        "stop", description="Stop at a bad row, or list it in bad_rows.jsonl and go on."
    )

    @field_validator("separator", mode="before")
    @classmethod
    def _named(cls, separator: Any) -> Any:
        return next((name for name, sign in SEPARATORS.items() if separator in (sign, repr(sign)[1:-1])), separator)


class ChainFileSettings(Settings):
    """How a Markov chain's file is read."""

    kind: Literal["auto", "matrix", "transitions", "events", "lines", "states", "words", "letters"] = _setting(
        "auto", "NAME", "What the file holds."
    )
    normalize: bool = Field(False, description="Divide each row by its sum: for rounded numbers, or counts.")
    sequence: str | None = _setting(None, "COL", "For events: the column that says whose they are.")
    time: str | None = _setting(None, "COL", "For events: the column that orders them.")
    state: str | None = _setting(None, "COL", "For events: the column of states.")
    encoding: Encoding = _ENCODING


class RunRankSettings(RankSettings):
    """What is solved, and how well."""

    seeds: Location | None = _setting(
        None, "FILE", "A file of the only pages to jump to: a name a line, with an optional weight."
    )
    warm_start: Location | None = _setting(None, "RUN", "An earlier run's folder, whose scores to start from.")


def _as_in(group: type[Settings], name: str) -> Any:
    return group.model_fields[name]


class MeasureSettings(Settings):
    """What is worked out besides PageRank. A measure's own settings have its name before theirs."""

    measures: Annotated[list[Literal["harmonic", "hits"]] | None, BeforeValidator(_listed_measures)] = _setting(
        None, "NAME", "Further columns: harmonic (centrality), or hits (hub and authority). May be repeated."
    )
    harmonic_method: HarmonicMethod = _as_in(HarmonicSettings, "method")
    harmonic_error: float = _as_in(HarmonicSettings, "error")
    harmonic_seed: int = _as_in(HarmonicSettings, "seed")
    hits_tol: float = _as_in(HitsSettings, "tol")
    hits_max_iterations: int = _as_in(HitsSettings, "max_iterations")

    def of_measure(self, measure: str) -> HarmonicSettings | HitsSettings:
        group = MEASURE_SETTINGS[measure]
        return group.model_construct(**{name: getattr(self, f"{measure}_{name}") for name in group.model_fields})


class JoinSettings(Settings):
    """What is added to the pages."""

    join: Annotated[list[Location] | None, BeforeValidator(_listed_tables)] = _setting(
        None, "FILE", "A table by URL, whose columns are joined to the pages. May be repeated."
    )


class GateSettings(Settings):
    """Limits on the change from the previous run. One that is passed fails the run before it publishes."""

    max_link_change: float | None = _setting(
        None, "SHARE", "The most that the number of links may change by: 0.2 is 20%.", ge=0
    )
    max_dangling_change: float | None = _setting(
        None, "SHARE", "The most that the dangling share of the pages may move by.", ge=0, le=1
    )
    max_top_turnover: float | None = _setting(None, "SHARE", "The most of the top pages that may drop out.", ge=0, le=1)
    max_unredirected_rank: float | None = _setting(
        None, "SHARE", "The most rank that old URLs may lose for want of a redirect.", ge=0, le=1
    )
    url_map: Location | None = _setting(None, "FILE", "For the gates: a table of old URLs and their new ones.")
    gate_top: int = Field(100, ge=1, le=1_000_000, description="How many pages count as the top.")
    baseline: Location | None = _setting(
        None, "RUN", "The previous run's folder. By default, the one in --out, or else the warm start."
    )


class EngineSettings(ThreadSettings):
    """Where the work is done: one of these."""

    workers: int | None = Field(None, ge=1, le=256, description="Start this many worker processes on this machine.")
    scheduler: str | None = _setting(None, "ADDRESS", "Use a running Dask cluster, such as tcp://host:8786.")

    @model_validator(mode="after")
    def _one_engine(self) -> Self:
        if len(given := [name for name in EngineSettings.model_fields if getattr(self, name)]) > 1:
            raise ValueError(f"{' and '.join(given)} cannot be given together")
        return self


class PlaceSettings(Settings):
    """What is read, and where results go."""

    inputs: Annotated[list[Location], BeforeValidator(_listed)] = Field(
        [], description="Files, folders, globs or URLs."
    )
    out: Location = _setting("runs/latest", "DIR", "The folder for the results.")


GROUPS: dict[str, type[Settings]] = {
    "Input": InputSettings,
    "Graph": GraphSettings,
    "Crawl formats": CrawlSettings,
    "Rank": RunRankSettings,
    "Measures": MeasureSettings,
    "Pages": JoinSettings,
    "Quality gates": GateSettings,
    "Engine": EngineSettings,
}


class RunSettings(
    EngineSettings,
    GateSettings,
    JoinSettings,
    MeasureSettings,
    RunRankSettings,
    CrawlSettings,
    GraphSettings,
    InputSettings,
    PlaceSettings,
):
    """Every setting."""
