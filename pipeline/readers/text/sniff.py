"""Where a text file's table starts, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.cells import Kind, is_number_or_url, kind_of
from crawlrank.graphs.tables.headings import columns_named, has_known_pair
from crawlrank.graphs.tables.sample import TableSample, TextRow
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.partitions import extended_sample, partition_columns, partition_values
from crawlrank.pipeline.readers.text.head import Head, Row, column_kinds
from crawlrank.pipeline.readers.text.lines import CHUNK, Damaged, text_blocks
from crawlrank.pipeline.readers.text.records import Dialect, parse
from crawlrank.pipeline.readers.text.separators import TITLE_ROWS, find_separator
from crawlrank.pipeline.readers.text.tidy import STRAY, UNCLOSED
from crawlrank.pipeline.settings.run_settings import SEPARATORS, InputSettings

# What database shells print around a table: rules, and a count of the rows.
SHELL_FRAME = r"^([-+=]*[-=]{3,}[-+=]*|\(\d+ [^\s()]+\)|\d+ rows? in set.*)$"
_TYPED = Kind.NUMBER, Kind.URL


@dataclass(frozen=True)
class TextTable:
    file: InputFile
    encoding: str
    dialect: Dialect
    headings: list[str] | None
    kinds: list[Kind]  # by column
    start: int  # the byte at which its rows start
    lines_before: int  # the number of lines before that byte
    preamble: list[str]  # the comments and titles above it
    first_rows: Sequence[Row]  # without comments and repeated headers
    allows_further_fields: bool = False  # if not, a long row is bad: a name may have held the separator
    allows_marked_text: bool = False  # a full row is data even if it starts as a comment does, such as `% off`
    partitions: dict[str, str] = field(default_factory=dict)  # further columns, whose values its folders give

    def sample(self) -> TableSample:
        columns = [[row.cell(column)[:500] for row in self.first_rows] for column in range(self.dialect.width)]
        shapes = [TextRow(row.line + self.file.rows_above, self._fields(row)) for row in self.first_rows]
        return extended_sample(TableSample(self.file.name, self.headings, columns, shapes), self.partitions)

    def _fields(self, row: Row) -> int:
        """Empty fields at a row's end count only as far as the table is wide."""
        return len(row.cells) if len(row.cells) < 2 else max(len(row.cells), min(row.fields, self.dialect.width))


def table_at(file: InputFile, head: Head, dialect: Dialect, rows: Sequence[Row], first: int, headed: bool) -> TextTable:
    """The table whose header, or else whose first row, is `rows[first]`."""
    headings = None
    body = list(rows[first:])
    if headed:
        header = body.pop(0)
        headings = [header.cell(column) for column in range(max(dialect.width, len(header.cells)))]
        if has_known_pair(headings):
            headings[0] = headings[0].lstrip("#% ")
        if body and all(re.fullmatch(r"[-=:+]{2,}|\|?", cell) for cell in body[0].cells):
            del body[0]  # the rule under the headings
    start = body[0].start if body else len(head.text)
    lines_before = body[0].line - 1 if body else len(head.text.splitlines())
    above = head.text[: rows[first].start if first < len(rows) else start].decode("utf-8-sig", "replace")
    preamble = [line for line in above.splitlines() if line.strip(' \t,;|"')]
    if headed:
        body = [row for row in body if row.cells != rows[first].cells and not is_shell_frame(row)]
    body = [row for row in body if not row.is_marked] or [row for row in body if not row.is_remark]
    kinds = column_kinds(body, dialect.width)
    return TextTable(
        file, head.encoding, dialect, headings, kinds, start, lines_before + file.rows_above, preamble, body
    )


def sniff(file: InputFile, head: Head, settings: InputSettings) -> TextTable:
    """The file as a table of links. Raises `InputError` if its layout is ambiguous."""
    table = _own_table(file, head, settings)
    if not partition_values(file):
        return table
    return replace(table, partitions=partition_columns(file, table.sample(), settings))


def _own_table(file: InputFile, head: Head, settings: InputSettings) -> TextTable:
    quotes = settings.quotes
    given = settings.separator or ("tab" if settings.format == "tsv" else None)
    separator = SEPARATORS[given] if given else find_separator(file, head, quotes is not False)
    rows = head.rows(separator, quotes is not False)
    has_stray_quotes = any(row.quoting in (STRAY, UNCLOSED) and not row.is_remark for row in rows[1:])
    if has_stray_quotes and quotes is None and separator not in ",;":
        quotes = False  # whatever wrote this did not quote
        rows = head.rows(separator, False)

    headed = settings.header
    first = None if headed is False else _known_header(rows, separator, settings)
    if first is None and headed is not False and _has_row_names(rows, head, separator):
        first = 0
    if first is None:
        first = _past_preamble(rows, separator)
    else:
        headed = True
    if first == len(rows):
        return table_at(file, head, Dialect(separator, quotes, 2), rows, first, False)
    if headed:
        rows[first] = _unmarked(rows[first], separator)
        if _has_row_names(rows[first:], head, separator):
            rows[first] = rows[first]._replace(cells=["", *rows[first].cells], fields=rows[first].fields + 1)
    dialect = Dialect(separator, quotes, max(rows[first].fields, 2))
    table = table_at(file, head, dialect, rows, first, True)
    if headed is None:
        headed = _is_header(table, rows[first], is_only_row=len(rows) == first + 1 and head.is_all)
    if headed:
        return table
    return table_at(file, head, replace(dialect, width=_usual_width(rows[first:])), rows, first, False)


def _usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of fields, from 2 up; of two as common, the smaller."""
    rows = [row for row in rows if not row.is_marked] or rows
    counts = Counter(row.fields for row in rows if row.fields > 1)
    return min(counts, key=lambda fields: (-counts[fields], fields), default=2)


def is_shell_frame(row: Row) -> bool:
    return len(row.cells) == 1 and bool(re.match(SHELL_FRAME, row.cells[0]))


def _unmarked(row: Row, separator: str) -> Row:
    """The header without a leading `#` or `%` that is a field of its own, as in `# source target`."""
    if separator == " " and row.cells[0] in ("#", "%") and len(row.cells) > 1:
        return row._replace(cells=row.cells[1:], fields=row.fields - 1)
    return row


def _has_row_names(rows: Sequence[Row], head: Head, separator: str) -> bool:
    """Whether the first row heads all columns but the first, which numbers the rows: as R's write.table saves them."""
    if len(rows) < 2 or rows[0].fields < 2 or rows[0].is_marked or any(map(is_number_or_url, rows[0].cells)):
        return False
    header, *body = rows
    numbers = [row.cells[0] for row in body]
    if any(row.fields != header.fields + 1 for row in body) or not all(map(str.isdigit, numbers)):
        return False
    if len(set(numbers)) < len(numbers):
        return False
    if all(head.text[row.start] == ord('"') for row in rows):
        return True
    # Without quotes, this could be a title, or a header that lacks the heading of the weights.
    if not has_known_pair(header.cells) and header.cells[:2] != ["V1", "V2"]:
        return False
    is_printed = head.text[header.start] == ord(" ") and all(head.text[row.start] != ord(" ") for row in body)
    if is_printed:  # R and pandas print a frame with blanks above its row numbers
        return True
    if Kind.NUMBER not in column_kinds(body, 2)[1:]:
        return True
    counts_up = any(numbers == [str(first + row) for row in range(len(body))] for first in (0, 1))
    return counts_up and len(body) > 2 and separator in " \t"


def _known_header(rows: Sequence[Row], separator: str, settings: InputSettings) -> int | None:
    """The row that holds a known pair, or the headings that the user chose, if no link stands above it."""
    given = settings.source, settings.target, settings.weight
    chosen = [name for name in given if name and not name.isdigit() and name != "none"]

    def is_known(row: Row) -> bool:
        cells = _unmarked(row, separator).cells
        return has_known_pair(cells) or bool(chosen and all(columns_named(name, cells) for name in chosen))

    titles = 0
    for index, row in enumerate(rows):
        later = _below(rows, index)
        if is_known(row):
            # Prose can hold a known pair too: "links from A to B". A header has the shape of the rows below.
            width = len(_unmarked(row, separator).cells)
            fits = not later or (len(later[0].cells) <= width <= later[0].fields and not is_known(later[0]))
            if fits or not (row.is_marked or separator == " "):
                return index
        elif not row.is_marked:
            titles += 1
            if titles > TITLE_ROWS or _is_link(row) or _recurs(row, [other for other in later if not is_known(other)]):
                return None
    return None


def _past_preamble(rows: Sequence[Row], separator: str) -> int:
    """The first row that is neither a comment nor a title."""
    titles = 0
    for index, row in enumerate(rows):
        later = _below(rows, index)
        if not _is_comment(row, later, separator) and (titles >= TITLE_ROWS or not _is_title(row, later, separator)):
            return index
        if not row.is_marked:
            titles += 1
    return len(rows)


def _below(rows: Sequence[Row], index: int) -> list[Row]:
    return [row for row in rows[index + 1 : index + 60] if not row.is_remark]


def _is_comment(row: Row, later: Sequence[Row], separator: str) -> bool:
    """Whether a row starts with # or % and cannot be a link.

    It cannot if it is too short, stands above a column of numbers or URLs, or is prose whose words do not recur.
    """
    if not row.is_marked:
        return False
    if len(row.cells) < 2 or not later:
        return len(row.cells) < 2 or row.is_remark
    unmarked = [other for other in later if not other.is_marked]
    if column_kinds(unmarked[1:] or later, 1)[0] in _TYPED:
        return True
    return row.is_remark and (row.fields != later[-1].fields or separator == " " or not _recurs(row, later))


def _is_title(row: Row, later: Sequence[Row], separator: str) -> bool:
    """A title is one cell of words that names no page; or, in a space-separated file, prose above numbers or URLs."""
    cells = [cell for cell in row.cells if cell]
    if not later or _is_link(row) or _recurs(row, later) or is_number_or_url(cells[0]):
        return False
    if len(cells) == 1:
        return any(len(other.cells) > 1 for other in later)
    return separator == " " and row.fields != later[-1].fields and Kind.WORD not in column_kinds(later[-5:], 2)


def _is_link(row: Row) -> bool:
    """Whether it starts with two numbers or URLs, whatever stands between them."""
    cells = row.cells[:2] if len(row.cells) > 1 else re.split(r"[\s,;|]+", row.cells[0])[:2]
    return len(cells) == 2 and all(map(is_number_or_url, cells))


def _recurs(row: Row, later: Sequence[Row]) -> bool:
    """Whether one of its first two cells is a name in a later row. A number in the second may be a title's year."""
    names = {cell for other in later if other.cells != row.cells for cell in other.cells[:2]}
    own = row.cells[:1] if is_number_or_url(row.cell(1)) else row.cells[:2]
    return any(cell and cell in names for cell in own)


def _is_header(table: TextTable, row: Row, is_only_row: bool) -> bool:
    """Whether a first row with no known pair of headings is a header. Raises `InputError` if that is unclear."""
    if row.cells[:3] == ["", "0", "1"]:  # what pandas writes for columns that have no names
        return True
    if is_only_row or len(row.cells) < 2:
        return False
    is_numbering = row.cells == [str(column) for column in range(len(row.cells))]  # the same, without its index
    if is_numbering and Kind.NUMBER not in table.kinds[:2]:
        if Kind.URL in table.kinds[:2]:
            return True
    elif any(kind_of(cell) != Kind.WORD for cell in row.cells if cell):
        return False
    else:
        heads_typed_column = any(cell and below in _TYPED for cell, below in zip(row.cells, table.kinds, strict=False))
        heads_index = not row.cells[0] and len(row.cells) > 2
        if heads_typed_column or heads_index:
            return True
    if _names_recur(table, row.cells[:2]) or re.match(r"\w*[(\[]", row.cells[0]):
        return False
    message = f"{shown(row.cells)} could be a header or a link. Say which with --header or --no-header"
    raise table.file.error(message, row.line)


def _names_recur(table: TextTable, names: list[str]) -> bool:
    """Whether one of these is in the first two columns of the file's first chunk."""
    with closing(text_blocks(table.file, table.encoding, CHUNK)) as blocks, suppress(Damaged):
        text, *more = islice(blocks, 2)
        columns = parse(text[table.start :], table.dialect, [0, 1], final=not more).cells.values()
        return any(pc.any(pc.is_in(column, texts(names))).as_py() for column in columns)
    return False
