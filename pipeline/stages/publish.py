"""Publish: write a new generation of results, and commit it."""

import operator
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.name_table import NameTable
from crawlrank.graphs.prepared import Solution
from crawlrank.graphs.result_tables import component_table, page_table
from crawlrank.pipeline.report.crawl import Contents, contents_of, crawl_page
from crawlrank.pipeline.run_folder import BAD_ROWS, RESULTS, SCORES
from crawlrank.pipeline.sealed import piece_checksums
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.solved import Solved
from crawlrank.pipeline.store import Store

GROUP_ROWS, GROUP_BYTES = 1 << 18, 32 << 20


def publish(job: Job, solved: Solved, graph_key: str, summary: dict[str, Any]) -> dict[str, Any]:
    started = time.perf_counter()
    generation, store = job.folder.new_generation()
    tasks = [partial(task, solved, store) for task in (_write_ranks, _write_the_rest)]
    _, (figures, contents) = job.each("writing tables", operator.call, tasks)
    seconds = job.seconds | {"publish": time.perf_counter() - started}
    summary |= figures | {"seconds": {stage: round(value, 3) for stage, value in seconds.items()}, "reused": job.reused}
    store.save_json("summary.json", summary)
    store.save_text("report.html", crawl_page(summary, contents))
    # The report has no checksums, because `crawlrank report` may make it again.
    sealed = [name for name in RESULTS if name != "report.html" and store.exists(name)]
    checksums = job.engine.map(partial(piece_checksums, store), sealed)
    job.folder.commit(generation, graph_key, dict(zip(sealed, checksums, strict=True)))
    return {"outcome": f"results are in {job.folder.name}"}


def _write_ranks(solved: Solved, store: Store) -> None:
    solution = solved.opened()
    names, anatomy = solution.graph.naming.names, solution.graph.anatomy
    step = _group_rows(names)
    starts, ranked = range(0, len(names), step), solution.ranked
    _write_parquet(store, "ranks.parquet", lambda at: page_table(names, anatomy, ranked, at, at + step), starts)


def _write_the_rest(solved: Solved, store: Store) -> tuple[dict[str, Any], Contents]:
    """All this takes about as long as the ranks alone. Return what the summary and the report need."""
    solution = solved.opened()
    _write_components(solution, store)
    lines = (f"{number},{residual!r},{seconds:.6f}\n" for number, residual, seconds in solution.iterations)
    store.save_text("residuals.csv", "iteration,residual,seconds\n" + "".join(lines))
    solved.ranked.store.copy(SCORES, store)
    if solved.graph.store.exists(BAD_ROWS):
        solved.graph.store.copy(BAD_ROWS, store)
    return solution.figures, contents_of(solution)


def _write_components(solution: Solution, store: Store) -> None:
    names, anatomy, ranks = solution.graph.naming.names, solution.graph.anatomy, solution.component_ranks
    step = _group_rows(names)
    starts = range(0, max(len(anatomy.number), 1), step)
    _write_parquet(
        store, "components.parquet", lambda at: component_table(names, anatomy, ranks, slice(at, at + step)), starts
    )


def _group_rows(names: NameTable) -> int:
    return max(1, min(GROUP_ROWS, GROUP_BYTES * len(names) // sum(part.nbytes for part in names.parts)))


def _write_parquet(store: Store, name: str, table_at: Callable[[int], pa.Table], starts: range) -> None:
    """Each row group is gathered while the one before it is written."""
    with store.writing(name) as file, ThreadPoolExecutor(1) as ahead:
        table = table_at(starts[0])
        # Without the stored Arrow schema, `region` reads back as plain text in every tool.
        options = {"use_dictionary": ["region"], "write_page_checksum": True, "store_schema": False}
        with pq.ParquetWriter(file, table.schema, **options) as writer:
            for start in starts[1:]:
                coming = ahead.submit(table_at, start)
                writer.write_table(table)
                table = coming.result()
            writer.write_table(table)
