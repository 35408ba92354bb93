"""What commands print to standard output. Page names come from strangers, so control characters are spelled out."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from crawlrank.pipeline.saved_run import Run

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PAGE_COLUMNS = "position", "node", "rank", "in_degree", "out_degree", "region"


def printable(value: object) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def show_table(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    """Aligned on a terminal; elsewhere tab-separated, and nothing is cut or rounded."""
    if not sys.stdout.isatty():
        lines = ["\t".join(printable(row[column]) for column in columns) for row in rows]
        click.echo("\n".join(["\t".join(columns), *lines]).encode())
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        is_text = column == "node" or any(isinstance(row[column], str) for row in rows)
        table.add_column(column, justify="left" if is_text else "right", overflow="fold", no_wrap=column != "node")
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
    show_pages(run.first_rows("ranks.parquet", 10))


def _cell(column: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:#.4g}"
    return f"{value:,}" if type(value) is int and column != "node" else printable(value)
