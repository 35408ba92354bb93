"""What commands print to standard output."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from crawlrank.pipeline.messages.printable import escaped, printable

if TYPE_CHECKING:
    import pyarrow as pa

    from crawlrank.pipeline.runs.saved_run import Run

_PAGE_COLUMNS = "position", "node", "rank", "in_degree", "out_degree", "region"
_NAME_COLUMNS = "node", "top_node", "via", "host", "state", "states", "source", "target", "section"
_DETAIL_COLUMNS = "old_rank", "new_rank"  # left out on a terminal, to leave room for names
_SECTION_DETAILS = "page_share", "top_node"  # left out of the table of sections, unless the terminal is wide
_WIDE_TERMINAL = 140


def show_text(line: str, bold: bool = False) -> None:
    if sys.stdout.isatty():
        click.secho(printable(line), bold=bold)
    else:
        click.echo(printable(line).encode())


def show_table(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    """Aligned on a terminal; elsewhere tab-separated, and nothing is cut or rounded."""
    if sys.stdout.isatty():
        _show_aligned(rows, columns)
    else:
        _show_tab_separated([columns, *([row[column] for column in columns] for row in rows)])


def show_batches(batches: Iterable["pa.Table"]) -> None:
    """A table that comes in pieces. On a terminal, each piece is aligned under headings of its own."""
    for index, batch in enumerate(batches):
        if sys.stdout.isatty():
            _show_aligned(batch.to_pylist(), batch.column_names)
            continue
        if index == 0:
            _show_tab_separated([batch.column_names])
        if len(batch):
            _show_tab_separated(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def _show_tab_separated(records: Iterable[Sequence[Any]]) -> None:
    lines = ("\t".join(map(_exact_cell, record)) for record in records)
    click.echo("\n".join(lines).encode())


def _exact_cell(value: Any) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, int | float) else escaped(value)


def _show_aligned(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = [column for column in columns if column not in _DETAIL_COLUMNS]
    console = Console()
    if "section" in columns and console.width < _WIDE_TERMINAL:
        columns = [column for column in columns if column not in _SECTION_DETAILS]
    for column in columns:
        is_text = column in _NAME_COLUMNS or any(isinstance(row[column], str) for row in rows)
        heading = Text(re.sub("(old|new|^flow)_", r"\1\n", printable(column)))
        table.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=column not in _NAME_COLUMNS
        )
    for row in rows:
        table.add_row(*(Text(_cell(column, row[column])) for column in columns))
    console.print(table)


def show_pages(pages: Sequence[dict[str, Any]]) -> None:
    show_table(pages, _PAGE_COLUMNS)


def graph_size(counts: dict[str, Any]) -> str:
    return "{nodes:,} pages, {links:,} links, {dangling:,} dangling".format_map(counts)


def show_summary(run: "Run") -> None:
    summary = run.summary
    components = "{strong_components:,} strong, {weak_components:,} weak, {traps:,} rank traps".format_map(summary)
    error = "at most {error_bound:.1e} (L1) after {iterations:,} iterations".format_map(summary)
    answers = "one answer" if summary["undamped"]["unique"] else "many answers"
    convergence = "converges" if summary["undamped"]["converges"] else "periodic, so it need not converge"
    facts = {
        "Graph": graph_size(summary),
        "Rows": _row_counts(summary["rows"]),
        "Components": components,
        "Undamped": f"{answers}; {convergence}",
        "Error": f"{error}; cross-check passed",
        "Report": printable(f"{run.path.rstrip('/')}/report.html"),
    }
    click.echo("".join(f"\n{label:<11}{fact}" for label, fact in facts.items()) + "\n")
    from crawlrank.pipeline.runs.saved_run import files_of

    show_pages(files_of(run).first_rows("ranks.parquet", 10))


def _row_counts(rows: dict[str, Any]) -> str:
    text = f"{rows['read']:,} read, {rows['used']:,} used"
    if rows["left_out"]:
        reasons = (f"{count:,} {reason.replace('_', ' ')}" for reason, count in rows["left_out"].items())
        text += f"; left out: {', '.join(reasons)}"
    return text


def _cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        if column.endswith("share"):
            return f"{value:.1%}"
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    if type(value) is int and column not in _NAME_COLUMNS:
        return f"{value:,}"
    return printable(value)
