"""The batch of links that every reader yields, and the steps by which a table's rows become one."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.tables.rows import Faults, Rows

NO_ROWS = Rows(pa.nulls(0, pa.int64()), pa.nulls(0, pa.int64()))

Cells = dict[int, pa.Array]
"""Some columns of a run of rows, by their number in the table."""


class BadRow(NamedTuple):
    place: int  # its line, row or record, from 1 at the start of the batch
    problem: str
    text: str = ""
    fatal: bool = False  # it may not be skipped
    is_last: bool = False  # nothing after it in the file can be read


class CrawlFacts(NamedTuple):
    """What an archive or a crawler's export knows beyond its links. An edge table has none of it."""

    positions: Array  # by row, `uint8`: see `graphs.web.positions`
    statuses: Array  # by row, `uint16`: the HTTP status of the row's target, or 0 where that is not known
    robots: Array  # by capture, `uint8`: whether its page may be indexed; see `graphs.web.crawl`
    titles: pa.Array  # by capture, `TEXT`: empty where there is none


@dataclass
class Batch:
    rows: Rows = NO_ROWS
    pages: pa.Array | None = None  # pages that exist whether or not they have links
    aliases: pa.Array | None = None  # the hosts by which results know those pages, reversed: `com.example.www`
    kinds: Array | None = None  # of a crawler's rows; see `graphs.web.crawl`
    times: Array | None = None  # of the captures among those rows
    digests: Array | None = None  # of the same captures
    facts: CrawlFacts | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    bad: Iterable[BadRow] = ()  # in order
    span: int = 0  # the number of lines, rows or records that the batch covers


class RowFilter:
    """Sorts a table's rows into used, left out for a reason, and bad. A row that is left out is never bad."""

    def __init__(self, count: int) -> None:
        self.remaining = np.ones(count, bool)  # not left out
        self.faults = Faults()
        self.left_out: Counter[str] = Counter()

    def leave_out(self, rows: Array, reason: str) -> None:
        self.left_out[reason] += int(np.count_nonzero(rows & self.remaining))
        self.remaining &= ~rows

    def bad(self) -> Array:
        """The numbers of the bad rows."""
        faulty = self.faults.rows()
        return faulty[self.remaining[faulty]]

    def used(self) -> Array:
        """A mask of the rows that are neither left out nor bad."""
        used = self.remaining.copy()
        used[self.bad()] = False
        return used

    def used_rows(self, rows: Rows) -> Rows:
        used = self.used()
        return rows if used.all() else rows.at(np.flatnonzero(used))

    def used_cells(self, column: pa.Array) -> pa.Array:
        used = self.used()
        return column if used.all() else column.filter(to_arrow(used))


class RowInterpreter(Protocol):
    """Knows what a table's rows stand for, whatever kind of file or frame holds the table."""

    @property
    def columns(self) -> list[int]:
        """The columns that it reads, those that hold names first."""

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        """Enter each row's verdict in the filter, and return the rows that pass."""


def interpret(
    interpreter: RowInterpreter,
    cells: Cells,
    row_filter: RowFilter,
    span: int,
    locate: Callable[[int], tuple[int, str]],
) -> Batch:
    """Return the rows as a batch, with its bad rows and counts. `locate` gives a row's place and its text."""

    def bad_row(row: int) -> BadRow:
        place, text = locate(row)
        return BadRow(place, row_filter.faults.message(row), text)

    batch = interpreter.batch(cells, row_filter)
    batch.bad = map(bad_row, row_filter.bad().tolist())
    batch.left_out += row_filter.left_out
    batch.span = span
    return batch
