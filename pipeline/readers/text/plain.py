"""The short way through text that a program wrote: names are read where they lie, and checked once each.

It takes only text in which nothing needs a decision: every row is full, and there are no quotes, blank lines,
padding, comments or repeated headers. All other text is parsed into columns, with the same result.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.bitmaps import bit_count
from crawlrank.graphs.columns import frozen, texts, to_arrow
from crawlrank.graphs.intrinsics import matches
from crawlrank.graphs.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.spans import Spans, distinct
from crawlrank.graphs.tables.headings import LinkColumns
from crawlrank.graphs.tables.rows import Faults, Rows, weight_column
from crawlrank.pipeline.readers.text.lines import undecodable_bytes
from crawlrank.pipeline.readers.text.records import trimmed
from crawlrank.pipeline.readers.text.sniff import Table
from crawlrank.pipeline.readers.text.tidy import CR, LF, QUOTE, marks_at


def plain_rows(text: memoryview, table: Table, link: LinkColumns) -> Rows | None:
    """A row for each line, unless the text is not plain."""
    dialect, columns = table.dialect, [column for column in link if column is not None]
    if 0 not in link[:2] or max(columns) >= dialect.width or len(text) < 8 or text[-1:] != b"\n":
        return None
    data, separator = frozen(np.frombuffer(text, np.uint8)), ord(dialect.separator)
    kept = np.full(dialect.width, -1)
    kept[columns] = range(len(columns))
    starts, ends = np.empty((2, len(columns), _count_lines(data) + 1), np.uint32)
    count = _find_fields(data, separator, separator if dialect.quotes is False else QUOTE, kept, starts, ends)
    if not count or len(undecodable_bytes(text)):
        return None
    fields, faults = (
        [Spans(data, start[:count], end[:count]) for start, end in zip(starts, ends, strict=True)],
        Faults(),
    )
    weights = None if link.weight is None else weight_column(fields[2].texts(), faults)
    if len(faults.rows()):
        return None
    if (sources := fields[0].integers()) is not None and (targets := fields[1].integers()) is not None:
        return Rows(sources, targets, weights)
    names, codes = distinct(fields[:2])
    if not _are_plain(names, table.headings[link.source] if table.headings else None):
        return None
    sources, targets = (pa.DictionaryArray.from_arrays(to_arrow(own), names, safe=False) for own in codes)
    return Rows(sources, targets, weights)


def _are_plain(names: pa.Array, heading: str | None) -> bool:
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
