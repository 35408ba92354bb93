"""What every reader yields, and how a file is cut into tasks."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import to_arrow
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.tables.rows import Faults, Rows
from crawlrank.pipeline.readers.sources.files import InputFile

NO_ROWS = Rows(pa.nulls(0, pa.int64()), pa.nulls(0, pa.int64()))


class BadRow(NamedTuple):
    place: int  # its line, row or record, from 1 at the start of the batch
    problem: str
    text: str = ""
    fatal: bool = False  # it may not be skipped
    is_last: bool = False  # nothing after it in the file can be read


@dataclass
class Batch:
    rows: Rows = NO_ROWS
    pages: pa.Array | None = None  # that exist whether or not they have links
    aliases: pa.Array | None = None  # the names by which results know those pages
    kinds: Array | None = None  # of a crawler's rows; see `graphs.crawl`
    times: Array | None = None  # of the captures among them
    digests: Array | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    bad: Iterable[BadRow] = ()  # in order
    span: int = 0  # the lines, rows or records that it covers


class Piece(Protocol):
    """One task's part of a file."""

    def batches(self) -> Iterator[Batch]: ...


class Declared(NamedTuple):
    """What a file's own header says of its graph."""

    symmetric: bool = False
    nodes: int | None = None
    rows: int | None = None


@dataclass(frozen=True)
class Plan:
    file: InputFile
    format: str
    pieces: Sequence[Piece]  # in the file's order
    unit: str = "line"
    before: int = 0  # units before the first piece
    facts: dict[str, Any] = field(default_factory=dict)  # how it is read, for the summary
    notes: Sequence[str] = ()
    declared: Declared = field(default_factory=Declared)


class MustStream(Exception):
    """A quoted field crosses the border of two pieces, so the file cannot be cut at line ends."""


class RowFilter:
    """Sorts a table's rows into used, left out for a reason, and bad. Rows left out are never bad."""

    def __init__(self, count: int) -> None:
        self.open, self.faults = np.ones(count, bool), Faults()
        self.left_out: Counter[str] = Counter()

    def leave_out(self, rows: Array, reason: str) -> None:
        self.left_out[reason] += int(np.count_nonzero(rows & self.open))
        self.open &= ~rows

    def bad(self) -> Array:
        faulty = self.faults.rows()
        return faulty[self.open[faulty]]

    def used(self) -> Array:
        used = self.open.copy()
        used[self.bad()] = False
        return used

    def rows(self, rows: Rows) -> Rows:
        return rows if (used := self.used()).all() else rows.at(np.flatnonzero(used))

    def column(self, column: pa.Array) -> pa.Array:
        return column if (used := self.used()).all() else column.filter(to_arrow(used))


class RowInterpreter(Protocol):
    """What a table's rows stand for, whatever kind of file holds the table."""

    @property
    def columns(self) -> list[int]:
        """Those that it reads, the ones that hold names first."""

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        """Enter each row's verdict in the row_filter, and return the rows that pass."""


def interpreted(
    meaning: RowInterpreter,
    cells: dict[int, pa.Array],
    row_filter: RowFilter,
    span: int,
    locate: Callable[[int], tuple[int, str]],
) -> Batch:
    """`locate` gives a bad row's place and its text."""
    batch = meaning.batch(cells, row_filter)
    located = ((*locate(row), row) for row in row_filter.bad().tolist())
    batch.bad = (BadRow(place, row_filter.faults.message(row), text) for place, text, row in located)
    batch.left_out += row_filter.left_out
    batch.span = span
    return batch
