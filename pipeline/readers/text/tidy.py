"""Rewrite delimited text as people save it into the strict, rectangular CSV that Arrow reads.

Arrow's reader has no runs of spaces and no rows of uneven length, cannot say on which line a row
stood, and reads `"Weird Al" Yankovic` without its quotes. Only text that needs this comes here.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from crawlrank.graphs.arrays.intrinsics import matches
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.pipeline.readers.text.lines import MAX_LINE

TAB, LF, CR, SPACE, QUOTE = b'\t\n\r "'
# What a row's quotes were like, from best to worst.
FINE, STRAY, SWALLOWING, UNCLOSED, _CUT_OFF = range(5)


class Tidied(NamedTuple):
    """A row for each record that is not blank."""

    csv: Array
    starts: Array  # its first byte in the text
    lines: Array  # its first line, from 1
    fields: Array
    filled: Array  # its fields up to the last that is not empty
    quoting: Array
    size: int  # the bytes used; what follows is a record that is not complete
    line_count: int


def tidy(text: bytes | memoryview, separator: str, quotes: bool, columns: list[int], final: bool) -> Tidied:
    """Keep the given columns, in ascending order, between the same separators. Unless `final`, more text follows."""
    data = np.frombuffer(text, np.uint8)
    most = int(np.count_nonzero(data <= CR)) + 1  # rows; the room that is not used is never touched
    out, rows = np.empty(2 * len(data) + 3 * len(columns) * most, np.uint8), np.empty((5, most), np.int32)
    count, written, size, lines = _tidy(data, ord(separator), quotes, np.array([*columns, -1]), final, out, rows)
    starts, first_lines, fields, filled, quoting = rows[:, :count]
    return Tidied(out[:written], starts, first_lines, fields, filled, quoting, size, lines)


@kernel
def marks_at(data: Array, first: int, one: int, other: int) -> int:
    """A bit for each of up to 64 bytes, set for these two and for those up to CR, which include TAB and LF."""
    if first + 64 <= len(data):
        return matches(data, first, 0, CR) | matches(data, first, one, one) | matches(data, first, other, other)
    marks = unsigned(0)
    for offset, byte in enumerate(data[first:]):
        marks |= unsigned(byte <= CR or byte in (one, other)) << unsigned(offset)
    return marks


@kernel
def strict_lines(data: Array, separator: int) -> int:
    """The number of lines, if Arrow can take every quote as it stands; else 0."""
    quotes = lines = 0
    faulty = False
    for first in range(0, len(data), 64):
        marks = marks_at(data, first, signed(QUOTE), signed(QUOTE))
        while marks:
            place = first + signed(trailing_zeros(marks))
            marks &= marks - unsigned(1)
            byte, after = data[place], _byte(data, place + 1)
            if byte == QUOTE:
                beside = after if quotes % 2 else data[place - 1] if place else LF
                faulty |= not (_ends_field(beside, separator) or beside == QUOTE)
                quotes += 1
            elif byte == LF or (byte == CR and (after != LF or place + 1 == len(data))):
                faulty |= quotes % 2 == 1 and separator == TAB  # it may be SWALLOWING
                lines += 1
    return 0 if faulty or quotes % 2 else lines + (data[-1] != LF and data[-1] != CR)


@kernel
def _byte(data: Array, place: int) -> int:
    """The end of the text reads as a line end."""
    return data[unsigned(place)] if place < len(data) else LF


@kernel
def _ends_field(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == LF) | (byte == CR) | ((byte == TAB) & (separator == SPACE))


@kernel
def _quoted(data: Array, start: int, separator: int, final: bool) -> tuple[int, int, int, int]:
    """For a field that opens with a quote: its closing quote, its end, its line breaks, and what it is like."""
    place, breaks, like_row, quality = start + 1, 0, False, FINE
    while True:
        if place >= len(data) or place - start > MAX_LINE:
            return 0, 0, 0, UNCLOSED if final or place < len(data) else _CUT_OFF
        byte = data[unsigned(place)]
        if byte == QUOTE:
            if _byte(data, place + 1) != QUOTE:
                break
            place += 1
        elif byte <= CR:
            if byte == LF or (byte == CR and _byte(data, place + 1) != LF):
                breaks += 1
                like_row = _byte(data, place + 1) > SPACE
            elif byte == separator and like_row:
                quality = SWALLOWING  # two stray quotes in a tab-separated file look like one field
        place += 1
    end = place + 1
    while separator != SPACE and _byte(data, end) == SPACE:
        end += 1
    if not _ends_field(_byte(data, end), separator):
        return 0, 0, 0, UNCLOSED if breaks else STRAY
    return place, end, breaks, quality


@kernel
def _tidy(
    data: Array, separator: int, quotes: bool, wanted: Array, final: bool, out: Array, rows: Array
) -> tuple[int, int, int, int]:
    count = written = size = lines = 0
    one, wrap = unsigned(1), unsigned(quotes)
    while size < len(data):
        place, at = size, unsigned(written)
        fields = filled = kept = breaks = quoting = 0
        while True:
            while _byte(data, place) == SPACE or (_byte(data, place) == TAB and separator != TAB):
                place += 1
            start, stop, quality = place, place, STRAY
            if quotes and _byte(data, place) == QUOTE:
                stop, end, inside, quality = _quoted(data, place, separator, final)
                if quality == _CUT_OFF:
                    return count, written, size, lines
                quoting = max(quoting, quality)
                if quality in (FINE, SWALLOWING):
                    start, place, breaks = start + 1, end, breaks + inside
            bare = start == place
            if bare:
                while not _ends_field(_byte(data, place), separator):
                    place += 1
                stop = place
            fields += 1
            filled = fields if stop > start else filled
            if wanted[kept] == fields - 1:
                kept += 1
                out[at] = QUOTE  # overwritten unless quotes are in use
                at += wrap
                for source in range(unsigned(start), unsigned(stop)):
                    out[at] = data[source]
                    at += one
                    if quotes and bare and data[source] == QUOTE:
                        out[at] = QUOTE
                        at += one
                out[at] = QUOTE
                out[at + wrap] = separator
                at += wrap + one
            ending = _byte(data, place)
            place += 1
            if ending in (LF, CR):
                break
        for _ in range(kept, len(wanted) - 1):
            out[at] = separator
            at += one
        out[at - one] = LF
        if filled:
            rows[0, count], rows[1, count], rows[4, count] = size, lines + 1, quoting
            rows[2, count], rows[3, count] = filled if separator == SPACE else fields, filled
            count, written = count + 1, signed(at)
        size, lines = min(place + (ending == CR and _byte(data, place) == LF), len(data)), lines + breaks + 1
    return count, written, size, lines
