"""What commands print to standard output."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from crawlrank.pipeline.messages.printable import escaped, printable
from crawlrank.pipeline.output.model_line import model_line

if TYPE_CHECKING:
    import pyarrow as pa

    from crawlrank.pipeline.runs.saved_run import Run

_PAGE_COLUMNS = "position", "node", "rank", "in_degree", "out_degree", "region"
_CRAWL_COLUMNS = "position", "node", "rank", "score", "in_degree", "depth", "status"  # in their place, on a terminal
# Columns that may wrap.
_NAME_COLUMNS = (
    *("node", "top_node", "via", "host", "state", "states", "source", "target", "section"),
    *("name", "old_node", "new_node", "url", "canonical", "route", "fix", "title", "reason"),
)
# To leave room for names, a table that has the first column leaves the others out on a terminal, unless that is wide.
_DETAILS = {
    "section": ("page_share", "top_node"),
    "fix": ("kind", "position", "pages", "sitewide", "status", "leads_to", "source"),
    "name": ("name", "relative", "in_degree"),
    "broken_flow": ("dangling", "traps", "trap_rank", "dangling_rank", "noindex_flow", "unfetched_flow"),
    "route": ("hops", "status"),
    "linking_pages": ("title",),
    "traffic_share": ("status",),
    "sitewide": ("sitewide", "weight"),
}
_NEVER_SHOWN = "old_rank", "new_rank"
_WIDE_TERMINAL = 140
_LEADING_FINDINGS = 6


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
    columns = [column for column in columns if column not in _NEVER_SHOWN]
    console = Console()
    if console.width < _WIDE_TERMINAL or "fix" in columns:
        details = {detail for column in columns for detail in _DETAILS.get(column, ())}
        columns = [column for column in columns if column not in details]
    for column in columns:
        is_text = column in _NAME_COLUMNS or any(isinstance(row[column], str) for row in rows)
        heading = Text(
            re.sub("(?<=^old)_|(?<=^new)_|(?<=^flow)_|_(?=flow$|pages$)|(?<=^traffic)_", "\n", printable(column))
        )
        table.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=column not in _NAME_COLUMNS
        )
    for row in rows:
        table.add_row(*(Text(_cell(column, row[column])) for column in columns))
    console.print(table)


def show_pages(pages: Sequence[dict[str, Any]]) -> None:
    is_crawl = pages[0].get("score") is not None
    show_table(pages, _CRAWL_COLUMNS if is_crawl and sys.stdout.isatty() else _PAGE_COLUMNS)


def graph_size(counts: dict[str, Any]) -> str:
    return "{nodes:,} pages, {links:,} links, {dangling:,} dangling".format_map(counts)


def show_summary(run: "Run") -> None:
    summary = run.summary
    components = "{strong_components:,} strong, {weak_components:,} weak, {traps:,} rank traps".format_map(summary)
    error = "at most {error_bound:.1e} (L1) after {iterations:,} iterations".format_map(summary)
    answers = "one answer" if summary["undamped"]["unique"] else "many answers"
    convergence = "converges" if summary["undamped"]["converges"] else "periodic, so it need not converge"
    if summary["audit"]:
        _show_findings(summary["audit"]["findings"], run.path)
    facts = {
        "Graph": graph_size(summary),
        "Site": _site_counts(summary["audit"]) if summary["audit"] else None,
        "Model": model_line(summary),
        "Rows": _row_counts(summary["rows"]),
        "Components": components,
        "Undamped": f"{answers}; {convergence}",
        "Error": f"{error}; cross-check passed",
        "Report": printable(f"{run.path.rstrip('/')}/report.html"),
    }
    click.echo("".join(f"\n{label:<11}{fact}" for label, fact in facts.items() if fact) + "\n")
    from crawlrank.pipeline.runs.saved_run import files_of

    show_pages(files_of(run).first_rows("ranks.parquet", 10))


def _show_findings(findings: list[dict[str, Any]], run: str) -> None:
    show_text("")
    for finding in findings[:_LEADING_FINDINGS]:
        show_text(finding["headline"], bold=finding["is_problem"])
        show_text(f"  {finding['detail']}")
    show_text(f"All findings, and what to edit: crawlrank audit {shlex.quote(run)}")


def _site_counts(audit: dict[str, Any]) -> str:
    return "of the pages, {broken:,} broken, {unfetched:,} unfetched and {noindex:,} noindex".format_map(audit["pages"])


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
        if column == "score":
            return f"{value:.0f}"
        if column == "traffic":
            return f"{value:,g}" if abs(value) < 1000 else f"{value:,.0f}"
        if column.endswith("share"):
            return f"{value:.1%}"
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    if type(value) is int and column not in _NAME_COLUMNS:
        return f"{value:,}"
    return printable(value)
