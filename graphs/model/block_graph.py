"""A graph as blocks of in-links. Its arrays may be in memory, or mapped from a run's files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block, Links
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.blocks.outflow import Outflow, outflow
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.layout import Layout, lay_out
from crawlrank.graphs.rank.rank_blocks import RankBlocks
from crawlrank.graphs.rank.undamped import Undamped, undamped
from crawlrank.graphs.rank.warm import warm_scores
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.structure.analysis import GraphStructure, analyze_structure
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings


@dataclass(eq=False, repr=False)
class BlockGraph:
    """What follows from the links is worked out on first use, unless a `load_` function can read it."""

    pages: int
    label_index: LabelIndex
    blocks: Sequence[Block]
    threads: int | None = None
    allocator: Allocator = field(default_factory=Allocator)
    crawl_settings: CrawlSettings | None = None  # only if a crawler's rows were read; they do nothing to other links
    is_crawl: bool = False  # it is from an archive or a crawler's export, so its tables tell what the crawl knows
    load_outflow: Callable[[], Outflow] | None = None
    load_structure: Callable[[Array], GraphStructure] | None = None  # given the out-degrees

    @classmethod
    def numbered(cls, pages: int, batches: Iterable[Links], weighted: bool, undirected: bool = False) -> Self:
        """A graph in memory whose pages are named 0, 1, 2 and so on."""
        settings = GraphSettings(undirected=undirected).with_defaults(is_crawl=False)
        blocks = BlockBuilder(pages, settings, weighted).build_all(batches, Threads(None))
        return cls(pages, LabelIndex(NameTable([to_arrow(np.arange(pages))]), settings), blocks)

    def __len__(self) -> int:
        return self.pages

    @property
    def site(self) -> Site | None:
        return self.label_index.site

    @cached_property
    def outflow(self) -> Outflow:
        return self.load_outflow() if self.load_outflow else outflow(self.blocks)

    @cached_property
    def structure(self) -> GraphStructure:
        if self.load_structure:
            return self.load_structure(self.outflow.degree)
        return analyze_structure(self.blocks, self.outflow.degree, self.allocator.array, Threads(self.threads))

    @cached_property
    def layouts(self) -> dict[int, Layout]:
        """Of all blocks. They are kept, so that a further ranking costs only its iterations."""
        return self._lay_out(range(len(self.blocks)))

    def block_to_keep(self, index: int) -> Block:
        """For a caller that holds many blocks at once. Those that do not fit in memory go to scratch files."""
        block = self.blocks[index]
        return replace(block, **self.allocator.kept({"offsets": block.offsets, "sources": block.sources}))

    def undamped(self, jumps: JumpModel) -> Undamped:
        return undamped(self.blocks, self.structure, jumps, self.outflow.evaporating, self.allocator.array)

    def warm_start(self, earlier: Array, jumps: JumpModel) -> Array:
        """A start vector from earlier scores by page, which are 0 where there was none, and are overwritten."""
        return warm_scores(earlier, jumps, self.blocks, self.outflow.degree, self.allocator.array)

    def local_blocks(
        self,
        jumps: JumpModel,
        start: Array | None = None,
        threads: int | None = None,
        indices: Sequence[int] | None = None,
    ) -> RankBlocks:
        """Set up the solver on all blocks, or on those that one process of a cluster holds."""
        layouts = self.layouts if indices is None else self._lay_out(indices)
        return RankBlocks(layouts, self.outflow.degree, jumps, Threads(threads or self.threads), start)

    def _lay_out(self, indices: Sequence[int]) -> dict[int, Layout]:
        flow = self.outflow  # worked out once, before the threads start
        readers = [partial(self.blocks.__getitem__, index) for index in indices]
        layouts = Threads(self.threads)(lambda read_block: lay_out(read_block, flow, self.allocator), readers)
        return dict(zip(indices, layouts, strict=True))
