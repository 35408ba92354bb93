"""The stages of a run, and what each records about its work besides its files."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict


class Stage(StrEnum):
    """In the order in which they run."""

    INGEST = "ingest"
    PARTITION = "partition"
    STRUCTURE = "structure"
    RANK = "rank"
    CROSSCHECK = "crosscheck"
    GATES = "gates"
    # The measures run only on request. They may take long, so they wait until all else has passed.
    HARMONIC = "harmonic"
    HITS = "hits"
    PUBLISH = "publish"


MEASURE_STAGES = Stage.HARMONIC, Stage.HITS


class Metadata(BaseModel):
    """Each stage has a subclass. Those of the stages that a later run can reuse are stored in `done.json`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    outcome: str  # a few words for the log


class RowCounts(BaseModel):
    model_config = Metadata.model_config

    read: int
    used: int
    left_out: dict[str, int]  # by reason


class SiteSizes(BaseModel):
    """Of the files in which a graph keeps its site."""

    model_config = Metadata.model_config

    pages: int
    url_parts: int
    title_parts: int
    blocks: int  # of hyperlinks


class GraphMetadata(Metadata):
    """The partition stage's. It is published with the graph, so it is part of the stored format."""

    pages: int
    name_parts: int
    reversed_names: bool = False  # the names are hosts, stored and sorted as in `com.example.www`
    block_pages: int
    block_links: list[int]
    weighted: bool
    undirected: bool
    crawled: bool  # rows said which links are nofollow, so the crawl settings apply
    is_crawl: bool  # they were an archive's or a crawler's export's
    site: SiteSizes | None
    model: dict[str, int] | None  # as `summary.json` gives it
    rows: RowCounts
    inputs: list[dict[str, Any]]  # as `summary.json` lists them
    notes: list[str]
