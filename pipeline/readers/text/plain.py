"""The short way through text that a program wrote: names are read where they lie, and checked once each.

It takes only text in which nothing needs a decision: every row is full, and there are no quotes, blank lines,
padding, comments or repeated headers. All other text is parsed into columns, with the same result.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.arrays.bitmaps import bit_count
from crawlrank.graphs.arrays.columns import frozen, texts, to_arrow
from crawlrank.graphs.arrays.intrinsics import matches
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.names.spans import Spans, distinct
from crawlrank.graphs.tables.batch import Batch, RowFilter
from crawlrank.graphs.tables.rows import Faults, Rows
from crawlrank.pipeline.readers.text.lines import undecodable_bytes
from crawlrank.pipeline.readers.text.records import trimmed
from crawlrank.pipeline.readers.text.sniff import TextTable
from crawlrank.pipeline.readers.text.tidy import CR, LF, QUOTE, marks_at


def plain_batch(text: memoryview, table: TextTable, edges: EdgeRows) -> Batch | None:
    """A link for each line, or None if the text is not plain."""
    # Comments and repeated headers show in the first column, and only names are checked for them here.
    if 0 not in edges.link.ends or edges.names.float_columns:
        return None
    fields = _fields(text, table, edges.columns)
    if fields is None:
        return None
    ends = _ends(fields[edges.link.source], fields[edges.link.target], table, edges)
    if ends is None:
        return None
    others = {column: spans.texts() for column, spans in fields.items() if column not in edges.link.ends}
    row_filter = RowFilter(len(ends.sources))
    batch = edges.completed(ends, others, row_filter)
    batch.span = len(ends.sources)
    return None if len(row_filter.bad()) else batch


def _fields(text: memoryview, table: TextTable, columns: list[int]) -> dict[int, Spans] | None:
    """Where the cells of these columns lie, if every row is full and has no quotes."""
    dialect = table.dialect
    if max(columns) >= dialect.width or len(text) < 8 or text[-1:] != b"\n":
        return None
    data = frozen(np.frombuffer(text, np.uint8))
    separator = ord(dialect.separator)
    kept = np.full(dialect.width, -1)
    kept[columns] = range(len(columns))
    starts, ends = np.empty((2, len(columns), _count_lines(data) + 1), np.uint32)
    count = _find_fields(data, separator, separator if dialect.quotes is False else QUOTE, kept, starts, ends)
    if not count or len(undecodable_bytes(text)):
        return None
    return {column: Spans(data, starts[at, :count], ends[at, :count]) for at, column in enumerate(columns)}


def _ends(sources: Spans, targets: Spans, table: TextTable, edges: EdgeRows) -> Rows | None:
    """As integers, or as indices into the distinct names; or None if a name needs a closer look."""
    source_numbers = sources.integers()
    target_numbers = None if source_numbers is None else targets.integers()
    if target_numbers is not None:
        return Rows(source_numbers, target_numbers)
    names, (source_codes, target_codes) = distinct([sources, targets])
    faults = Faults()
    edges.names.check(names, faults)
    if faults.first() is not None or not _are_plain(
        names, table.headings[edges.link.source] if table.headings else None
    ):
        return None
    return Rows(
        pa.DictionaryArray.from_arrays(to_arrow(source_codes), names, safe=False),
        pa.DictionaryArray.from_arrays(to_arrow(target_codes), names, safe=False),
    )


def _are_plain(names: pa.Array, heading: str | None) -> bool:
    """Whether no name could start a comment, has padding, or is the heading again."""
    data, starts, _ = Spans.of(names)
    initials = data.take(starts)
    if ((initials == ord("#")) | (initials == ord("%"))).any() or not trimmed(names).equals(names):
        return False
    return not heading or not pc.any(pc.equal(names, texts([heading])[0])).as_py()


@kernel
def _count_lines(data: Array) -> int:
    count, whole = 0, len(data) // 64 * 64
    for first in range(0, whole, 64):
        count += bit_count(matches(data, first, LF, LF))
    return count + len(data) - whole  # at most


@kernel
def _find_fields(data: Array, separator: int, quote: int, kept: Array, starts: Array, ends: Array) -> int:
    """Note where the `kept` columns' fields lie. Return the number of rows, or 0 at the first oddity."""
    row = column = start = 0
    for first in range(0, len(data), 64):
        marks = marks_at(data, first, separator, quote)
        while marks:
            end = first + signed(trailing_zeros(marks))
            marks &= marks - unsigned(1)
            if end < start:  # the second half of a CR LF
                continue
            if end == start:
                return 0
            place, byte = kept[unsigned(column)], data[unsigned(end)]
            if place >= 0:
                starts[unsigned(place), unsigned(row)], ends[unsigned(place), unsigned(row)] = start, end
            if column + 1 < len(kept):
                if byte != separator:
                    return 0
                column, start = column + 1, end + 1
            elif byte == LF or (byte == CR and data[end + 1] == LF):
                row, column, start = row + 1, 0, end + 1 + (byte == CR)
            else:
                return 0
    return row
