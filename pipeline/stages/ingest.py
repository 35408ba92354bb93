"""Ingest: parse the files into chunks of links."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from crawlrank.graphs.errors import InputError, shown
from crawlrank.pipeline.engines.threads import stop_if_abandoned
from crawlrank.pipeline.readers.agreement import reconciled, settled
from crawlrank.pipeline.readers.batch import BadRow, MustStream, Piece, Plan
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.formats import plan
from crawlrank.pipeline.readers.page_list import plan_page_list
from crawlrank.pipeline.run_folder import BAD_ROWS
from crawlrank.pipeline.settings import RunSettings
from crawlrank.pipeline.stages.chunks import Chunk, save_chunk
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import SAMPLE
from crawlrank.pipeline.store import Store


@dataclass
class Yield:
    """What came of one piece."""

    label: str
    plan: int
    chunks: list[Chunk] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    span: int = 0
    before: int = 0  # the lines, rows or records of the file before it
    stopped_at: BadRow | None = None
    damaged_at: int | None = None


def ingest(job: Job, files: list[InputFile], lists: list[InputFile], store: Store) -> dict[str, Any]:
    try:
        plans, tables, yields = _read_all(job, files, lists, store, split=True)
    except MustStream:
        plans, tables, yields = _read_all(job, files, lists, store, split=False)

    by_plan: list[list[Yield]] = [[] for _ in plans]
    for found in yields:
        by_plan[found.plan].append(found)
    rows = [sum(sum(chunk.rows for chunk in found.chunks) + found.left_out.total() for found in own) for own in by_plan]
    left_out = sum((found.left_out for found in yields), Counter[str]())
    skipping = job.settings.bad_rows == "skip"
    extras = [
        settled(each, count - sum(found.left_out["comment"] for found in own), _id_range(own), skipping)
        for each, count, own in zip(plans, rows, by_plan, strict=True)
    ]
    chunks = [chunk for found in yields + _read_plans(job, extras, store, "declared") for chunk in found.chunks]
    if not chunks:
        others = f", nor do the {len(files) - 1} other files" if len(files) > 1 else ""
        raise files[0].error(f"it holds no links{others}{why_left_out(left_out)}")
    if left_out["bad_row"]:
        places = [
            (found.label, plans[found.plan].file.name, plans[found.plan].unit, found.before)
            for found in yields
            if found.left_out["bad_row"]
        ]
        job.one("listing bad rows", _gather_bad_rows, store, places)
    strays = [
        f"most names are numbers, but {shown(each.stray)} is a page too: names are taken literally"
        for each in chunks
        if each.stray
    ]
    damaged = [
        f"{(at := plans[found.plan]).file.name} is damaged: "
        f"nothing was read from {at.unit} {found.before + found.damaged_at:,} on"
        for found in yields
        if found.damaged_at
    ]
    for name in set(store.names()) - {BAD_ROWS, *(prefix + chunk.file for chunk in chunks for prefix in ("", SAMPLE))}:
        store.remove(name)
    return {
        "outcome": f"{sum(rows):,} rows from {tables:,} file{'s' * (tables != 1)}",
        "chunks": chunks,
        "rows": sum(rows),
        "left_out": left_out,
        "symmetric": any(each.declared.symmetric for each in plans),
        "inputs": [
            {"path": each.file.name, "bytes": each.file.size, "format": each.format, "rows": count}
            | {name: each.facts[name] for name in ("separator", "header", "columns") if name in each.facts}
            for each, count in zip(plans[:tables], rows, strict=False)
        ],
        "notes": _notes(plans, extras) + strays[:1] + damaged[:20],
    }


def why_left_out(left_out: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in (+left_out).items())
    return f" (left out: {reasons})" if reasons else ""


def _read_all(
    job: Job, files: list[InputFile], lists: list[InputFile], store: Store, split: bool
) -> tuple[list[Plan], int, list[Yield]]:
    """The plans, how many of them are of links, and what they yield."""
    plans = [
        each
        for own in job.each("looking at the files", partial(plan, job.settings, job.spool, split), files)
        for each in own
    ]
    plans = reconciled(plans, job.settings)
    tables = len(plans)
    plans += [
        each
        for own in job.engine.map(partial(plan_page_list, job.settings.encoding, job.spool, split), lists)
        for each in own
    ]
    return plans, tables, _read_plans(job, plans, store, "range" if split else "stream")


def _read_plans(job: Job, plans: list[Plan], store: Store, label: str) -> list[Yield]:
    tasks = [
        (f"{label}-{index}-{part}", index, piece)
        for index, each in enumerate(plans)
        for part, piece in enumerate(each.pieces)
    ]
    passed = [each.before for each in plans]

    def check(found: Yield) -> None:
        found.before, at = passed[found.plan], plans[found.plan]
        if bad := found.stopped_at:
            raise InputError(f"{at.file.name}, {at.unit} {found.before + bad.place}: {bad.problem}")
        passed[found.plan] += found.span
        job.progress.advance()

    job.progress.step("reading", len(tasks))
    return job.engine.map(partial(_read, job.settings, store), tasks, check)


def _read(settings: RunSettings, store: Store, task: tuple[str, int, Piece]) -> Yield:
    found, piece = Yield(*task[:2]), task[2]
    with ExitStack() as stack:
        skipped = None
        for batch in piece.batches():
            stop_if_abandoned()
            for bad in batch.bad:
                bad = bad._replace(place=found.span + bad.place)
                if bad.fatal or settings.bad_rows == "stop":
                    found.stopped_at = bad
                    return found
                found.damaged_at = bad.place if bad.is_last else None
                skipped = skipped or stack.enter_context(store.writing(f"bad-{found.label}"))
                skipped.write(json.dumps(bad[:3]).encode() + b"\n")
                found.left_out["bad_row"] += 1
            found.span += batch.span
            found.left_out += batch.left_out
            if chunk := save_chunk(store, f"{found.label}-{len(found.chunks)}.arrow", batch, settings.normalize_urls):
                found.chunks.append(chunk)
    return found


def _id_range(yields: Sequence[Yield]) -> tuple[int, int] | None:
    ranges = [chunk.ids for found in yields for chunk in found.chunks]
    return (min(ids[0] for ids in ranges), max(ids[1] for ids in ranges)) if ranges and all(ranges) else None


def _gather_bad_rows(store: Store, pieces: list[tuple[str, str, str, int]]) -> None:
    with store.writing(BAD_ROWS) as gathered:
        for label, name, unit, before in pieces:
            for place, problem, text in map(json.loads, io.BufferedReader(store.mapped(f"bad-{label}"))):
                gathered.write(
                    json.dumps({"file": name, unit: before + place, "problem": problem, "text": text}).encode() + b"\n"
                )


def _notes(plans: list[Plan], extras: list[Plan]) -> list[str]:
    """What the user should know of how the files were read. Files that were read alike share a line."""
    said: dict[str, list[str]] = {}
    for each, extra in zip(plans, extras, strict=True):
        columns = each.facts.get("columns", {})
        used = [
            f"{role} is column {json.dumps(column, ensure_ascii=False)}" for role, column in columns.items() if column
        ]
        how = "; ".join(
            [f"read as {each.format}", *used, *["undirected, as its header says"] * each.declared.symmetric]
        )
        for note in how, *each.notes, *extra.notes:
            said.setdefault(note, []).append(each.file.name)
    return [f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {note}" for note, names in said.items()][
        :20
    ]
