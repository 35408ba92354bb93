"""Pieces of a delimited text file: byte ranges of a plain one, or the whole of a compressed one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.columns import text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.kernel import Array
from crawlrank.pipeline.readers import streams
from crawlrank.pipeline.readers.batch import BadRow, Batch, MustStream, Sieve, sieved
from crawlrank.pipeline.readers.headings import has_known_pair
from crawlrank.pipeline.readers.records import Records, parse
from crawlrank.pipeline.readers.sniff import Table
from crawlrank.pipeline.readers.tidy import SWALLOWING, UNCLOSED

TOO_LONG = f"the row is longer than {streams.MAX_LINE >> 20} MiB, which is the limit"


class Meaning(Protocol):
    """What a table's rows stand for."""

    @property
    def columns(self) -> list[int]:
        """Those that it reads, the ones that hold names first."""

    def batch(self, cells: dict[int, pa.Array], sieve: Sieve) -> Batch: ...


@dataclass(frozen=True)
class TextPiece:
    table: Table
    meaning: Meaning
    bytes: tuple[int, int] | None  # None for all of the table

    def batches(self) -> Iterator[Batch]:
        try:
            for records in self.records():
                sieve = sift(self.table, records, self.meaning.columns)
                yield sieved(self.meaning.batch(records.cells, sieve), sieve, records.lines, records.line_count)
        except streams.Unreadable as fault:
            yield Batch(bad=iter([BadRow(fault.line, fault.message, fatal=True)]))

    def records(self) -> Iterator[Records]:
        table, columns = self.table, [0, *self.meaning.columns]
        if self.bytes is not None:
            text = streams.line_range(table.file, *self.bytes, table.start)
            records = parse(text, table.dialect, columns, final=self.bytes[1] >= table.file.size)
            if records.size < len(text):
                raise MustStream
            yield records
            return
        rest, skip = b"", table.start
        for block in streams.text_blocks(table.file, table.encoding, streams.CHUNK):
            text, skip = rest + block[skip:], max(skip - len(block), 0)
            records = parse(text, table.dialect, columns, final=False)
            yield records
            rest = text[records.size :]
            if len(rest) > streams.MAX_LINE + streams.CHUNK or (len(rest) > streams.MAX_LINE and b"\n" not in rest):
                raise streams.Unreadable(TOO_LONG, 1)
        if rest:
            yield parse(rest, table.dialect, columns, final=True)


def text_pieces(table: Table, meaning: Meaning, split: bool) -> list[TextPiece]:
    file = table.file
    if not split or table.encoding != "utf-8" or file.size <= streams.CHUNK or streams.codec(file):
        return [TextPiece(table, meaning, None)]
    starts = range(table.start, file.size, streams.CHUNK)
    return [TextPiece(table, meaning, (start, min(start + streams.CHUNK, file.size))) for start in starts]


def sift(table: Table, records: Records, columns: list[int]) -> Sieve:
    """Set aside comments and repeated headers, and fault rows of the wrong shape."""
    sieve, dialect, tidied, first = Sieve(len(records)), table.dialect, records.tidied, records.cells[0]
    if not len(records):
        return sieve
    typed = table.kinds[0] in ("number", "URL")
    marked = _starts_with(first, b"#%")
    if marked.any() and (typed or tidied is not None):
        if tidied is not None and not typed:
            remark = to_numpy(pc.match_substring_regex(first, r"^[#%]([\s#%]|$)"))
            marked &= (tidied.filled <= max(columns)) & (tidied.filled < 2) | (
                remark & (tidied.fields != dialect.width)
            )
        if dialect.width > 1 or typed:
            sieve.leave_out(marked, "comment")
    headings = table.headings
    if headings and (has_known_pair(headings) or table.kinds[columns[0]] != "word"):
        again = [to_numpy(pc.equal(records.cells[column], texts([headings[column]])[0])) for column in columns[:2]]
        sieve.leave_out(np.all(again, axis=0), "repeated_header")
    if tidied is None:
        return sieve

    if dialect.quotes is not None or dialect.separator in ",;":
        sieve.faults.add(
            tidied.quoting == UNCLOSED, "a quote opens and is not closed. If quotes are text, give --no-quotes"
        )
    if dialect.quotes is None:
        message = "a quoted field runs over what look like further rows. Give --no-quotes if they are, or else --quotes"
        sieve.faults.add(tidied.quoting == SWALLOWING, message)
    # An extra field may be half of a name that holds the separator. Tabs and numbers cannot be split like that.
    harmless = headings is None and (dialect.separator == "\t" or [table.kinds[c] for c in columns] == ["number"] * 2)
    if not harmless and (long := tidied.filled > dialect.width).any():
        message = (
            f"the row has {{}} fields, and the table has {dialect.width}. A name that holds the separator needs quotes"
        )
        sieve.faults.add(long, message, to_arrow(tidied.filled))
    return sieve


def _starts_with(column: pa.Array, marks: bytes) -> Array:
    offsets, data = text_buffers(column)
    if not len(data):
        return np.zeros(len(column), bool)
    firsts = data.take(offsets[:-1], mode="clip")
    return ((firsts == marks[0]) | (firsts == marks[1])) & (offsets[1:] > offsets[:-1])
