"""What the ingest stage reports: the result of each piece, the bad rows, and notes for the user."""

import io
import json
from collections import Counter
from dataclasses import dataclass, field

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.batch import BadRow
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.runs.run_folder import BAD_ROWS
from crawlrank.pipeline.stages.ingest.chunks import Chunk
from crawlrank.pipeline.storage.store import Store

MAX_NOTES = 20


@dataclass
class PieceResult:
    """What came of one piece."""

    label: str
    plan: int
    file: str
    unit: str
    chunks: list[Chunk] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    span: int = 0
    before: int = 0  # the lines, rows or records of the file before it
    stopped_at: BadRow | None = None
    damaged_at: int | None = None

    @property
    def rows(self) -> int:
        return sum(chunk.rows for chunk in self.chunks) + self.left_out.total()

    @property
    def bad_file(self) -> str:
        """It lists the piece's bad rows, placed from the piece's own start."""
        return f"bad-{self.label}"


def gather_bad_rows(store: Store, results: list[PieceResult]) -> None:
    with store.writing(BAD_ROWS) as gathered:
        for result in results:
            for place, problem, text in map(json.loads, io.BufferedReader(store.mapped(result.bad_file))):
                row = {"file": result.file, result.unit: result.before + place, "problem": problem, "text": text}
                gathered.write(json.dumps(row).encode() + b"\n")


def why_left_out(left_out: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in (+left_out).items())
    return f" (left out: {reasons})" if reasons else ""


def notes_on_plans(plans: list[Plan]) -> list[str]:
    """How the files were read. Files that were read alike share a line."""
    files_by_note: dict[str, dict[str, None]] = {}
    for plan in plans:
        columns = {
            role: json.dumps(column, ensure_ascii=False)
            for role, column in (plan.table.columns() if plan.table else {}).items()
            if column
        }
        how = [f"read as {plan.format}", *(f"{role} is column {column}" for role, column in columns.items())]
        if plan.declared.symmetric:
            how.append("undirected, as its header says")
        for note in "; ".join(how), *plan.notes:
            files_by_note.setdefault(note, {})[plan.file.name] = None
    lines = []
    for note, files in files_by_note.items():
        others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        lines.append(f"{next(iter(files))}{others}: {note}")
    return lines[:MAX_NOTES]


def notes_on_pieces(results: list[PieceResult]) -> list[str]:
    notes = [
        f"{result.file} is damaged: nothing was read from {result.unit} {result.before + result.damaged_at:,} on"
        for result in results
        if result.damaged_at
    ]
    if stray := next((chunk.stray for result in results for chunk in result.chunks if chunk.stray), None):
        notes.insert(0, f"most names are numbers, but {shown(stray)} is a page too: names are taken literally")
    return notes[:MAX_NOTES]
