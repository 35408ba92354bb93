"""Pieces of a text file whose lines are not the rows of a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_numpy
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, interpret
from crawlrank.graphs.tables.rows import missing
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.text.lines import Text, split_lines, undecodable, undecodable_bytes, whole_lines
from crawlrank.pipeline.readers.text.records import BLANKS, REPLACEMENT, with_replacements

LineReader = Callable[[pa.Array, RowFilter], Batch]
"""Takes trimmed lines, enters the bad ones in the filter, and returns the links of the others."""


@dataclass(frozen=True)
class LinePiece:
    """It is its own `RowInterpreter`, for a table whose one column is the lines."""

    text: Text
    read: LineReader

    @property
    def columns(self) -> list[int]:
        return [0]

    def batches(self) -> Iterator[Batch]:
        return self.text.batches(self._read_chunk)

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        return self.read(cells[0], row_filter)

    def _read_chunk(self, text: bytes, final: bool) -> tuple[Batch, int]:
        size = whole_lines(text, final)
        lines, row_filter = filtered_lines(text[:size], self.text.encoding)
        return interpret(self, {0: lines}, row_filter, len(lines), lambda row: (row + 1, lines[row].as_py())), size


def line_pieces(probe: Probe, start: int, read: LineReader) -> list[LinePiece]:
    return [LinePiece(text, read) for text in Text(probe.file, probe.encoding, start).cut(probe.split)]


def filtered_lines(text: bytes, encoding: str) -> tuple[pa.Array, RowFilter]:
    """The lines, trimmed; and a filter that has blank lines, comments and lines that do not decode entered in it."""
    garbled = undecodable_bytes(text)
    lines = pc.utf8_trim(split_lines(with_replacements(memoryview(text), garbled)), BLANKS)
    row_filter = RowFilter(len(lines))
    row_filter.remaining &= ~missing(lines)
    row_filter.leave_out(to_numpy(pc.starts_with(lines, "#")), "comment")
    if len(garbled):
        row_filter.faults.add(to_numpy(pc.match_substring(lines, REPLACEMENT)), undecodable(encoding))
    return lines, row_filter
