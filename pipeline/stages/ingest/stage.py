"""Ingest: parse the files into chunks of links."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any

from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.engines.threads import stop_if_abandoned
from crawlrank.pipeline.readers.agreement import reconciled, settled
from crawlrank.pipeline.readers.lists.page_list import plan_page_list
from crawlrank.pipeline.readers.plan import MustStream, Piece, Plan
from crawlrank.pipeline.readers.planning import plan_input
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.runs.metadata import Metadata
from crawlrank.pipeline.runs.run_folder import BAD_ROWS
from crawlrank.pipeline.settings.run_settings import RunSettings
from crawlrank.pipeline.stages.ingest.account import (
    PieceResult,
    gather_bad_rows,
    notes_on_pieces,
    notes_on_plans,
    why_left_out,
)
from crawlrank.pipeline.stages.ingest.chunks import Chunk, are_close_ids, id_range, save_chunk, with_dictionary
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import SAMPLE
from crawlrank.pipeline.storage.store import Store


class IngestMetadata(Metadata):
    chunks: list[Chunk]
    rows: int
    left_out: dict[str, int]  # by reason
    symmetric: bool  # a file's header says that its links go both ways
    inputs: list[dict[str, Any]]  # as `summary.json` lists them
    notes: list[str]


def ingest(job: Job, files: list[InputFile], lists: list[InputFile], store: Store) -> IngestMetadata:
    try:
        plans, tables, results = _read_all(job, files, lists, store, split=True)
    except MustStream:  # a cut between two pieces fell inside a quoted field
        plans, tables, results = _read_all(job, files, lists, store, split=False)

    by_plan: list[list[PieceResult]] = [[] for _ in plans]
    for result in results:
        by_plan[result.plan].append(result)
    rows = [sum(result.rows for result in own) for own in by_plan]
    left_out = sum((result.left_out for result in results), Counter[str]())
    skipping = job.settings.bad_rows == "skip"
    extras = [
        settled(each, count - sum(result.left_out["comment"] for result in own), id_range(_chunks_of(own)), skipping)
        for each, count, own in zip(plans, rows, by_plan, strict=True)
    ]
    chunks = _in_one_form(job, store, _chunks_of(results + _read_plans(job, extras, store, "declared")))
    if not chunks:
        others = f", nor do the {len(files) - 1} other files" if len(files) > 1 else ""
        raise files[0].error(f"it holds no links{others}{why_left_out(left_out)}")
    if left_out["bad_row"]:
        job.call(
            gather_bad_rows,
            store,
            [result for result in results if result.left_out["bad_row"]],
            doing="listing bad rows",
        )
    for name in set(store.names()) - {BAD_ROWS, *(prefix + chunk.file for chunk in chunks for prefix in ("", SAMPLE))}:
        store.remove(name)
    return IngestMetadata(
        outcome=f"{sum(rows):,} rows from {tables:,} {'file' if tables == 1 else 'files'}",
        chunks=chunks,
        rows=sum(rows),
        left_out=left_out,
        symmetric=any(each.declared.symmetric for each in plans),
        inputs=[
            {"path": each.file.name, "bytes": each.file.size, "format": each.format, "rows": count}
            | (each.table.summary() if each.table else {})
            for each, count in zip(plans[:tables], rows, strict=False)
        ],
        notes=notes_on_plans(plans + extras) + notes_on_pieces(results),
    )


def _read_all(
    job: Job, files: list[InputFile], lists: list[InputFile], store: Store, split: bool
) -> tuple[list[Plan], int, list[PieceResult]]:
    """The plans, how many of them are of links, and the result of each piece."""
    planned = job.map(partial(plan_input, job.settings, job.spool, split), files, doing="looking at the files")
    plans = reconciled(list(chain.from_iterable(planned)), job.settings)
    tables = len(plans)
    plans += chain.from_iterable(
        job.map(partial(plan_page_list, job.settings.encoding, job.spool, split, names=job.settings.names), lists)
    )
    return plans, tables, _read_plans(job, plans, store, "range" if split else "stream")


def _read_plans(job: Job, plans: list[Plan], store: Store, label: str) -> list[PieceResult]:
    tasks = [
        (PieceResult(f"{label}-{index}-{part}", index, each.file.name, each.unit), piece)
        for index, each in enumerate(plans)
        for part, piece in enumerate(each.pieces)
    ]
    passed = [each.before for each in plans]

    def check(result: PieceResult) -> None:
        result.before = passed[result.plan]
        if bad := result.stopped_at:
            raise InputError(f"{result.file}, {result.unit} {result.before + bad.place}: {bad.problem}")
        passed[result.plan] += result.span
        job.progress.advance()

    job.progress.step("reading", len(tasks))
    input_bytes = sum(each.file.size for each in plans)
    return job.engine.map(job.stage, partial(_read, job.settings, store, input_bytes), tasks, check)


def _read(settings: RunSettings, store: Store, input_bytes: int, task: tuple[PieceResult, Piece]) -> PieceResult:
    result, piece = task
    result = deepcopy(result)  # a task may run twice
    with ExitStack() as stack:
        skipped = None
        for batch in piece.batches():
            stop_if_abandoned()
            for bad in batch.bad:
                bad = bad._replace(place=result.span + bad.place)
                if bad.fatal or settings.bad_rows == "stop":
                    result.stopped_at = bad
                    return result
                result.damaged_at = bad.place if bad.is_last else None
                if skipped is None:
                    skipped = stack.enter_context(store.writing(result.bad_file))
                skipped.write(json.dumps(bad[:3]).encode() + b"\n")
                result.left_out["bad_row"] += 1
            result.span += batch.span
            result.left_out += batch.left_out
            file = f"{result.label}-{len(result.chunks)}.arrow"
            if chunk := save_chunk(store, file, batch, settings.normalize_urls, input_bytes):
                result.chunks.append(chunk)
    return result


def _chunks_of(results: Sequence[PieceResult]) -> list[Chunk]:
    return [chunk for result in results for chunk in result.chunks]


def _in_one_form(job: Job, store: Store, chunks: list[Chunk]) -> list[Chunk]:
    """Either all chunks hold ids, or all have dictionaries."""
    of_ids = [chunk for chunk in chunks if chunk.holds_ids]
    if not of_ids or are_close_ids(chunks):
        return chunks
    coded = iter(job.map(partial(with_dictionary, store), of_ids, doing="listing names"))
    return [next(coded) if chunk.holds_ids else chunk for chunk in chunks]
