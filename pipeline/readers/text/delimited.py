"""Pieces of a delimited text table, and the rows in them that are not links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.columns import text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.tables.edge_table import LinkRows
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.graphs.tables.rows import missing
from crawlrank.pipeline.readers.batch import Batch, RowFilter, RowInterpreter, interpreted
from crawlrank.pipeline.readers.text.head import REMARK, kind
from crawlrank.pipeline.readers.text.lines import Text, undecodable, whole_lines
from crawlrank.pipeline.readers.text.plain import plain_rows
from crawlrank.pipeline.readers.text.records import Records, parse
from crawlrank.pipeline.readers.text.sniff import Table
from crawlrank.pipeline.readers.text.tidy import QUOTE, SWALLOWING, UNCLOSED


@dataclass(frozen=True)
class TextPiece:
    text: Text
    table: Table
    meaning: RowInterpreter

    def batches(self) -> Iterator[Batch]:
        return self.text.batches(self._read)

    def _read(self, text: bytes, final: bool) -> tuple[Batch, int]:
        body = memoryview(text)[: whole_lines(text, final)]
        if type(self.meaning) is LinkRows and (rows := plain_rows(body, self.table, self.meaning.link)):
            return Batch(rows, span=len(rows.sources)), len(body)
        records = parse(text, self.table.dialect, [0, *self.meaning.columns], final)
        row_filter = RowFilter(len(records))
        if len(records):
            _set_aside(self.table, records, self.meaning.columns, row_filter)
            _fault(self.table, records, row_filter)
        return interpreted(self.meaning, records.cells, row_filter, records.line_count, records.locate), len(
            records.text
        )


def text_pieces(table: Table, meaning: RowInterpreter, split: bool) -> list[TextPiece]:
    return [TextPiece(text, table, meaning) for text in Text(table.file, table.encoding, table.start).cut(split)]


def _set_aside(table: Table, records: Records, columns: list[int], row_filter: RowFilter) -> None:
    """Comments, where they cannot be data; and repeated headers."""
    first, width = records.cells[0], table.dialect.width
    offsets, data = text_buffers(first)
    initials = data.take(offsets[:-1], mode="clip") if len(data) else np.zeros(len(first), np.uint8)
    marked = (initials == ord("#")) | (initials == ord("%"))
    if marked.any():
        marked &= ~missing(first)
    if marked.any() and table.kinds[0] not in ("number", "URL"):
        shape = records.shape
        marked &= np.frombuffer(records.text, np.uint8)[shape.starts] != QUOTE
        remark = marked & to_numpy(pc.match_substring_regex(first, REMARK))
        if table.dialect.separator != " ":
            remark &= to_numpy(pc.utf8_length(first)) > 1
        marked = (marked & (shape.filled < min(width, 2))) | (remark & ((shape.fields != width) | (width == 1)))
        row_filter.faults.add(
            remark, "{} could start a comment or be a page's name. Delete the line, or quote the name", first
        )
    row_filter.leave_out(marked, "comment")
    headings = table.headings
    # A row like the header is a link if the headings could be names: pandas heads unnamed columns 0 and 1.
    if headings and (has_known_pair(headings) or table.kinds[columns[0]] not in ("word", kind(headings[columns[0]]))):
        again = initials == headings[0].encode()[0] if headings[0] else missing(first)
        for column in columns[:2]:
            rows = np.flatnonzero(again)
            again[rows] = to_numpy(pc.equal(records.cells[column].take(to_arrow(rows)), texts([headings[column]])[0]))
        row_filter.leave_out(again, "repeated_header")


def _fault(table: Table, records: Records, row_filter: RowFilter) -> None:
    if records.tidied is None:
        return
    dialect, shape, faults = table.dialect, records.shape, row_filter.faults
    garbled = np.zeros(len(records), bool)
    garbled[np.searchsorted(shape.starts, records.undecodable, side="right") - 1] = True
    faults.add(garbled, undecodable(table.encoding))
    if dialect.quotes is not None or dialect.separator in ",;":
        faults.add(shape.quoting == UNCLOSED, "a quote opens and is not closed. If quotes are text, give --no-quotes")
    if dialect.quotes is None:
        message = "a quoted field runs over what look like further rows. Give --no-quotes if they are, or else --quotes"
        faults.add(shape.quoting == SWALLOWING, message)
    if not table.may_be_ragged:
        message = f"the row has {{}} fields, not {dialect.width}. A name that holds the separator needs quotes"
        spaced = dialect.separator == " " and table.headings is None and dialect.width > 2
        faults.add(
            (shape.filled > dialect.width) | (spaced & (shape.filled < dialect.width)), message, to_arrow(shape.filled)
        )
