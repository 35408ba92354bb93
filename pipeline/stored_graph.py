"""The files of `graph/`: link blocks, the name table and each page's outflow."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from crawlrank.graphs.blocks import BLOCK, Block, block_count
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.kernel import Array, Room
from crawlrank.graphs.name_table import NameTable
from crawlrank.graphs.naming import Naming
from crawlrank.graphs.outflow import Outflow
from crawlrank.graphs.prepared import Prepared
from crawlrank.graphs.settings import GraphSettings
from crawlrank.graphs.structure.anatomy import Anatomy
from crawlrank.pipeline.array_files import Batches
from crawlrank.pipeline.fingerprints import check_record
from crawlrank.pipeline.run_folder import DONE, damage_to
from crawlrank.pipeline.store import Store, check


@dataclass(frozen=True)
class StoredGraph:
    store: Store
    pages: int
    name_parts: int
    run: str = ""
    seals: Mapping[str, str] | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)  # of a published graph, as its done.json has them

    @classmethod
    def of(cls, store: Store, facts: Mapping[str, Any]) -> Self:
        """As the partition stage has just written or checked it."""
        return cls(store, facts["pages"], facts["name_parts"])

    @classmethod
    def published(cls, store: Store, run: str, checksum: str | None = None) -> Self:
        """That of an earlier run, whose manifest gives the `checksum` of done.json. Each file is checked when read."""
        with damage_to(run, f"graph's {DONE}"):
            content = store.reading(DONE).read()
            if checksum is not None:
                check(content, checksum)
            record = dict(json.loads(content))
            check_record(record)
            facts = record["facts"]
            return cls(store, facts["pages"], facts["name_parts"], run, record["files"], facts)

    def save_block(self, block: Block) -> None:
        name = f"links-{block.first // BLOCK:05}.arrow"
        self.store.save(
            name, offsets=block.offsets, sources=block.sources, weights=block.weights, evaporating=block.evaporating
        )

    def block(self, index: int) -> Block:
        block_pages = self.facts.get("block_pages", BLOCK)
        if block_pages != BLOCK:
            raise InputError(
                f"{self.run}: its graph is stored in blocks of {block_pages:,} pages, and this crawlrank reads "
                f"blocks of {BLOCK:,}. Run the ranking again"
            )
        arrays = self._file(f"links-{index:05}.arrow").arrays()
        return Block(
            index * BLOCK, arrays["offsets"], arrays["sources"], arrays.get("weights"), arrays.get("evaporating")
        )

    def blocks(self) -> list[Block]:
        return [self.block(index) for index in range(block_count(self.pages))]

    def names(self) -> NameTable:
        return NameTable([self._file(name_file(part)).columns()["names"] for part in range(self.name_parts)])

    def save_outflow(self, outflow: Outflow) -> None:
        self.store.save("outflow.arrow", **outflow._asdict())

    def outflow(self) -> Outflow:
        return Outflow(**self._file("outflow.arrow").arrays())

    def _file(self, name: str) -> Batches:
        if self.seals is None:
            return Batches(self.store.mapped(name))
        with damage_to(self.run, f"graph's {name}"):
            content = self.store.mapped(name).read_buffer()
            check(content, self.seals[name])
            return Batches(content)


class OpenedGraph(Prepared):
    """A stored graph, of which each file is mapped once, on first use. `anatomy` takes the out-degrees."""

    def __init__(
        self, files: StoredGraph, settings: GraphSettings, room: Room, anatomy: Callable[[Array], Anatomy]
    ) -> None:
        self.naming, self.threads, self.room = Naming(files.names(), settings), None, room
        self._files, self._anatomy = files, anatomy

    @cached_property
    def blocks(self) -> Sequence[Block]:  # type: ignore[override]
        return self._files.blocks()

    @cached_property
    def outflow(self) -> Outflow:
        return self._files.outflow()

    @cached_property
    def anatomy(self) -> Anatomy:
        return self._anatomy(self.outflow.degree)


def name_file(part: int) -> str:
    return f"names-{part:05}.arrow"
