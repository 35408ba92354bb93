"""The fast path for delimited text: names are not copied out of the text, and each distinct name is checked once.

It takes only plain text, in which every row is full and there are no quotes, blank lines, padding, comments or
repeated headers. All other text goes through `records.parse`, with the same result.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.bitmaps import bit_count
from crawlrank.graphs.arrays.columns import frozen, texts, to_arrow
from crawlrank.graphs.arrays.intrinsics import matches, trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.names.spans import Spans, distinct
from crawlrank.graphs.tables.batch import Batch, RowFilter
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.rows import Faults, Rows
from crawlrank.pipeline.readers.text.integer_pairs import integer_pairs
from crawlrank.pipeline.readers.text.lines import undecodable_bytes
from crawlrank.pipeline.readers.text.records import trimmed
from crawlrank.pipeline.readers.text.sniff import TextTable
from crawlrank.pipeline.readers.text.tidy import CR, LF, QUOTE, delimiter_mask


def plain_batch(text: memoryview, table: TextTable, edges: EdgeRows) -> Batch | None:
    """A link for each line, or None if the text is not plain."""
    # Comments and repeated headers show in the first column. Only names are checked here, so it must hold names.
    if 0 not in edges.link.ends or edges.names.float_columns:
        return None
    if max(edges.columns) >= table.dialect.width or len(text) < 8 or text[-1:] != b"\n":
        return None
    data = frozen(np.frombuffer(text, np.uint8))
    others: dict[int, pa.Array] = {}
    ends = _id_ends(data, table, edges)
    if ends is None:
        fields = _fields(data, table, edges.columns)
        if fields is None or len(undecodable_bytes(text)):
            return None
        ends = _ends(fields[edges.link.source], fields[edges.link.target], table, edges)
        if ends is None:
            return None
        others = {column: spans.texts() for column, spans in fields.items() if column not in edges.link.ends}
    row_filter = RowFilter(len(ends.sources))
    batch = edges.completed(ends, others, row_filter)
    batch.span = len(ends.sources)
    return None if len(row_filter.bad()) else batch


def _id_ends(data: Array, table: TextTable, edges: EdgeRows) -> Rows | None:
    """The links' ends, if the text holds nothing else and they are ordinary integers."""
    if table.dialect.width != 2 or table.kinds != [Kind.NUMBER] * 2 or set(edges.columns) != set(edges.link.ends):
        return None
    columns = integer_pairs(data, table.dialect.separator, _max_lines(data) + 1)
    return None if columns is None else Rows(columns[edges.link.source], columns[edges.link.target])


def _fields(data: Array, table: TextTable, columns: list[int]) -> dict[int, Spans] | None:
    """Where the cells of these columns lie, if every row is full and has no quotes."""
    dialect = table.dialect
    separator = ord(dialect.separator)
    quote = separator if dialect.quotes is False else QUOTE  # where quotes are text, they are not looked for
    slots = np.full(dialect.width, -1)
    slots[columns] = range(len(columns))
    starts, ends = np.empty((2, len(columns), _max_lines(data) + 1), np.uint32)
    count = _find_fields(data, separator, quote, slots, starts, ends)
    if not count:
        return None
    return {column: Spans(data, starts[slot, :count], ends[slot, :count]) for slot, column in enumerate(columns)}


def _ends(sources: Spans, targets: Spans, table: TextTable, edges: EdgeRows) -> Rows | None:
    """The links' ends, as integers or as indices into the distinct names; or None if a name is not plain."""
    source_numbers = sources.integers()
    target_numbers = None if source_numbers is None else targets.integers()
    if target_numbers is not None:
        return Rows(source_numbers, target_numbers)
    names, (source_codes, target_codes) = distinct([sources, targets])
    faults = Faults()
    edges.names.check(names, faults)
    heading = table.headings[edges.link.source] if table.headings else None
    if faults.first() is not None or not _are_plain(names, heading):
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
def _max_lines(data: Array) -> int:
    """An upper bound on the number of lines: each byte after the last full block of 64 counts as one."""
    count = 0
    blocks_end = len(data) // 64 * 64
    for first in range(0, blocks_end, 64):
        count += bit_count(matches(data, first, LF, LF))
    return count + len(data) - blocks_end


@kernel
def _find_fields(data: Array, separator: int, quote: int, slots: Array, starts: Array, ends: Array) -> int:
    """Record where fields start and end. Return the number of rows, or 0 if the text is not plain.

    `slots` gives each column's index in `starts` and `ends`, or -1 if the column is not wanted.
    """
    row = column = start = 0
    for first in range(0, len(data), 64):
        # Only the bytes that could end a field are visited, found 64 at a time.
        mask = delimiter_mask(data, first, separator, quote)
        while mask:
            end = first + signed(trailing_zeros(mask))
            mask &= mask - unsigned(1)  # clears the lowest bit
            if end < start:  # the second half of a CR LF
                continue
            if end == start:  # an empty field, a blank line or an opening quote
                return 0
            slot = slots[unsigned(column)]
            byte = data[unsigned(end)]
            if slot >= 0:
                starts[unsigned(slot), unsigned(row)] = start
                ends[unsigned(slot), unsigned(row)] = end
            if column + 1 < len(slots):
                if byte != separator:
                    return 0
                column += 1
                start = end + 1
            elif byte == LF or (byte == CR and data[end + 1] == LF):
                row += 1
                column = 0
                start = end + 1 + (byte == CR)
            else:
                return 0
    return row
