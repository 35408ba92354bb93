"""Tables as CSV, xlsx or Parquet, and graphs as GraphML or GEXF. `host_ranks` has Common Crawl's layout."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from crawlrank.graphs.api.ranking import Questions, Ranking, solution_of
from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.questions.answer import Answer, streamed_table
from crawlrank.graphs.questions.flow.links import LinkFlows
from crawlrank.graphs.questions.flow.network import Network
from crawlrank.graphs.tables.rows import is_text
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.output.destination import writing_to
from crawlrank.pipeline.output.graph_xml import FORMATS, write_graph
from crawlrank.pipeline.output.sheet import Sheet
from crawlrank.pipeline.output.workbook import write_xlsx
from crawlrank.pipeline.runs.saved_run import Run, files_of

# What a spreadsheet takes for the start of a formula, full-width forms included.
_FORMULA = r"^(\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|[\t\r])"


def export(table: Any, out: str | os.PathLike[str]) -> None:
    """Write a table as CSV, xlsx or Parquet, or a graph as GraphML or GEXF. The file appears whole or not at all.

    Parameters
    ----------
    table : DataFrame, Series, Ranking, Run, answer or dict of tables
        A named index becomes a column. An answer is what `explain`, `compare` and the like return. Of a `Run` or an
        answer, an xlsx file gets every table, and other files get the main one. A dict of several needs xlsx.
    out : path
        A file on disk or on S3, whose name ends in `.csv`, `.xlsx` or `.parquet`. For a `Ranking`, a `Run` or a
        `Graph` it may end in `.graphml` or `.gexf`, which gives the pages and links with their ranks and flows;
        or in `.txt` or `.txt.gz`, which gives hosts' harmonic centrality and PageRank in Common Crawl's layout.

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
    elif isinstance(table, Questions) and _is_host_ranks(out):
        _save_host_ranks(table, out, None)
    elif isinstance(table, Questions) and kind_of(out, graphs=True) in FORMATS:
        save_answer(LinkFlows(solution_of(table)), out, None, None)
    else:
        tables = table if isinstance(table, Mapping) else {"table": table}
        save({str(name): Sheet.of(_arrow(each)) for name, each in tables.items()}, out)


def save_answer(answer: Answer, out: str | os.PathLike[str], name: str | None, limit: int | None) -> dict[str, int]:
    if isinstance(answer, LinkFlows) and kind_of(out, graphs=True) in FORMATS:
        with storage_errors(), writing_to(out) as file:
            return write_graph(file, Network(answer, limit), kind_of(out, graphs=True))
    tables = list(answer.TABLES)
    names = _tables_to_save(name, tables, answer.MAIN if answer.MAIN in tables else tables[0], out)
    return save({each: _answer_sheet(answer, each, limit) for each in names}, out)


def _answer_sheet(answer: Answer, name: str, limit: int | None) -> Sheet:
    table = answer.TABLES[name]
    if limit is not None or not isinstance(table, streamed_table):
        return Sheet.of(answer.arrow(name, limit))
    schema = next(answer.batches(name)).schema
    batches = (batch for piece in answer.batches(name) for batch in piece.to_batches())
    return Sheet(schema, table.row_count(answer), batches)


def save_run(run: Run, out: str | os.PathLike[str], name: str | None, limit: int | None) -> dict[str, int]:
    """Its Parquet files are copied in batches, since they may not fit in memory."""
    if _is_host_ranks(out):
        if name not in (None, "ranks"):
            raise InputError(f"a .txt file holds ranks, in Common Crawl's layout. Write {name} to a .csv file")
        return _save_host_ranks(run, out, limit)
    if kind_of(out, graphs=True) in FORMATS:
        if name is not None or limit is not None:
            raise InputError("--table and -n are for tables. For part of a graph, use `crawlrank links` with --out")
        return save_answer(LinkFlows(solution_of(run)), out, None, None)
    most_rows = min(limit or sys.maxsize, sys.maxsize)  # Arrow takes no larger count

    def batches(file: str, rows: int) -> Iterator[pa.RecordBatch]:
        with files_of(run).parquet(file) as table:
            for batch in table.iter_batches(1 << 16, use_threads=False):
                yield from files_of(run).upgraded(file, pa.table(batch.slice(0, rows))).to_batches()
                rows -= len(batch)
                if rows <= 0:
                    break

    def sheet(name: str) -> Sheet:
        if name == "residuals":
            return Sheet.of(files_of(run).residual_table().slice(0, most_rows))
        with files_of(run).parquet(f"{name}.parquet") as table:
            rows = min(table.metadata.num_rows, most_rows)
            return Sheet(files_of(run).head(f"{name}.parquet", 1).schema, rows, batches(f"{name}.parquet", rows))

    names = _tables_to_save(name, ["ranks", "components", "residuals"], "ranks", out)
    return save({each: sheet(each) for each in names}, out)


def _is_host_ranks(out: str | os.PathLike[str]) -> bool:
    return os.fspath(out).lower().endswith((".txt", ".txt.gz"))


def _save_host_ranks(ranking: Questions, out: str | os.PathLike[str], limit: int | None) -> dict[str, int]:
    from crawlrank.pipeline.output.host_ranks import save_host_ranks  # other exports do not pay for its kernels

    return {"ranks": save_host_ranks(solution_of(ranking), out, limit)}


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


def kind_of(out: str | os.PathLike[str], graphs: bool = False) -> str:
    """The file's ending, which must be a table's or, with `graphs`, a graph's."""
    kind = PurePosixPath(os.fspath(out)).suffix.lower()
    if kind in _WRITERS or (graphs and kind in FORMATS):
        return kind
    message = f"{without_secrets(os.fspath(out))}: the name of a table's file must end in .csv, .xlsx or .parquet"
    if graphs:
        message += ", and a graph's in .graphml or .gexf"
    elif kind in FORMATS:
        message += ". A graph is written by `crawlrank links`, or by crawlrank.export of a Ranking or a Run"
    raise InputError(message)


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


_WRITERS: dict[str, Callable[[Any, Mapping[str, Sheet]], None]] = {
    ".csv": _write_csv,
    ".xlsx": write_xlsx,
    ".parquet": _write_parquet,
}
