"""How a file is to be read: its format, and the pieces that tasks read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.headings import LinkColumns
from crawlrank.pipeline.readers.sources.files import InputFile


class Piece(Protocol):
    """One task's part of a file."""

    def batches(self) -> Iterator[Batch]: ...


class Declared(NamedTuple):
    """What a file's own header says of its graph."""

    symmetric: bool = False
    nodes: int | None = None
    rows: int | None = None


@dataclass(frozen=True)
class TableReading:
    """Which columns of a table are read."""

    link: LinkColumns
    headings: list[str] | None = None
    kinds: Sequence[Kind] = ()
    separator: str | None = None  # its name; only for delimited text

    def columns(self) -> dict[str, str | int | None]:
        """Each of the link's columns by its heading, or else by its number from 1."""
        return {role: self._name(column) for role, column in self.link._asdict().items()}

    def summary(self) -> dict[str, Any]:
        separator = {"separator": self.separator} if self.separator else {}
        return separator | {"header": self.headings is not None, "columns": self.columns()}

    def _name(self, column: int | None) -> str | int | None:
        if column is None:
            return None
        return (self.headings[column] if self.headings else "") or column + 1


@dataclass(frozen=True)
class Plan:
    file: InputFile
    format: str
    pieces: Sequence[Piece]  # in the file's order
    unit: str = "line"
    before: int = 0  # the number of units before the first piece
    table: TableReading | None = None
    notes: Sequence[str] = ()
    declared: Declared = field(default_factory=Declared)
    # A file of one row may be an empty part of a dump, with only the header. Only the other parts can tell.
    only_row: list[str] | None = None
    refusal: InputError | None = None  # raised if that row is not the other parts' header
    # A first row such as `5 8` is a line of sizes if 8 rows follow. Only reading them all can tell.
    rows_if_size_line: int | None = None


def checked_batches(plan: Plan) -> Iterator[Batch]:
    """A plan's batches, read on the spot. Raises `InputError` for the first bad row."""
    before = plan.before
    for piece in plan.pieces:
        for batch in piece.batches():
            for bad in batch.bad:
                raise InputError(f"{plan.file.name}, {plan.unit} {before + bad.place}: {bad.problem}")
            before += batch.span
            yield batch


class MustStream(Exception):
    """A quoted field crosses the border of two pieces, so the file cannot be cut at line ends."""
