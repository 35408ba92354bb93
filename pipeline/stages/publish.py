"""Publish: write a new generation of results, and commit it."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.names import NameTable
from crawlrank.graphs.structure.anatomy import REGIONS
from crawlrank.graphs.structure.undamped import undamped
from crawlrank.graphs.tables import component_ranks, component_table, page_table
from crawlrank.pipeline.report import render
from crawlrank.pipeline.run_folder import BAD_ROWS, SCORES
from crawlrank.pipeline.saved_run import Results
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.solved import Solved
from crawlrank.pipeline.store import Store

GROUP_ROWS, GROUP_BYTES = 1 << 18, 32 << 20


def publish(job: Job, solved: Solved, graph_key: str, summary: dict[str, Any], iterations: list[Any]) -> dict[str, Any]:
    started = time.perf_counter()
    generation, store = job.folder.new_generation()
    writers = [_write_ranks, partial(_write_components, allocate=job.allocate)]
    _, found = job.each("writing tables", partial(_call, solved, store), writers)
    with store.writing("residuals.csv") as file:
        lines = (f"{number},{residual!r},{seconds:.6f}\n" for number, residual, seconds in iterations)
        file.write(("iteration,residual,seconds\n" + "".join(lines)).encode())
    seconds = job.seconds | {"publish": time.perf_counter() - started}
    summary = (
        summary
        | found
        | {"seconds": {stage: round(value, 3) for stage, value in seconds.items()}, "reused": job.reused}
    )
    store.save_json("summary.json", summary)
    with store.writing("report.html") as file:
        file.write(render(Results(store.reading)).encode())
    job.folder.commit(generation, graph_key, job.seals(store, ["ranks.parquet", "components.parquet", SCORES]))
    return {"outcome": f"results are in {job.folder.name}"}


def _call(solved: Solved, store: Store, writer: Callable[[Solved, Store], Any]) -> Any:
    return writer(solved, store)


def _write_ranks(solved: Solved, store: Store) -> None:
    names, anatomy, ranked = solved.graph.names(), solved.anatomy(), solved.ranked()
    step = _group_rows(names)
    tables = (page_table(names, anatomy, ranked, start, start + step) for start in range(0, len(names), step))
    _write_parquet(store, "ranks.parquet", tables)


def _write_components(solved: Solved, store: Store, allocate: Allocate) -> dict[str, Any]:
    """And the lesser files. Return the summary's figures that need both the structure and the ranking."""
    names, anatomy, ranked = solved.graph.names(), solved.anatomy(), solved.ranked()
    ranks, step = component_ranks(anatomy, ranked), _group_rows(names)
    starts = range(0, max(len(anatomy.number), 1), step)
    _write_parquet(
        store, "components.parquet", (component_table(names, anatomy, ranks, slice(at, at + step)) for at in starts)
    )
    solved.rank_store.copy(SCORES, store)
    if solved.graph.store.exists(BAD_ROWS):
        solved.graph.store.copy(BAD_ROWS, store)
    regions = np.bincount(anatomy.region, ranked.scores, len(REGIONS)).tolist()
    return {
        "undamped": undamped(
            solved.graph.blocks, anatomy, solved.surfer, solved.graph.outflow().evaporating, allocate
        )._asdict(),
        "rank_mass": {
            "dangling": float(ranked.scores[anatomy.out_degree == 0].sum()),
            "traps": float(ranks[0][anatomy.closed].sum()),
            "regions": dict(zip(REGIONS, regions, strict=True)),
        },
    }


def _group_rows(names: NameTable) -> int:
    return max(1, min(GROUP_ROWS, GROUP_BYTES * len(names) // sum(part.nbytes for part in names.parts)))


def _write_parquet(store: Store, name: str, tables: Iterable[pa.Table]) -> None:
    with store.writing(name) as file:
        writer = None
        for table in tables:
            # Without the stored Arrow schema, `region` reads back as plain text in every tool.
            writer = writer or pq.ParquetWriter(
                file, table.schema, use_dictionary=["region"], write_page_checksum=True, store_schema=False
            )
            writer.write_table(table)
        if writer:
            writer.close()
