"""A saved run as a `Solution`, for questions. Links stay in their files, and the structure is read back."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.columns import texts, to_arrow, to_numpy, whole
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.prepared import Solution
from crawlrank.graphs.rank.solve import Iteration
from crawlrank.graphs.rank.surfer import Seeds, Surfer
from crawlrank.graphs.settings import CrawlSettings, GraphSettings, RankSettings
from crawlrank.graphs.structure.anatomy import REGIONS, Anatomy
from crawlrank.pipeline.array_files import Batches
from crawlrank.pipeline.run_folder import SCORES, damage_to
from crawlrank.pipeline.saved_run import Run
from crawlrank.pipeline.scratch import Scratch
from crawlrank.pipeline.stored_graph import OpenedGraph, StoredGraph


class SavedSolution(Solution):
    def __init__(self, run: Run, files: StoredGraph, undirected: bool, crawled: bool) -> None:
        self._run = run
        summary = run.summary
        with damage_to(run.path, "summary.json"):
            given = summary["settings"] | {"undirected": undirected}
            shape = GraphSettings(**{key: given[key] for key in GraphSettings.model_fields})
            settings = RankSettings(**{key: given[key] for key in RankSettings.model_fields})
            crawl = CrawlSettings(**{key: given[key] for key in CrawlSettings.model_fields}) if crawled else None
        stored = Batches(run.sealed(SCORES)).arrays()
        seeds = Seeds(stored["seed_pages"], stored["seed_shares"]) if "seed_pages" in stored else None
        surfer = None if given["seeds"] and seeds is None else Surfer.following(settings, files.pages, seeds)
        graph = OpenedGraph(files, shape, Scratch(), self._anatomy)
        iterations = [Iteration(**row) for row in run.residual_table().to_pylist()]
        super().__init__(graph, settings, surfer, stored["scores"], summary["error_bound"], iterations, crawl)

    @cached_property
    def figures(self) -> dict[str, Any]:
        return self._run.summary

    def page_row(self, position: int) -> dict[str, Any]:
        with self._run.parquet("ranks.parquet") as table:
            ends = np.cumsum([table.metadata.row_group(group).num_rows for group in range(table.num_row_groups)])
            rows = table.read_row_group(group := int(ends.searchsorted(position)), use_threads=False)
            return dict(rows.slice(position - 1 - ends[group] + len(rows), 1).to_pylist()[0])

    def component_row(self, number: int) -> dict[str, Any] | None:
        with self._run.parquet("components.parquet") as table:
            for rows in table.iter_batches(use_threads=False):
                numbers = to_numpy(rows["component"])
                if len(numbers) and numbers[-1] >= number:
                    return next(iter(rows.filter(to_arrow(numbers == number)).to_pylist()), None)
        return None

    def _anatomy(self, out_degree: Array) -> Anatomy:
        kinds = {"in_degree": np.int64, "component": np.int32, "weak_component": np.int32, "region": np.int8}
        by_page: dict[str, Array] = {name: np.empty(len(out_degree), kind) for name, kind in kinds.items()}
        done = 0
        with self._run.parquet("ranks.parquet", read_dictionary=["region"]) as table:
            for rows in table.iter_batches(1 << 18, columns=list(kinds), use_threads=False):
                pages, region = self.ranked.order[done : done + len(rows)], rows["region"]
                codes = to_numpy(pc.index_in(region.dictionary, texts(REGIONS)))[to_numpy(region.indices)]
                for name, column in by_page.items():
                    column[pages] = codes if name == "region" else to_numpy(rows[name])
                done += len(rows)
        with self._run.parquet("components.parquet") as table:
            read = table.read(["component", "size", "links", "period", "closed"], use_threads=False)
        number, *facts = (to_numpy(whole(column)) for column in read.columns)
        firsts = np.full(by_page["component"].max() + 1, len(out_degree), np.uint32)
        np.minimum.at(firsts, by_page["component"], np.arange(len(out_degree), dtype=np.uint32))
        cyclic = dict(zip(read.column_names[1:], facts, strict=True))
        return Anatomy(out_degree=out_degree, number=number, first_page=firsts[number], **by_page, **cyclic)
