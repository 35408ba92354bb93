"""The files of a stored graph and of its scores, and the one way to load them, during a run or after it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK, Block, block_count
from crawlrank.graphs.blocks.outflow import Outflow
from crawlrank.graphs.blocks.packed import PackedBlocks, packed_arrays
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.iteration.local_blocks import Iteration
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.joined import Joined
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.measured import Measured
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.front_coding import FrontCoded
from crawlrank.graphs.names.name_table import NameTable, Part
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.settings import Settings
from crawlrank.graphs.structure.analysis import GraphStructure
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings, ModelSettings
from crawlrank.pipeline.runs.metadata import GraphMetadata, SiteSizes
from crawlrank.pipeline.runs.run_folder import SCORES, STRUCTURE, damage_to
from crawlrank.pipeline.runs.site_files import load_site
from crawlrank.pipeline.storage.array_files import Batches, OnFirstUse
from crawlrank.pipeline.storage.store import Store, check


@dataclass(frozen=True)
class GraphFiles:
    """Where a graph is. This is small enough to send to a task, which then calls `load`."""

    store: Store
    pages: int
    name_parts: int
    block_pages: int = BLOCK
    settings: ModelSettings = field(default_factory=ModelSettings.model_construct)
    crawled: bool = False
    is_crawl: bool = False
    site: SiteSizes | None = None
    allocator: Allocator = field(default_factory=Allocator)
    reversed_names: bool = False
    # Only of a finished run, whose files are checked as they are read. A stage checks its files beforehand.
    run_name: str = ""
    checksums: Mapping[str, str] | None = None

    @classmethod
    def of(cls, store: Store, metadata: GraphMetadata, settings: Settings, allocator: Allocator) -> Self:
        """`settings` are the run's. The input may have made the graph undirected where they did not."""
        model = settings.subset(ModelSettings).with_defaults(metadata.is_crawl)
        model = model.model_copy(update={"undirected": metadata.undirected})
        sizes = metadata.pages, metadata.name_parts, metadata.block_pages
        crawl = metadata.crawled, metadata.is_crawl, metadata.site
        return cls(store, *sizes, model, *crawl, allocator, reversed_names=metadata.reversed_names)

    def load(self, threads: int | None = None) -> BlockGraph:
        """No file is mapped until something in it is needed."""
        blocks = PackedBlocks(OnFirstUse(self._stored_block, block_count(self.pages)), self.allocator)
        site = None
        if self.site is not None:
            site = load_site(self._file, self.site, self.settings, self.is_crawl)
            site = replace(site, allocator=self.allocator, threads=threads)
        label_index = LabelIndex(self.names(), self.settings.subset(GraphSettings), site=site)
        has_structure = self.checksums is None or STRUCTURE in self.checksums  # format 1 did not store it
        return BlockGraph(
            self.pages,
            label_index,
            blocks,
            threads,
            self.allocator,
            self.settings.subset(CrawlSettings) if self.crawled else None,
            self.is_crawl,
            load_outflow=self._outflow,
            load_structure=self._structure if has_structure else None,
        )

    def names(self) -> NameTable:
        parts = OnFirstUse(lambda part: _name_part(self._file(name_file(part))), self.name_parts)
        return NameTable(parts, self.reversed_names)

    def save_block(self, block: Block) -> None:
        self.store.save(_block_file(block.first // BLOCK), **packed_arrays(block, self.allocator))

    def save_outflow(self, outflow: Outflow) -> None:
        self.store.save("outflow.arrow", **outflow._asdict())

    def save_structure(self, structure: GraphStructure) -> None:
        """The out-degrees are in the outflow already."""
        folder, name = STRUCTURE.split("/")
        (self.store / folder).save(name, **structure._asdict() | {"out_degree": None})

    def _stored_block(self, index: int) -> dict[str, Array]:
        if self.block_pages != BLOCK:
            raise InputError(
                f"{self.run_name}: its graph is stored in blocks of {self.block_pages:,} pages, and this crawlrank "
                f"reads blocks of {BLOCK:,}. Run the ranking again"
            )
        return self._file(_block_file(index)).arrays()

    def _outflow(self) -> Outflow:
        return Outflow(**self._file("outflow.arrow").arrays())

    def _structure(self, out_degree: Array) -> GraphStructure:
        return GraphStructure(out_degree=out_degree, **self._file(STRUCTURE).arrays())

    def _file(self, name: str) -> Batches:
        if self.checksums is None:
            return Batches(self.store.mapped(name))
        with damage_to(self.run_name, f"graph's {name}"):
            content = self.store.mapped(name).read_buffer()
            check(content, self.checksums[name])
            return Batches(content)


@dataclass(frozen=True)
class SolutionFiles:
    """Where a graph and its scores are."""

    graph: GraphFiles
    settings: RankSettings
    read_scores: Callable[[], pa.BufferReader]  # gives the content of `scores.arrow`
    is_seeded: bool
    error_bound: float
    iterations: Sequence[Iteration]
    figures: dict[str, Any] | None = None  # once the summary has them
    read_joined: Callable[[], pa.BufferReader] | None = None  # gives that of `joined.arrow`, if tables were joined
    measures: Mapping[str, Measured] = field(default_factory=dict)

    def load(self) -> Solution:
        stored = Batches(self.read_scores()).arrays()
        read_joined = self.read_joined
        with damage_to(self.graph.run_name, SCORES):
            seeds = Seeds(stored["seed_pages"], stored["seed_shares"]) if self.is_seeded else None
        return Solution(
            self.graph.load(),
            self.settings,
            JumpModel.from_settings(self.settings, self.graph.pages, seeds),
            stored["scores"],
            self.error_bound,
            self.iterations,
            saved_order=stored.get("order"),  # format 1 did not store it
            saved_figures=self.figures,
            load_joined=None if read_joined is None else lambda: Joined.from_arrays(Batches(read_joined()).columns()),
            measures=self.measures,
        )


def name_file(part: int) -> str:
    return f"names-{part:05}.arrow"


def save_name_part(store: Store, part: int, names: pa.Array) -> None:
    store.save(name_file(part), **(vars(FrontCoded.of(names)) if names.type == TEXT else {"names": names}))


def load_name_part(store: Store, part: int) -> pa.Array:
    return next(NameTable([_name_part(Batches(store.mapped(name_file(part))))]).stored_parts)


def _name_part(file: Batches) -> Part:
    """Integers are stored as they are, and so was text in formats 1 and 2."""
    columns = file.columns()
    return columns["names"] if "names" in columns else FrontCoded(**file.arrays())


def _block_file(index: int) -> str:
    return f"links-{index:05}.arrow"
