"""Pieces of a delimited text table, and the rows in them that are not links."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.interpreters.choice import fact_columns
from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.tables.batch import Batch, RowFilter, RowInterpreter, interpret
from crawlrank.graphs.tables.cells import MISSING_MARKS, Kind, kind_of
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.graphs.tables.rows import Faults, missing
from crawlrank.pipeline.readers.sources.partitions import extended_interpreter
from crawlrank.pipeline.readers.text.head import REMARK
from crawlrank.pipeline.readers.text.lines import Text, undecodable, whole_lines
from crawlrank.pipeline.readers.text.plain import plain_batch
from crawlrank.pipeline.readers.text.records import REPLACEMENT, Records, parse
from crawlrank.pipeline.readers.text.sniff import SHELL_FRAME, TextTable
from crawlrank.pipeline.readers.text.tidy import QUOTE, SPANS_ROWS, UNCLOSED


@dataclass(frozen=True)
class TextPiece:
    text: Text
    table: TextTable
    interpreter: RowInterpreter
    fact_columns: frozenset[int] = frozenset()  # no cell in these makes a row bad

    def batches(self) -> Iterator[Batch]:
        return self.text.batches(self._read)

    def _read(self, text: bytes, final: bool) -> tuple[Batch, int]:
        body = memoryview(text)[: whole_lines(text, final)]
        if isinstance(self.interpreter, EdgeRows) and (batch := plain_batch(body, self.table, self.interpreter)):
            return batch, len(body)
        columns = self.interpreter.columns
        records = parse(text, self.table.dialect, [0, *columns], final, may_be_empty=self.fact_columns - {0})
        row_filter = RowFilter(len(records))
        if len(records):
            _leave_out_comments(self.table, records, row_filter)
            _leave_out_headers(self.table, records, columns, row_filter)
            _leave_out_shell_frame(self.table, records, row_filter)
        if len(records) and records.tidied is not None:
            needed = [column for column in columns if column not in self.fact_columns]
            _find_undecodable(self.table, records, needed, row_filter.faults)
            _find_misshapen(self.table, records, row_filter.faults)
        if len(records.undecodable):
            for column in self.fact_columns:
                records.cells[column] = pc.replace_substring(records.cells[column], REPLACEMENT, "\ufffd")
        batch = interpret(self.interpreter, records.cells, row_filter, records.line_count, records.locate)
        return batch, len(records.text)


def text_pieces(table: TextTable, interpreter: RowInterpreter, split: bool) -> list[TextPiece]:
    table = replace(table, preamble=[], first_rows=[])  # each piece is sent to a task
    facts = frozenset(fact_columns(interpreter))
    interpreter = extended_interpreter(interpreter, table.dialect.width, table.partitions)
    parts = Text(table.file, table.encoding, table.start).cut(split)
    return [TextPiece(text, table, interpreter, facts) for text in parts]


def _initials(records: Records) -> Array:
    """The first byte of each row's first cell. It means nothing where that cell is empty."""
    offsets, data = text_buffers(records.cells[0])
    return data.take(offsets[:-1], mode="clip") if len(data) else np.zeros(len(records), np.uint8)


def _leave_out_comments(table: TextTable, records: Records, row_filter: RowFilter) -> None:
    """Rows that start with # or %, where they cannot be data."""
    initials = _initials(records)
    marked = (initials == ord("#")) | (initials == ord("%"))
    if not marked.any():
        return
    first = records.cells[0]
    marked &= ~missing(first) & ~to_numpy(pc.is_in(first, texts(sorted(MISSING_MARKS))))
    if table.kinds[0] not in (Kind.NUMBER, Kind.URL):
        shape = records.shape
        width = table.dialect.width
        marked &= np.frombuffer(records.text, np.uint8)[shape.starts] != QUOTE
        remark = marked & to_numpy(pc.match_substring_regex(first, REMARK))
        if table.dialect.separator != " ":
            remark &= to_numpy(pc.utf8_length(first)) > 1
        is_too_short = shape.filled < min(width, 2)
        cannot_be_link = (shape.fields != width) | (width == 1)
        marked = (marked & is_too_short) | (remark & cannot_be_link)
        if not table.allows_marked_text:
            problem = "{} could start a comment or be a page's name. Delete the line, or quote the name"
            row_filter.faults.add(remark, problem, first)
    row_filter.leave_out(marked, "comment")


def _leave_out_headers(table: TextTable, records: Records, columns: list[int], row_filter: RowFilter) -> None:
    headings = table.headings
    if not headings:
        return
    # A row like the header is a link if the headings could be names: pandas heads unnamed columns 0 and 1.
    if not has_known_pair(headings) and table.kinds[columns[0]] in (Kind.WORD, kind_of(headings[columns[0]])):
        return
    # The first byte rules out most rows, before any cells are compared.
    is_header = _initials(records) == headings[0].encode()[0] if headings[0] else missing(records.cells[0])
    for column in columns[:2]:
        rows = np.flatnonzero(is_header)
        is_header[rows] = to_numpy(pc.equal(records.cells[column].take(to_arrow(rows)), texts([headings[column]])[0]))
    row_filter.leave_out(is_header, "repeated_header")


def _leave_out_shell_frame(table: TextTable, records: Records, row_filter: RowFilter) -> None:
    """The rules and the row count that a database shell prints under a header."""
    if not table.headings:
        return
    if table.dialect.width == 1:
        is_frame = np.isin(_initials(records), list(b"-+=(0123456789"))
    elif records.tidied is not None:
        is_frame = records.shape.filled == 1
    else:
        return  # every row is full
    if is_frame.any():
        is_frame &= to_numpy(pc.match_substring_regex(records.cells[0], SHELL_FRAME))
        row_filter.leave_out(is_frame, "comment")


def _find_undecodable(table: TextTable, records: Records, columns: list[int], faults: Faults) -> None:
    """Only the cells that are read matter: an anchor text in another encoding changes no link."""
    if not len(records.undecodable):
        return
    for column in columns:
        faults.add(to_numpy(pc.match_substring(records.cells[column], REPLACEMENT)), undecodable(table.encoding))


def _find_misshapen(table: TextTable, records: Records, faults: Faults) -> None:
    """Rows with wrong quotes, or with the wrong number of fields."""
    dialect = table.dialect
    shape = records.shape
    if dialect.quotes is not None or dialect.separator in ",;":
        faults.add(shape.quoting == UNCLOSED, "a quote opens and is not closed. If quotes are text, give --no-quotes")
    if dialect.quotes is None:
        problem = "a quoted field runs over what look like further rows. Give --no-quotes if they are, or else --quotes"
        faults.add(shape.quoting == SPANS_ROWS, problem)
    if table.allows_further_fields:
        return
    is_misshapen = shape.filled > dialect.width
    if dialect.separator == " " and table.headings is None and dialect.width > 2:
        is_misshapen |= shape.filled < dialect.width  # between spaces, nothing shows which field is missing
    problem = f"the row has {{}} fields, not {dialect.width}. A name that holds the separator needs quotes"
    faults.add(is_misshapen, problem, to_arrow(shape.filled))
