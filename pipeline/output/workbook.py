"""Tables as the sheets of an xlsx workbook. A name stays text, and nothing is ever cut to fit."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.tables.rows import is_text
from crawlrank.pipeline.output.sheet import Sheet

# Excel's limits.
SHEET_ROWS = 1_048_575  # below the headings
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767  # in UTF-16 code units
EXACT_INTEGERS = 10**15  # larger ones would lose digits, so they are written as text


def write_xlsx(file: Any, sheets: Mapping[str, Sheet]) -> None:
    import xlsxwriter

    for name, sheet in sheets.items():
        if sheet.rows > SHEET_ROWS or len(sheet.schema) > SHEET_COLUMNS:
            raise InputError(
                f"the table {shown(name)} has {sheet.rows:,} rows and {len(sheet.schema):,} columns, and a sheet holds "
                f"{SHEET_ROWS:,} by {SHEET_COLUMNS:,}. Nothing was written. Use .csv, or ask for fewer rows"
            )
    with _workbook(file) as book:
        bold = book.add_format({"bold": True})
        for name, sheet in sheets.items():
            try:
                tab = book.add_worksheet(name)
            except xlsxwriter.exceptions.XlsxInputError as error:
                raise InputError(f"{shown(name)} cannot name a sheet: {error}") from None
            _write_headings(tab, sheet, bold)
            for row, values in enumerate(_rows(sheet), 1):
                for column, value in enumerate(values):
                    _write_cell(tab, row, column, value)


def _write_headings(tab: Any, sheet: Sheet, style: Any) -> None:
    tab.freeze_panes(1, 0)
    tab.autofilter(0, 0, sheet.rows, len(sheet.schema) - 1)
    tab.set_row(0, None, style)
    for column, field in enumerate(sheet.schema):
        holds_names = is_text(field.type) and field.name.endswith(
            ("node", "host", "via", "source", "target", "section")
        )
        width = 60 if holds_names else max(len(field.name) + 4, 13)
        tab.set_column(column, column, width)
        _write_text(tab, 0, column, field.name)


def _rows(sheet: Sheet) -> Iterator[tuple[Any, ...]]:
    for batch in sheet.batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


@contextmanager
def _workbook(file: Any) -> Iterator[Any]:
    """A workbook that is written to the file if the block succeeds. Either way, its temporary files are removed."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="crawlrank-") as folder:
        options = {
            "constant_memory": True,
            "tmpdir": folder,
            "use_zip64": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
            "remove_timezone": True,
        }
        output = _DetachableOutput(file)
        book = xlsxwriter.Workbook(output, options)
        try:
            yield book
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        finally:
            output.detach()
            # After a failure XlsxWriter leaves its files open, and they would keep their disk space.
            for tab in book.worksheets():
                for temporary in filter(None, (tab.fh, tab.row_data_fh)):
                    with suppress(OSError):
                        temporary.close()


class _DetachableOutput:
    """A file that ignores writes once it is detached.

    After a failure, XlsxWriter's zip file still writes its last bytes when it is garbage collected.
    """

    def __init__(self, file: Any) -> None:
        self._file = file

    def write(self, data: bytes) -> int:
        if self._file is not None:
            self._file.write(data)
        return len(data)

    def flush(self) -> None:
        """The file has no buffer."""

    def detach(self) -> None:
        self._file = None


def _write_cell(tab: Any, row: int, column: int, value: Any) -> None:
    kind = type(value)
    if (kind is float and math.isfinite(value)) or (kind is int and abs(value) < EXACT_INTEGERS):
        tab.write_number(row, column, value)
    elif kind is bool or hasattr(value, "isoformat"):
        tab.write(row, column, value)
    elif value is not None:
        _write_text(tab, row, column, str(value))


def _write_text(tab: Any, row: int, column: int, text: str) -> None:
    if len(text) > CELL_LENGTH // 2 and len(text.encode("utf-16-le")) > 2 * CELL_LENGTH:
        raise InputError(
            f"{shown(text)} is longer than a cell's {CELL_LENGTH:,} characters. Nothing was written. Use .csv"
        )
    if text.startswith("<r>"):  # XlsxWriter would take it for markup of its own, and leave it unescaped
        tab.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        tab.write_string(row, column, text)
