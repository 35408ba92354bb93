"""The files of a stored graph and of its scores, and the one way to load them, during a run or after it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self, TypeVar

import pyarrow as pa

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK, Block, block_count
from crawlrank.graphs.blocks.outflow import Outflow
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.rank.solve import Iteration
from crawlrank.graphs.settings import Settings
from crawlrank.graphs.structure.analysis import GraphStructure
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings
from crawlrank.pipeline.runs.metadata import GraphMetadata
from crawlrank.pipeline.runs.run_folder import SCORES, STRUCTURE, damage_to
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.store import Store, check

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class GraphFiles:
    """Where a graph is. This is small enough to send to a task, which then calls `load`."""

    store: Store
    pages: int
    name_parts: int
    block_pages: int = BLOCK
    settings: GraphSettings = field(default_factory=GraphSettings.model_construct)
    crawl_settings: CrawlSettings | None = None
    allocator: Allocator = field(default_factory=Allocator)
    # Only of a finished run, whose files are checked as they are read. A stage checks its files beforehand.
    run_name: str = ""
    checksums: Mapping[str, str] | None = None

    @classmethod
    def of(cls, store: Store, metadata: GraphMetadata, settings: Settings, allocator: Allocator) -> Self:
        """`settings` are the run's. The input may have made the graph undirected where they did not."""
        graph_settings = settings.subset(GraphSettings).model_copy(update={"undirected": metadata.undirected})
        crawl_settings = settings.subset(CrawlSettings) if metadata.crawled else None
        sizes = metadata.pages, metadata.name_parts, metadata.block_pages
        return cls(store, *sizes, graph_settings, crawl_settings, allocator)

    def load(self, threads: int | None = None) -> BlockGraph:
        """No file is mapped until something in it is needed."""
        blocks = _OnFirstUse(self._block, block_count(self.pages))
        label_index = LabelIndex(self.names(), self.settings)
        has_structure = self.checksums is None or STRUCTURE in self.checksums  # format 1 did not store it
        return BlockGraph(
            self.pages,
            label_index,
            blocks,
            threads,
            self.allocator,
            self.crawl_settings,
            load_outflow=self._outflow,
            load_structure=self._structure if has_structure else None,
        )

    def names(self) -> NameTable:
        return NameTable(_OnFirstUse(lambda part: self._file(name_file(part)).columns()["names"], self.name_parts))

    def save_block(self, block: Block) -> None:
        self.store.save(
            _block_file(block.first // BLOCK),
            offsets=block.offsets,
            sources=block.sources,
            weights=block.weights,
            evaporating=block.evaporating,
        )

    def save_outflow(self, outflow: Outflow) -> None:
        self.store.save("outflow.arrow", **outflow._asdict())

    def save_structure(self, structure: GraphStructure) -> None:
        """The out-degrees are in the outflow already."""
        folder, name = STRUCTURE.split("/")
        (self.store / folder).save(name, **structure._asdict() | {"out_degree": None})

    def _block(self, index: int) -> Block:
        if self.block_pages != BLOCK:
            raise InputError(
                f"{self.run_name}: its graph is stored in blocks of {self.block_pages:,} pages, and this crawlrank "
                f"reads blocks of {BLOCK:,}. Run the ranking again"
            )
        arrays = self._file(_block_file(index)).arrays()
        return Block(
            index * BLOCK, arrays["offsets"], arrays["sources"], arrays.get("weights"), arrays.get("evaporating")
        )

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

    def load(self) -> Solution:
        stored = Batches(self.read_scores()).arrays()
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
        )


class _OnFirstUse(Sequence[_Item]):
    """A list whose items are each loaded when they are first asked for."""

    def __init__(self, load: Callable[[int], _Item], count: int) -> None:
        self._load = cache(load)
        self._indices = range(count)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._load(each) for each in self._indices[index]]
        return self._load(self._indices[index])


def name_file(part: int) -> str:
    return f"names-{part:05}.arrow"


def _block_file(index: int) -> str:
    return f"links-{index:05}.arrow"
