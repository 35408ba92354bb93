"""Tables as CSV, xlsx or Parquet. In a spreadsheet, a name stays text; and nothing is ever cut to fit."""

import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from crawlrank.graphs.api.ranking import Ranking
from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.questions.answer import Answer
from crawlrank.graphs.tables.rows import is_text
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.output.destination import writing_to
from crawlrank.pipeline.runs.saved_run import Run, files_of

# Excel's limits.
SHEET_ROWS = 1_048_575  # below the headings
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767  # in UTF-16 code units
EXACT_INTEGERS = 10**15  # larger ones would lose digits, so they are written as text
# What a spreadsheet takes for the start of a formula, full-width forms included.
_FORMULA = r"^(\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|[\t\r])"


class Sheet(NamedTuple):
    """A table that may be too large to hold."""

    schema: pa.Schema
    rows: int
    batches: Iterable[pa.RecordBatch]

    @classmethod
    def of(cls, table: pa.Table) -> "Sheet":
        return cls(table.schema, len(table), table.to_batches(1 << 16))


def export(table: Any, out: str | os.PathLike[str]) -> None:
    """Write a table to a CSV, xlsx or Parquet file. The file appears whole or not at all.

    Parameters
    ----------
    table : DataFrame, Series, Ranking, Run, answer or dict of tables
        A named index becomes a column. An answer is what `explain`, `compare` and the like return. Of a `Run` or an
        answer, an xlsx file gets every table, and other files get the main one. A dict of several needs xlsx.
    out : path
        A file on disk or on S3, whose name ends in `.csv`, `.xlsx` or `.parquet`.

    Raises
    ------
    InputError
        If the name has another ending, the file cannot be written, or a table does not fit a sheet.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> crawlrank.export(ranking, "scores.csv")
    >>> pd.read_csv("scores.csv").round(3).to_dict("list")
    {'node': ['a', 'b'], 'rank': [0.5, 0.5]}
    """
    if isinstance(table, Answer):
        save_answer(table, out, None, None)
    elif isinstance(table, Run):
        save_run(table, out, None, None)
    else:
        tables = table if isinstance(table, Mapping) else {"table": table}
        save({str(name): Sheet.of(_arrow(each)) for name, each in tables.items()}, out)


def save_answer(answer: Answer, out: str | os.PathLike[str], name: str | None, limit: int | None) -> dict[str, int]:
    tables = list(answer.TABLES)
    names = _tables_to_save(name, tables, answer.MAIN if answer.MAIN in tables else tables[0], out)
    return save({each: Sheet.of(answer.arrow(each, limit)) for each in names}, out)


def save_run(run: Run, out: str | os.PathLike[str], name: str | None, limit: int | None) -> dict[str, int]:
    """Its Parquet files are copied in batches, since they may not fit in memory."""
    most_rows = min(limit or sys.maxsize, sys.maxsize)  # Arrow takes no larger count

    def batches(file: str, rows: int) -> Iterator[pa.RecordBatch]:
        with files_of(run).parquet(file) as table:
            for batch in table.iter_batches(1 << 16, use_threads=False):
                yield batch.slice(0, rows)
                rows -= len(batch)
                if rows <= 0:
                    break

    def sheet(name: str) -> Sheet:
        if name == "residuals":
            return Sheet.of(files_of(run).residual_table().slice(0, most_rows))
        with files_of(run).parquet(f"{name}.parquet") as table:
            rows = min(table.metadata.num_rows, most_rows)
            return Sheet(table.schema_arrow, rows, batches(f"{name}.parquet", rows))

    names = _tables_to_save(name, ["ranks", "components", "residuals"], "ranks", out)
    return save({each: sheet(each) for each in names}, out)


def _tables_to_save(chosen: str | None, tables: list[str], main: str, out: str | os.PathLike[str]) -> list[str]:
    """The chosen table; or else all of them in a workbook, and the main one in any other file."""
    if chosen:
        return [chosen]
    return tables if kind_of(out) == ".xlsx" else [main]


@storage_errors()
def save(sheets: Mapping[str, Sheet], out: str | os.PathLike[str]) -> dict[str, int]:
    """Write the tables, and return the number of rows in each."""
    kind = kind_of(out)
    if kind != ".xlsx" and len(sheets) != 1:
        raise InputError(
            f"a {kind} file holds one table, not {len(sheets)}. Write each to a file of its own, or use .xlsx"
        )
    with writing_to(out) as file:
        _WRITERS[kind](file, sheets)
    return {name: sheet.rows for name, sheet in sheets.items()}


def kind_of(out: str | os.PathLike[str]) -> str:
    if (kind := PurePosixPath(os.fspath(out)).suffix.lower()) not in _WRITERS:
        raise InputError(
            f"{without_secrets(os.fspath(out))}: the name of a table's file must end in .csv, .xlsx or .parquet"
        )
    return kind


def _arrow(table: Any) -> pa.Table:
    if isinstance(table, Ranking):
        table = table.scores
    if hasattr(table, "to_frame"):
        table = table.to_frame()
    if not hasattr(table, "reset_index"):
        raise InputError(f"export takes a pandas DataFrame or Series, not a {type(table).__name__}")
    frame = table.reset_index() if any(table.index.names) else table
    return pa.table([_column(column) for _, column in frame.items()], [str(name) for name in frame.columns])


def _column(values: Any) -> pa.Array:
    """Labels such as tuples become text."""
    if values.dtype == object:
        values = values.map(lambda value: value if isinstance(value, str) else str(value), na_action="ignore")
    column = pa.array(values, from_pandas=True)
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _write_parquet(file: Any, sheets: Mapping[str, Sheet]) -> None:
    (sheet,) = sheets.values()
    with pq.ParquetWriter(file, sheet.schema) as writer:
        for batch in sheet.batches:
            writer.write_batch(batch)


def _write_csv(file: Any, sheets: Mapping[str, Sheet]) -> None:
    """CSV cannot mark a cell as text, so one that a spreadsheet would take for a formula gets an apostrophe first."""
    (sheet,) = sheets.values()
    headings = _escape_formulas(texts(sheet.schema.names)).to_pylist()
    schema = pa.schema(zip(headings, sheet.schema.types, strict=True))
    with pyarrow.csv.CSVWriter(file, schema) as writer:
        for batch in sheet.batches:
            writer.write_batch(pa.record_batch([_escape_formulas(column) for column in batch.columns], schema=schema))


def _escape_formulas(column: pa.Array) -> pa.Array:
    if not is_text(column.type):
        return column
    return pc.replace_substring_regex(column.cast(TEXT), _FORMULA, r"'\1").cast(column.type)


def _write_xlsx(file: Any, sheets: Mapping[str, Sheet]) -> None:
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
        holds_names = is_text(field.type) and field.name.endswith(("node", "host", "via"))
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


_WRITERS: dict[str, Callable[[Any, Mapping[str, Sheet]], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
