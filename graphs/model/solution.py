"""One ranking of a graph. All questions, tables and reports are made from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.iteration.local_blocks import Iteration
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.joined import Joined
from crawlrank.graphs.model.measured import Measured
from crawlrank.graphs.model.page_details import PageDetails, depth_column
from crawlrank.graphs.model.result_tables import Ranked, component_ranks, page_rows
from crawlrank.graphs.rank.jumps import JumpModel, Seeds, UnlinkedMass
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.rank.solve import solve
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.graphs.structure.distances import UNREACHED

LEAST_SCORED = 1e-12


@dataclass(eq=False, repr=False)
class Solution:
    graph: BlockGraph
    settings: RankSettings
    jumps: JumpModel
    scores: Array  # by page
    error_bound: float
    iterations: Sequence[Iteration]
    # A run has worked these out before. Where they are None, that is done on first use.
    saved_order: Array | None = None
    saved_figures: dict[str, Any] | None = None
    load_joined: Callable[[], Joined] | None = None  # the user's tables by URL
    measures: Mapping[str, Measured] = field(default_factory=dict)  # those that a run was asked for

    @property
    def is_seeded(self) -> bool:
        return self.jumps.teleport is not None

    @cached_property
    def ranked(self) -> Ranked:
        return Ranked.by(self.scores) if self.saved_order is None else Ranked(self.scores, self.saved_order)

    @cached_property
    def positions(self) -> Array:
        """By page, from 1."""
        positions = np.empty(len(self.scores), np.int32)
        positions[self.ranked.order] = np.arange(1, len(positions) + 1, dtype=np.int32)
        return positions

    @cached_property
    def details(self) -> PageDetails:
        return PageDetails(self.graph, self.load_joined() if self.load_joined else Joined(len(self.graph)))

    def joining(self, later: Joined) -> "Solution":
        """The same ranking, with further tables joined."""
        joined = self.details.joined.combined(later)
        return replace(self, load_joined=lambda: joined)

    def page_table(self, start: int, stop: int) -> pa.Table:
        """Rows `start` to `stop` of `ranks.parquet`."""
        pages = self.ranked.order[start:stop]
        measures = {
            name: to_arrow(column.take(pages))
            for measured in self.measures.values()
            for name, column in measured.columns.items()
        }
        return self._page_rows(pages, start + 1, measures)

    def _page_rows(self, pages: Array, first_position: int, measures: dict[str, pa.Array]) -> pa.Table:
        graph = self.graph
        rows = page_rows(graph.label_index.names, graph.structure, pages, self.scores, first_position)
        for name, column in (self.detail_columns(pages) | measures | self.details.joined.take(pages)).items():
            rows = rows.append_column(name, column)
        return rows

    def detail_columns(self, pages: Array) -> dict[str, pa.Array]:
        """As `PageDetails.columns`; and for a crawl, `depth` and `score`."""
        columns = self.details.columns(pages)
        if self.graph.is_crawl:
            site = self.graph.site
            depths = np.full(len(pages), UNREACHED, np.int32) if site is None else site.clicks.depths[pages]
            columns |= {"depth": depth_column(depths), "score": to_arrow(self._on_log_scale(self.scores[pages]))}
        return columns

    @cached_property
    def _score_range(self) -> tuple[float, float]:
        """Away from its seeds, a seeded ranking falls to 0. Below `LEAST_SCORED`, the scale does not follow it."""
        return max(float(self.scores.min()), LEAST_SCORED), float(self.scores.max())

    def _on_log_scale(self, ranks: Array) -> Array:
        """From 0 for the least rank to 100 for the greatest; or 100 for all, if they differ only by error."""
        least, greatest = self._score_range
        if greatest - least <= min(self.error_bound, 1e-6 * greatest):
            return np.full(len(ranks), 100.0)
        return 100 * (np.log(np.maximum(ranks, least) / least) / np.log(greatest / least))

    @cached_property
    def component_ranks(self) -> tuple[Array, Array]:
        return component_ranks(self.graph.structure, self.ranked)

    @cached_property
    def unlinked(self) -> UnlinkedMass:
        """The mass on dangling pages and on nofollow links."""
        outflow = self.graph.outflow
        evaporated = 0.0
        if outflow.evaporating is not None:
            losing = np.flatnonzero(outflow.evaporating)
            evaporated = float((self.scores[losing] * outflow.evaporating[losing] / outflow.total(losing)).sum())
        return UnlinkedMass(float(self.scores[outflow.total(slice(None)) == 0].sum()), evaporated)

    def visits_between_jumps(self) -> Array:
        """By page, the expected visits from one jump to the next. Unlike the scores, these are linear in the seeds.

        It holds where dangling pages jump as all others do.
        """
        damping = self.settings.damping
        return self.scores / (1 - damping + damping * sum(self.unlinked))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The counts of the structure, and where the rank sits in it."""
        if self.saved_figures is not None:
            return self.saved_figures
        structure = self.graph.structure
        region_mass = np.bincount(structure.region, self.scores, len(REGIONS)).tolist()
        return structure.counts() | {
            "undamped": self.graph.undamped(self.jumps)._asdict(),
            "rank_mass": {
                "dangling": float(self.scores[structure.out_degree == 0].sum()),
                "traps": float(self.component_ranks[0][structure.closed].sum()),
                "regions": dict(zip(REGIONS, region_mass, strict=True)),
            },
        }

    def summary(self, crosscheck: dict[str, Any]) -> dict[str, Any]:
        """`summary.json`, but for what only a run knows: its files, its other settings and its times."""
        graph_settings = self.graph.label_index.settings
        crawl_settings = self.graph.crawl_settings.model_dump() if self.graph.crawl_settings else {}
        seeds = {"seeds": "given" if self.is_seeded else None}
        return self.figures | {
            "weighted": self.graph.outflow.heaviest is not None,
            "undirected": graph_settings.undirected,
            "iterations": len(self.iterations),
            "error_bound": self.error_bound,
            "measures": {name: measured.summary for name, measured in self.measures.items()},
            "crosscheck": crosscheck,
            "settings": graph_settings.model_dump() | crawl_settings | self.settings.model_dump() | seeds,
            "inputs": [],
        }

    def page_row(self, page: int) -> dict[str, Any]:
        """A page's row of `ranks.parquet`, without the measures. Its position is counted, which spares a sort."""
        score = self.scores[page]
        position = 1 + np.count_nonzero(self.scores[:page] >= score) + np.count_nonzero(self.scores[page:] > score)
        return dict(self._page_rows(np.array([page]), int(position), {}).to_pylist()[0])

    def component_facts(self, number: int) -> dict[str, Any] | None:
        """A strong component's size, period, closedness and rank; or None if it has no cycle."""
        structure = self.graph.structure
        rows = np.flatnonzero(structure.number == number)
        if not len(rows):
            return None
        facts = {name: getattr(structure, name)[rows[0]].item() for name in ("size", "period", "closed")}
        return facts | {"rank_mass": float(self.scores[structure.component == number].sum())}

    def scores_on(self, graph: BlockGraph) -> tuple[Array, int]:
        """These scores by the pages of another graph, joined by name and 0 elsewhere; and the number that joined."""
        if graph is self.graph:
            return self.scores.copy(), len(graph)
        pages = graph.label_index.joined(self.graph.label_index)
        shared = pages >= 0
        scores = np.zeros(len(graph))
        scores[pages[shared]] = self.scores[shared]
        return scores, int(np.count_nonzero(shared))


def solve_graph(
    graph: BlockGraph,
    settings: RankSettings,
    seeds: Seeds | None,
    earlier: Array | None = None,
    threads: int | None = None,
) -> Solution:
    """Rank a graph in this process. `earlier` scores by page give a warm start, and are overwritten."""
    jumps = JumpModel.from_settings(settings, len(graph), seeds)
    start = None if earlier is None else graph.warm_start(earlier, jumps)
    blocks = graph.local_blocks(jumps, start, threads)
    state = solve(blocks, settings)
    return Solution(graph, settings.subset(RankSettings), jumps, blocks.scores(), state.error_bound, state.iterations)
