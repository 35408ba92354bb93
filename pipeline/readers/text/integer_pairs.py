"""The fastest path for delimited text: lines of two integers, as large graphs are published, parsed in one pass."""

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.intrinsics import trailing_zeros
from crawlrank.graphs.arrays.kernel import Array, kernel, signed, unsigned
from crawlrank.graphs.names.spans import eight_digits, word_of
from crawlrank.pipeline.readers.text.tidy import LF

_MAX_DIGITS = 18  # so many always fit in an `int64`
_ZERO = ord("0")


def integer_pairs(data: Array, separator: str, max_lines: int) -> list[pa.Array] | None:
    """The two columns; or None unless each line is two integers without sign or leading zero, and ends in LF.

    The text has at least eight bytes, of which the last is an LF.
    """
    columns = np.empty((2, max_lines), np.int64)
    count = _parse_pairs(data, ord(separator), columns)
    return [to_arrow(column[:count]) for column in columns] if count else None


@kernel
def _parse_pairs(data: Array, separator: int, columns: Array) -> int:
    """Return the number of lines, or 0 if one is not such a pair."""
    row = start = 0
    while start < len(data):
        for column in range(2):
            word = word_of(data, start, len(data))
            digits = _leading_digits(word)
            if not digits:
                return 0
            value, _ = eight_digits(word, digits)
            end = start + digits
            while _ZERO <= data[unsigned(end)] <= _ZERO + 9:
                value = value * unsigned(10) + unsigned(data[unsigned(end)] - _ZERO)
                end += 1
            has_leading_zero = data[unsigned(start)] == _ZERO and end > start + 1
            if has_leading_zero or end - start > _MAX_DIGITS or data[unsigned(end)] != (LF if column else separator):
                return 0
            columns[column, unsigned(row)] = value
            start = end + 1
        row += 1
    return row


@kernel
def _leading_digits(word: int) -> int:
    """How many of a word's bytes, from the lowest on, are digits."""
    values = word ^ unsigned(0x3030303030303030)
    # A digit is now a byte below 10, so it has no high bits even with 6 added. Only other bytes can carry.
    not_digits = (values | (values + unsigned(0x0606060606060606))) & unsigned(0xF0F0F0F0F0F0F0F0)
    return signed(trailing_zeros(not_digits) >> unsigned(3))
