"""A solved graph, as the last two stages need it. It is small enough to send to a task."""

from dataclasses import dataclass
from functools import partial

from crawlrank.graphs.kernel import Room
from crawlrank.graphs.prepared import Solution
from crawlrank.graphs.rank.solve import Iteration
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.pipeline.settings import RunSettings
from crawlrank.pipeline.stages.job import Done
from crawlrank.pipeline.stages.rank import load_ranked
from crawlrank.pipeline.stages.structure import load_anatomy
from crawlrank.pipeline.stored_graph import OpenedGraph, StoredGraph


@dataclass(frozen=True)
class Solved:
    graph: StoredGraph
    settings: RunSettings
    surfer: Surfer
    room: Room
    structured: Done
    ranked: Done

    def opened(self) -> Solution:
        graph = OpenedGraph(self.graph, self.settings, self.room, partial(load_anatomy, self.structured.store))
        ranked, facts = load_ranked(self.ranked.store), self.ranked.facts
        iterations = [Iteration(*row) for row in facts["iterations"]]
        solution = Solution(graph, self.settings, self.surfer, ranked.scores, facts["error_bound"], iterations)
        solution.ranked = ranked
        return solution
