"""Ingest: parse the files into chunks of links, each with a dictionary of its own names."""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.engine import stop_if_abandoned
from crawlrank.pipeline.readers.batch import BadRow, MustStream, Piece, Plan
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.formats import plan
from crawlrank.pipeline.readers.page_list import plan_page_list
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import save_dictionary
from crawlrank.pipeline.store import Store


class Chunk(NamedTuple):
    file: str
    rows: int
    name_bytes: int
    weighted: bool


@dataclass
class Yield:
    """What came of one piece."""

    plan: int
    chunks: list[Chunk] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    span: int = 0
    stopped_at: BadRow | None = None


def ingest(job: Job, files: list[InputFile], lists: list[InputFile], store: Store) -> dict[str, Any]:
    try:
        plans, yields = _read_all(job, files, lists, store, split=True)
    except MustStream:
        for name in store.names():
            store.remove(name)
        plans, yields = _read_all(job, files, lists, store, split=False)

    rows: Counter[int] = Counter()
    left_out: Counter[str] = Counter()
    for found in yields:
        if found.plan < len(files):
            rows[found.plan] += sum(chunk.rows for chunk in found.chunks) + found.left_out.total()
            left_out += found.left_out
    chunks = [chunk for found in yields for chunk in found.chunks]
    if not chunks:
        others = f", nor do the {len(files) - 1} other files" if len(files) > 1 else ""
        reasons = f" (rows left out: {dict(left_out)})" if left_out else ""
        raise files[0].error(f"it holds no links{others}{reasons}")
    return {
        "outcome": f"{rows.total():,} rows from {len(files):,} file{'s' * (len(files) != 1)}",
        "chunks": chunks,
        "rows": rows.total(),
        "left_out": left_out,
        "inputs": [
            {"path": each.file.name, "bytes": each.file.size, "format": each.format, "rows": rows[index]} | each.facts
            for index, each in enumerate(plans[: len(files)])
        ],
        "notes": _notes(plans),
    }


def _read_all(
    job: Job, files: list[InputFile], lists: list[InputFile], store: Store, split: bool
) -> tuple[list[Plan], list[Yield]]:
    plans: list[Plan] = job.each("looking at the files", partial(plan, job.settings, split), files)
    _check_alike(plans)
    plans += [plan_page_list(file, job.settings.encoding, split) for file in lists]
    tasks = [
        (index, f"{index:05}-{part:05}", piece)
        for index, each in enumerate(plans)
        for part, piece in enumerate(each.pieces)
    ]
    passed = [each.before for each in plans]

    def check(found: Yield) -> None:
        if bad := found.stopped_at:
            at = plans[found.plan]
            raise InputError(f"{at.file.name}, {at.unit} {passed[found.plan] + bad.place}: {bad.message}")
        passed[found.plan] += found.span
        job.progress.advance()

    job.progress.step("reading", len(tasks))
    return plans, job.engine.map(partial(_read, store), tasks, check)


def _read(store: Store, task: tuple[int, str, Piece]) -> Yield:
    index, label, piece = task
    found = Yield(index)
    for batch in piece.batches():
        stop_if_abandoned()
        if bad := next(batch.bad, None):
            found.stopped_at = bad._replace(place=found.span + bad.place)
            break
        found.span += batch.span
        found.left_out += batch.left_out
        names, links = batch.rows.encoded(batch.pages)
        if len(names):
            name = f"{label}-{len(found.chunks):05}.arrow"
            size = save_dictionary(store, name, names, **links._asdict())
            found.chunks.append(Chunk(name, len(links.sources), size, links.weights is not None))
    return found


def _check_alike(plans: list[Plan]) -> None:
    """A table that was cut into parts has its header in the first part only. The others must not be read otherwise."""
    positions = {each.facts["header"]: each for each in plans if "position" in each.facts and each.pieces}
    odd = next(
        (
            each
            for each in plans
            if each.facts.get("header") and each.facts.get("position", [0, 1, None]) != [0, 1, None]
        ),
        None,
    )
    if odd and False in positions and positions[False].facts["position"] != odd.facts["position"]:
        flags = " ".join(
            f"--{role} {c + 1}"
            for role, c in zip(odd.facts["columns"], odd.facts["position"], strict=True)
            if c is not None
        )
        raise positions[False].file.error(
            f"it has no header, unlike {odd.file.name}. If their columns are the same, give {flags}"
        )


def _notes(plans: list[Plan]) -> list[str]:
    """What the user should know of how the files were read. Files that were read alike share a line."""
    said: dict[str, list[str]] = {}
    for each in plans:
        used = [
            f"{role} is column {json.dumps(c, ensure_ascii=False)}"
            for role, c in each.facts.get("columns", {}).items()
            if c
        ]
        for note in [", ".join(used)] * bool(used) + list(each.notes):
            said.setdefault(note, []).append(each.file.name)
    return [f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {note}" for note, names in said.items()][
        :20
    ]
