"""What every reader yields, and how a file is cut into tasks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import to_arrow
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.rows import Faults, Rows
from crawlrank.pipeline.readers.files import InputFile

NO_ROWS = Rows(pa.nulls(0, pa.int64()), pa.nulls(0, pa.int64()))


class BadRow(NamedTuple):
    place: int  # its line, row or record, from 1 at the start of the batch
    message: str
    fatal: bool = False  # reading cannot go on past it


@dataclass
class Batch:
    rows: Rows = NO_ROWS
    pages: pa.Array | None = None  # that exist whether or not they have links
    left_out: Counter[str] = field(default_factory=Counter)
    bad: Iterator[BadRow] = field(default_factory=lambda: iter(()))
    span: int = 0  # the lines, rows or records that it covers


class Piece(Protocol):
    """One task's part of a file."""

    def batches(self) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Plan:
    file: InputFile
    format: str
    pieces: Sequence[Piece]  # in the file's order
    unit: str = "line"
    before: int = 0  # units before the first piece
    facts: dict[str, Any] = field(default_factory=dict)  # how it is read, for the summary
    notes: Sequence[str] = ()


class MustStream(Exception):
    """A quoted field crosses the border of two pieces, so the file cannot be cut at line ends."""


class Sieve:
    """Sorts a batch's rows into used, left out for a reason, and bad. The first verdict on a row stands."""

    def __init__(self, count: int) -> None:
        self.open, self.faults = np.ones(count, bool), Faults()
        self.left_out: Counter[str] = Counter()

    def leave_out(self, rows: Array, reason: str) -> None:
        self.left_out[reason] += int(np.count_nonzero(rows & self.open))
        self.open &= ~rows

    def finish(self) -> tuple[Array | None, Array]:
        """The rows to use, or None for all, and the bad ones."""
        bad = self.faults.rows()
        bad = bad[self.open[bad]]
        self.open[bad] = False
        return None if self.open.all() else np.flatnonzero(self.open), bad


def sieved(batch: Batch, sieve: Sieve, places: Any, span: int) -> Batch:
    """A batch that has one link or one page for each row, less the rows that the sieve holds back."""
    kept, bad = sieve.finish()
    if kept is not None and batch.pages is None:
        batch.rows = batch.rows.at(kept)
    elif kept is not None and batch.pages is not None:
        batch.pages = batch.pages.take(to_arrow(kept))
    batch.bad = (BadRow(int(place), sieve.faults.message(row)) for row, place in zip(bad, places(bad), strict=True))
    batch.left_out, batch.span = sieve.left_out, span
    return batch
