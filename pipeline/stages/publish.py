"""Publish: write a new generation of results, and commit it."""

import operator
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.graphs.model.result_tables import component_table
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.pipeline.output.report.crawl import Contents, LinkContents, crawl_page, link_contents, report_contents
from crawlrank.pipeline.runs.graph_files import SolutionFiles
from crawlrank.pipeline.runs.metadata import Metadata, Stage
from crawlrank.pipeline.runs.run_folder import BAD_ROWS, FORMAT_VERSION, JOINED, RESULTS, SCORES
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.storage.checked_file import piece_checksums
from crawlrank.pipeline.storage.store import Store

GROUP_ROWS = 1 << 18
GROUP_BYTES = 32 << 20


def publish(
    job: Job, files: SolutionFiles, graph_key: str, verdict: dict[str, Any], provenance: dict[str, Any]
) -> Metadata:
    """`verdict` is the cross-check's, and `provenance` says what the run read and how."""
    started = time.perf_counter()
    generation, store = job.folder.new_generation()
    tasks = [partial(_write_ranks, files, store), partial(_write_other_tables, files, store, verdict)]
    from_links, (findings, contents) = job.map(operator.call, tasks, doing="writing tables")
    seconds = job.seconds | {Stage.PUBLISH.value: time.perf_counter() - started}
    summary = {
        "format_version": FORMAT_VERSION,
        "crawlrank_version": version("crawlrank"),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        **findings,
        **provenance,
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        "reused": job.reused,
    }
    store.save_json("summary.json", summary)
    store.save_text("report.html", crawl_page(summary, contents, from_links))
    # The report has no checksums, because `crawlrank report` may make it again.
    checked = [name for name in RESULTS if name != "report.html" and store.exists(name)]
    checksums = job.map(partial(piece_checksums, store), checked)
    job.folder.commit(generation, graph_key, dict(zip(checked, checksums, strict=True)))
    return Metadata(outcome=f"results are in {job.folder.name}")


def _write_ranks(files: SolutionFiles, store: Store) -> LinkContents:
    """Return a part of the report too, since for a site this task is the shorter one."""
    solution = files.load()
    step = _group_rows(solution.graph.label_index.names)
    starts = range(0, len(solution.graph), step)
    _write_parquet(store, "ranks.parquet", lambda start: solution.page_table(start, start + step), starts)
    return link_contents(solution)


def _write_other_tables(files: SolutionFiles, store: Store, verdict: dict[str, Any]) -> tuple[dict[str, Any], Contents]:
    """All this takes about as long as the ranks alone. Return what the summary and the report need."""
    solution = files.load()
    _write_components(solution, store)
    lines = (f"{number},{residual!r},{seconds:.6f}\n" for number, residual, seconds in solution.iterations)
    store.save_text("residuals.csv", "iteration,residual,seconds\n" + "".join(lines))
    with store.writing(SCORES) as scores:
        scores.write(files.read_scores().read_buffer())
    if files.read_joined:
        with store.writing(JOINED) as joined:
            joined.write(files.read_joined().read_buffer())
    if files.graph.store.exists(BAD_ROWS):
        files.graph.store.copy(BAD_ROWS, store)
    contents = report_contents(solution)
    return solution.summary(verdict) | {"audit": contents.site.summary if contents.site else None}, contents


def _write_components(solution: Solution, store: Store) -> None:
    names = solution.graph.label_index.names
    structure = solution.graph.structure
    ranks = solution.component_ranks
    step = _group_rows(names)
    starts = range(0, max(len(structure.number), 1), step)
    _write_parquet(
        store, "components.parquet", lambda at: component_table(names, structure, ranks, slice(at, at + step)), starts
    )


def _group_rows(names: NameTable) -> int:
    return max(1, min(GROUP_ROWS, GROUP_BYTES * len(names) // names.text_bytes()))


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
