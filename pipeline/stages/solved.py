"""A solved graph, as the last two stages need it. It is small enough to send to a task."""

from dataclasses import dataclass

from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.structure.anatomy import Anatomy
from crawlrank.graphs.tables import Ranked
from crawlrank.pipeline.stages.rank import load_ranked
from crawlrank.pipeline.stages.structure import load_anatomy
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


@dataclass(frozen=True)
class Solved:
    graph: StoredGraph
    surfer: Surfer
    structure_store: Store
    rank_store: Store
    error_bound: float

    def anatomy(self) -> Anatomy:
        return load_anatomy(self.graph, self.structure_store)

    def ranked(self) -> Ranked:
        return load_ranked(self.rank_store)
