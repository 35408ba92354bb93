"""The layout that lists of pages and of seeds share: a name a line, or a table with a column of names."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.cells import Kind, is_number_or_url, kind_of
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import Head, Row, column_kinds
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.separators import TITLE_ROWS
from crawlrank.pipeline.readers.text.shell_output import shell_output_problem
from crawlrank.pipeline.readers.text.sniff import TextTable, is_shell_frame, table_at

_NAME_HEADING = re.compile(
    "(node|page|seed|vertex)(s|_?id|_?url|_?name)?|urls?|ids?|address|names?|hosts?|domains?", re.IGNORECASE
)
_TYPED = Kind.NUMBER, Kind.URL
_RULE = re.compile(r"[-+=|: ]{3,}")  # as database shells draw above and below a header
_JSON = re.compile(r"""[\[{]\s*(["'{\[]|\d+\s*[,\]])""")


def check_is_list(file: InputFile, opening: str) -> None:
    """Raises `InputError` if the text has a layout whose lines would be taken for names."""
    if problem := shell_output_problem(opening):
        raise file.error(problem)
    if _JSON.match(opening):
        raise file.error("it is JSON or a printed list. Save it with one name on each line, or as CSV")


def without_comments(cells: pa.Array, after_words: bool) -> pa.Array:
    """The cells without the comment that may follow a number or a URL; or any text, if `after_words`."""
    if not pc.any(pc.match_substring(cells, " #")).as_py():
        return cells
    cells = pc.replace_substring_regex(cells, r"^([\d.]+|\S*/\S*) +#.*$", r"\1")
    return pc.replace_substring_regex(cells, r" +# .*$", "") if after_words else cells


def list_rows(head: Head, separator: str) -> list[Row]:
    """The first rows, without comments and rules."""
    rows = head.rows(separator, True)
    return [row for row in rows if not row.is_remark and not _RULE.fullmatch("".join(row.cells))]


def list_separator(file: InputFile, head: Head) -> str | None:
    """What stands between the list's columns, or None if it is a name a line."""
    for separator in "\t,;| ":
        if separator.encode() in head.text and _makes_columns(file, list_rows(head, separator), separator):
            return separator
    return None


def list_table(file: InputFile, head: Head, separator: str | None) -> TextTable:
    rows = list_rows(head, separator or "\t")
    above = _rows_above(rows)
    width = max((row.fields for row in rows), default=1)
    return table_at(file, head, Dialect(separator or "\t", None, width), rows, max(above - 1, 0), above > 0)


def name_columns(sample: TableSample) -> list[int]:
    """The columns that may hold the pages: one, unless the headings leave it open."""
    headings = sample.headings
    if headings is None or len(headings) == 1:
        return [0]
    by_heading = [column for column, heading in enumerate(headings) if _NAME_HEADING.fullmatch(heading)]
    return (
        [column for column in by_heading if headings[column].lower() == "node"]
        or by_heading
        or sample.columns_of(Kind.URL)
        or [column for column, heading in enumerate(headings) if heading and not heading.startswith("__index_level_")]
    )


def name_column_of(sample: TableSample) -> int:
    """The column of the pages. Raises `InputError` if another column may hold pages too."""
    if sample.headings is None and len(sample.columns) > 1:
        is_one_line_of_names = len(sample) == 1 and len({_name_kind(cells[0]) for cells in sample.columns}) == 1
        if is_one_line_of_names or Kind.URL in sample.kinds[1:]:
            first_row = [cells[0] for cells in sample.columns]
            raise sample.error(
                f"cannot tell which of {shown(first_row)} are pages. "
                "Put one name on each line, or add a header that calls their column 'node'"
            )
    columns = name_columns(sample)
    if len(columns) != 1:
        raise sample.error(
            f"cannot tell which of the columns {shown(sample.headings)} holds the pages. Head that one 'node'"
        )
    return columns[0]


def _name_kind(cell: str) -> Kind | None:
    """What kind of name a cell could be. A fraction is none."""
    kind = kind_of(cell)
    return None if kind == Kind.NUMBER and not cell.isdigit() else kind


def _starts_with_name(cell: str) -> bool:
    """Whether it starts with a number or a URL, whatever follows that."""
    return is_number_or_url(re.split(r"[\s,;|]", cell, maxsplit=1)[0])


def _is_pandas_header(row: Row, below: Sequence[Row]) -> bool:
    """pandas calls an unnamed column `0`. Above numbers that may be a page, unless an index stands before it."""
    if row.cells == ["", "0"]:
        return True
    is_numbering = row.cells == [str(column) for column in range(len(row.cells))]
    return is_numbering and not any(other.cells[0][:1].isdigit() for other in below)


def _rows_above(rows: Sequence[Row]) -> int:
    """The rows that are titles and a header: those down to a known heading, or to words above numbers or URLs."""
    for index, row in enumerate(rows[:TITLE_ROWS]):
        below = [other for other in rows[index + 1 : index + 60] if not is_shell_frame(other)]
        if below and _is_pandas_header(row, below):
            return index + 1
        if any(map(_starts_with_name, row.cells)):
            break
        kinds = column_kinds(below, row.fields)
        heads_typed_column = any(cell and kind in _TYPED for cell, kind in zip(row.cells, kinds, strict=False))
        heads_names = all(is_number_or_url(other.cells[0].partition(" #")[0]) for other in below)
        if below and (heads_typed_column or heads_names or any(map(_NAME_HEADING.fullmatch, row.cells))):
            return index + 1
        is_title = " " in "".join(row.cells) or row.cells[0].lower().startswith("sep=")
        if not is_title:
            break
    return 0


def _makes_columns(file: InputFile, rows: list[Row], separator: str) -> bool:
    """Names may hold commas and spaces, so these make columns only where every row has the same shape."""
    if not rows or separator == "\t":
        return any(row.fields > 1 for row in rows)
    rows = [row for row in rows if not is_shell_frame(row)] or rows
    if separator == " " and any(cell.startswith("#") for cell in rows[-1].cells[1:]):
        return False  # a comment follows the name
    above = _rows_above(rows)
    if not all(row.fields == rows[-1].fields > 1 for row in rows[max(above - 1, 0) :]):
        return False
    has_known_header = above > 0 and any(map(_NAME_HEADING.fullmatch, rows[above - 1].cells))
    if separator != " " and (has_known_header or ".csv" in file.name.lower()):
        return True
    is_inside_query = "?" in rows[-1].cells[0] and not above and separator != " "
    return column_kinds(rows[above:], 1)[0] in _TYPED and not is_inside_query
