"""A graph that is ready to rank, and one ranking of it. All questions are asked of these, in memory or stored.

Each part is worked out on first use. A stored graph overrides those that it can read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.blocks import Block
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.kernel import Array, Room
from crawlrank.graphs.naming import Naming
from crawlrank.graphs.outflow import Outflow, outflow
from crawlrank.graphs.rank.layout import Layout, lay_out
from crawlrank.graphs.rank.solve import Iteration, solve
from crawlrank.graphs.rank.surfer import Seeds, Stranded, Surfer
from crawlrank.graphs.rank.team import Team
from crawlrank.graphs.rank.warm import warm_scores
from crawlrank.graphs.result_tables import Ranked, component_ranks, component_table, page_table
from crawlrank.graphs.settings import CrawlSettings, RankSettings
from crawlrank.graphs.structure.anatomy import REGIONS, Anatomy, dissect
from crawlrank.graphs.structure.undamped import Undamped, undamped
from crawlrank.graphs.threads import Threads


class Prepared:
    def __init__(self, naming: Naming, blocks: Sequence[Block], threads: int | None, room: Room) -> None:
        self.naming, self.blocks, self.threads, self.room = naming, blocks, threads, room

    def __len__(self) -> int:
        return len(self.naming.names)

    @cached_property
    def outflow(self) -> Outflow:
        return outflow(self.blocks)

    @cached_property
    def layouts(self) -> dict[int, Layout]:
        flow = self.outflow
        return dict(enumerate(Threads(self.threads)(lambda block: lay_out(block, flow, self.room), self.blocks)))

    @cached_property
    def anatomy(self) -> Anatomy:
        return dissect(self.blocks, self.outflow.degree, self.room.array, Threads(self.threads))

    def undamped(self, surfer: Surfer) -> Undamped:
        return undamped(lambda: self.blocks, self.anatomy, surfer, self.outflow.evaporating, self.room.array)

    def solved(
        self, settings: RankSettings, seeds: Seeds | None, earlier: Array | None = None, threads: int | None = None
    ) -> "Solution":
        """`earlier` scores by page, 0 where there was none, give a warm start. They are overwritten."""
        return self.surfed(Surfer.following(settings, len(self), seeds), settings, earlier, threads)

    def surfed(
        self, surfer: Surfer, settings: RankSettings, earlier: Array | None = None, threads: int | None = None
    ) -> "Solution":
        """As `solved`, for any distribution of dangling pages' rank."""
        if earlier is not None:
            earlier = warm_scores(earlier, surfer, lambda: self.blocks, self.outflow.degree, self.room.array)
        team = Team(self.layouts, surfer, Threads(threads or self.threads), earlier)
        course = solve(team, settings)
        return Solution(self, settings, surfer, team.scores(), course.error_bound, course.iterations)


@dataclass(eq=False, repr=False)
class Solution:
    graph: Prepared
    settings: RankSettings
    known_surfer: Surfer | None  # None for a stored run that had seeds and does not hold them
    scores: Array  # by page
    error_bound: float
    iterations: Sequence[Iteration]
    crawl_settings: CrawlSettings | None = None  # of a stored run that read a crawl; they do nothing to other links

    @property
    def surfer(self) -> Surfer:
        if self.known_surfer is None:
            raise InputError("this run had seeds, but its folder does not hold them. Run the ranking again")
        return self.known_surfer

    @property
    def is_seeded(self) -> bool:
        return self.known_surfer is None or self.known_surfer.teleport is not None

    @cached_property
    def ranked(self) -> Ranked:
        return Ranked.by(self.scores)

    @cached_property
    def positions(self) -> Array:
        """By page, from 1."""
        positions = np.empty(len(self.scores), np.int32)
        positions[self.ranked.order] = np.arange(1, len(positions) + 1, dtype=np.int32)
        return positions

    @cached_property
    def component_ranks(self) -> tuple[Array, Array]:
        return component_ranks(self.graph.anatomy, self.ranked)

    @cached_property
    def stranded(self) -> Stranded:
        flow = self.graph.outflow
        lost = 0.0
        if flow.evaporating is not None:
            some = np.flatnonzero(flow.evaporating)
            lost = float((self.scores[some] * flow.evaporating[some] / flow.total(some)).sum())
        return Stranded(float(self.scores[flow.total(slice(None)) == 0].sum()), lost)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """What `summary.json` says of the structure, and of where the rank sits in it."""
        anatomy = self.graph.anatomy
        regions = np.bincount(anatomy.region, self.scores, len(REGIONS)).tolist()
        return anatomy.counts() | {
            "undamped": self.graph.undamped(self.surfer)._asdict(),
            "rank_mass": {
                "dangling": float(self.scores[anatomy.out_degree == 0].sum()),
                "traps": float(self.component_ranks[0][anatomy.closed].sum()),
                "regions": dict(zip(REGIONS, regions, strict=True)),
            },
        }

    def page_row(self, position: int) -> dict[str, Any]:
        """A row of `ranks.parquet`."""
        table = page_table(self.graph.naming.names, self.graph.anatomy, self.ranked, position - 1, position)
        return dict(table.to_pylist()[0])

    def component_row(self, number: int) -> dict[str, Any] | None:
        """A row of `components.parquet`, or None for a page that lies on no cycle."""
        anatomy = self.graph.anatomy
        rows = component_table(self.graph.naming.names, anatomy, self.component_ranks, anatomy.number == number)
        return next(iter(rows.to_pylist()), None)
