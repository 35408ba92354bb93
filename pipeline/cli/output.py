"""What commands print to standard output."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from crawlrank.pipeline.messages.printable import escaped, printable

if TYPE_CHECKING:
    from crawlrank.pipeline.runs.saved_run import Run

_PAGE_COLUMNS = "position", "node", "rank", "in_degree", "out_degree", "region"
_NAMES = "node", "top_node", "via", "host", "state", "states", "source", "target"
_DETAILS = "old_rank", "new_rank"  # left out on a terminal, to leave room for names


def show_text(line: str, bold: bool = False) -> None:
    if sys.stdout.isatty():
        click.secho(printable(line), bold=bold)
    else:
        click.echo(printable(line).encode())


def show_table(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    """Aligned on a terminal; elsewhere tab-separated, and nothing is cut or rounded."""
    if not sys.stdout.isatty():
        cells = [columns, *([row[column] for column in columns] for row in rows)]
        lines = ("\t".join("" if cell is None else escaped(cell) for cell in line) for line in cells)
        click.echo("\n".join(lines).encode())
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = [column for column in columns if column not in _DETAILS]
    for column in columns:
        is_text = column in _NAMES or any(isinstance(row[column], str) for row in rows)
        heading = Text(printable(column).replace("old_", "old\n").replace("new_", "new\n"))
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold", no_wrap=column not in _NAMES)
    for row in rows:
        table.add_row(*(Text(_cell(column, row[column])) for column in columns))
    Console().print(table)


def show_pages(pages: Sequence[dict[str, Any]]) -> None:
    show_table(pages, _PAGE_COLUMNS)


def show_summary(run: "Run") -> None:
    summary = run.summary
    rows, undamped = summary["rows"], summary["undamped"]
    left_out = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in rows["left_out"].items())
    facts = {
        "Graph": "{nodes:,} pages, {links:,} links, {dangling:,} dangling".format_map(summary),
        "Rows": f"{rows['read']:,} read, {rows['used']:,} used" + (f"; left out: {left_out}" if left_out else ""),
        "Components": "{strong_components:,} strong, {weak_components:,} weak, {traps:,} rank traps".format_map(
            summary
        ),
        "Undamped": f"{'one answer' if undamped['unique'] else 'many answers'}; "
        f"{'converges' if undamped['converges'] else 'periodic, so it need not converge'}",
        "Error": "at most {error_bound:.1e} (L1) after {iterations:,} iterations; cross-check passed".format_map(
            summary
        ),
        "Report": printable(f"{run.path.rstrip('/')}/report.html"),
    }
    click.echo("".join(f"\n{label:<11}{fact}" for label, fact in facts.items()) + "\n")
    from crawlrank.pipeline.runs.saved_run import files_of

    show_pages(files_of(run).first_rows("ranks.parquet", 10))


def _cell(column: str, value: Any) -> str:
    if isinstance(value, float):
        return (
            f"{value:.1%}" if column.endswith("share") else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
        )
    return "" if value is None else f"{value:,}" if type(value) is int and column not in _NAMES else printable(value)
