"""The files of `graph/`: link blocks, the name table and each page's outflow."""

from dataclasses import dataclass

from crawlrank.graphs.blocks import BLOCK, Block, block_count
from crawlrank.graphs.names import NameTable
from crawlrank.graphs.outflow import Outflow
from crawlrank.pipeline.run_folder import DONE
from crawlrank.pipeline.store import Store


@dataclass(frozen=True)
class StoredGraph:
    store: Store
    pages: int
    name_parts: int

    @classmethod
    def at(cls, store: Store) -> "StoredGraph":
        facts = store.load_json(DONE)["facts"]
        return cls(store, facts["pages"], facts["name_parts"])

    def save_block(self, block: Block) -> None:
        name = f"links-{block.first // BLOCK:05}.arrow"
        self.store.save(
            name, offsets=block.offsets, sources=block.sources, weights=block.weights, evaporating=block.evaporating
        )

    def block(self, index: int) -> Block:
        arrays = self.store.load(f"links-{index:05}.arrow")
        return Block(
            index * BLOCK, arrays["offsets"], arrays["sources"], arrays.get("weights"), arrays.get("evaporating")
        )

    def blocks(self) -> list[Block]:
        return [self.block(index) for index in range(block_count(self.pages))]

    def names(self) -> NameTable:
        return NameTable([self.store.load_columns(name_file(part))["names"] for part in range(self.name_parts)])

    def save_outflow(self, outflow: Outflow) -> None:
        self.store.save("outflow.arrow", **outflow._asdict())

    def outflow(self) -> Outflow:
        return Outflow(**self.store.load("outflow.arrow"))


def name_file(part: int) -> str:
    return f"names-{part:05}.arrow"
