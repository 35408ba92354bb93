"""Rewrite delimited text as people save it into the strict, rectangular CSV that Arrow reads.

Arrow's reader has no runs of spaces and no rows of uneven length, cannot say on which line a row
stood, and reads `"Weird Al" Yankovic` without its quotes. Only text that needs this comes here.
"""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.intrinsics import matches, trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.pipeline.readers.text.lines import MAX_LINE

TAB, LF, CR, SPACE, QUOTE = b'\t\n\r "'
# The state of a field's quotes, from best to worst. A row has the worst state of its fields.
WELL_QUOTED = 0  # or not quoted at all
STRAY = 1  # text follows the closing quote, so the quotes belong to the name
SPANS_ROWS = 2  # it holds what look like further rows, so its two quotes may be unrelated
UNCLOSED = 3
_CUT_OFF = 4  # the chunk ends inside the field, and more text follows


class Tidied(NamedTuple):
    """The rewritten text, and arrays with an entry for each row that is not blank."""

    csv: Array
    starts: Array  # the row's first byte in the original text
    lines: Array  # its first line, from 1
    fields: Array  # its number of fields
    filled: Array  # the same, without empty fields at its end
    quoting: Array  # the state of its quotes
    size: int  # the bytes used; what follows is an incomplete row
    line_count: int


def tidy(text: bytes | memoryview, separator: str, quotes: bool, columns: list[int], final: bool) -> Tidied:
    """Keep the given columns, in ascending order, between the same separators. Unless `final`, more text follows."""
    data = np.frombuffer(text, np.uint8)
    # Both arrays are sized for the worst case. Memory that is never written to costs nothing.
    max_rows = int(np.count_nonzero(data <= CR)) + 1
    out = np.empty(2 * len(data) + 3 * len(columns) * max_rows, np.uint8)
    row_info = np.empty((5, max_rows), np.int32)
    wanted = np.array([*columns, -1])  # no column is -1, so the kernel needs no test for the end of the list
    row_count, written, size, line_count = _tidy(data, ord(separator), quotes, wanted, final, out, row_info)
    starts, first_lines, fields, filled, quoting = row_info[:, :row_count]
    return Tidied(out[:written], starts, first_lines, fields, filled, quoting, size, line_count)


@kernel
def delimiter_mask(data: Array, first: int, one: int, other: int) -> int:
    """A bit for each of the 64 bytes from `first`, set if it is `one`, `other`, or a control character up to CR."""
    if first + 64 <= len(data):
        return matches(data, first, 0, CR) | matches(data, first, one, one) | matches(data, first, other, other)
    mask = unsigned(0)
    for offset, byte in enumerate(data[first:]):
        mask |= unsigned(byte <= CR or byte in (one, other)) << unsigned(offset)
    return mask


@kernel
def count_strict_lines(data: Array, separator: int) -> int:
    """The number of lines, if every quote stands where strict CSV allows one; else 0."""
    quote_count = 0
    line_count = 0
    needs_tidying = False
    for first in range(0, len(data), 64):
        mask = delimiter_mask(data, first, signed(QUOTE), signed(QUOTE))
        while mask:
            place = first + signed(trailing_zeros(mask))
            mask &= mask - unsigned(1)  # clears the lowest bit
            byte = data[place]
            after = _byte(data, place + 1)
            if byte == QUOTE:
                # An opening quote must start a field and a closing quote must end one, unless it is doubled.
                if quote_count % 2:
                    outside = after
                elif place:
                    outside = data[place - 1]
                else:
                    outside = LF
                needs_tidying |= not (_ends_field(outside, separator) or outside == QUOTE)
                quote_count += 1
            elif byte == LF or (byte == CR and (after != LF or place + 1 == len(data))):
                needs_tidying |= quote_count % 2 == 1 and separator == TAB  # the field may be SPANS_ROWS
                line_count += 1
    if needs_tidying or quote_count % 2:
        return 0
    lacks_last_line_end = data[-1] != LF and data[-1] != CR
    return line_count + lacks_last_line_end


@kernel
def _byte(data: Array, place: int) -> int:
    """The byte at a place. Past the end of the text it is LF, so that the last line ends like any other."""
    return data[unsigned(place)] if place < len(data) else LF


@kernel
def _ends_field(byte: int, separator: int) -> bool:
    """Written with | and &, which compile without branches."""
    return (byte == separator) | (byte == LF) | (byte == CR) | ((byte == TAB) & (separator == SPACE))


@kernel
def _scan_quoted(data: Array, start: int, separator: int, final: bool) -> tuple[int, int, int, int]:
    """For a field that opens with a quote: the places of its closing quote and its end, its line breaks, its state."""
    place = start + 1
    breaks = 0
    line_starts_with_text = False  # of a line that starts inside the field
    state = WELL_QUOTED
    while True:
        if place >= len(data) or place - start > MAX_LINE:
            return 0, 0, 0, UNCLOSED if final or place < len(data) else _CUT_OFF
        byte = data[unsigned(place)]
        if byte == QUOTE:
            if _byte(data, place + 1) != QUOTE:
                break
            place += 1  # a doubled quote is text
        elif byte <= CR:
            if byte == LF or (byte == CR and _byte(data, place + 1) != LF):
                breaks += 1
                line_starts_with_text = _byte(data, place + 1) > SPACE
            elif byte == separator and line_starts_with_text:
                state = SPANS_ROWS  # two stray quotes in a tab-separated file look like one field
        place += 1
    end = place + 1
    while separator != SPACE and _byte(data, end) == SPACE:
        end += 1
    if not _ends_field(_byte(data, end), separator):
        return 0, 0, 0, UNCLOSED if breaks else STRAY
    return place, end, breaks, state


@kernel
def _tidy(
    data: Array, separator: int, quotes: bool, wanted: Array, final: bool, out: Array, row_info: Array
) -> tuple[int, int, int, int]:
    """Write the wanted columns to `out`, and the five per-row arrays of `Tidied` to `row_info`.

    Returns the numbers of rows, bytes written, bytes read and lines read.
    """
    row_count = written = size = line_count = 0
    # Indices are unsigned, which spares numba's test for negative ones.
    one = unsigned(1)
    quote_length = unsigned(quotes)
    while size < len(data):  # a row at a time
        place = size
        out_place = unsigned(written)
        fields = filled = kept = breaks = quoting = 0
        while True:  # a field at a time
            while _byte(data, place) == SPACE or (_byte(data, place) == TAB and separator != TAB):
                place += 1

            # Find the field's content, from `start` to `stop`.
            start = place
            stop = place
            if quotes and _byte(data, place) == QUOTE:
                stop, end, field_breaks, state = _scan_quoted(data, place, separator, final)
                if state == _CUT_OFF:
                    return row_count, written, size, line_count
                quoting = max(quoting, state)
                if state in (WELL_QUOTED, SPANS_ROWS):
                    start += 1
                    place = end
                    breaks += field_breaks
            is_unquoted = start == place
            if is_unquoted:
                while not _ends_field(_byte(data, place), separator):
                    place += 1
                stop = place
            fields += 1
            if stop > start:
                filled = fields

            # Copy it. Its quotes are always written, to save branches, and overwritten if `quote_length` is 0.
            if wanted[kept] == fields - 1:
                kept += 1
                out[out_place] = QUOTE
                out_place += quote_length
                for source in range(unsigned(start), unsigned(stop)):
                    out[out_place] = data[source]
                    out_place += one
                    if quotes and is_unquoted and data[source] == QUOTE:  # it is text, so it is doubled
                        out[out_place] = QUOTE
                        out_place += one
                out[out_place] = QUOTE
                out[out_place + quote_length] = separator
                out_place += quote_length + one
            ending = _byte(data, place)
            place += 1
            if ending in (LF, CR):
                break

        for _ in range(kept, len(wanted) - 1):  # a short row gets empty fields
            out[out_place] = separator
            out_place += one
        out[out_place - one] = LF  # in place of the last separator
        if filled:  # otherwise the row is blank, and the next one overwrites it
            row_info[0, row_count] = size
            row_info[1, row_count] = line_count + 1
            row_info[2, row_count] = filled if separator == SPACE else fields
            row_info[3, row_count] = filled
            row_info[4, row_count] = quoting
            row_count += 1
            written = signed(out_place)
        is_crlf = ending == CR and _byte(data, place) == LF
        size = min(place + is_crlf, len(data))
        line_count += breaks + 1
    return row_count, written, size, line_count
