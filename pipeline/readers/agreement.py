"""Checks that need more than one file's first rows: that files agree with each other, and with their own headers."""

from dataclasses import replace

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.pipeline.readers.graph_files.numbered_pages import numbered_pages
from crawlrank.pipeline.readers.plan import Plan, TableReading
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables.common_crawl import VERTICES
from crawlrank.pipeline.settings.run_settings import InputSettings

_EDGE_TABLES = "csv", "xlsx", "snap"


def reconciled(plans: list[Plan], settings: InputSettings) -> list[Plan]:
    """The plans, once each file's reading has been checked against the others'."""
    headers = [plan.table.headings for plan in plans if plan.table and plan.table.headings]
    # A part that holds only the header of the other parts has no links.
    plans = [Plan(plan.file, "empty", []) if plan.only_row in headers else plan for plan in plans]
    for plan in plans:
        if plan.refusal:
            raise plan.refusal
    filled = [plan for plan in plans if plan.pieces]
    edges = [plan for plan in filled if plan.format != VERTICES]
    if filled and (len(edges) < len(filled) or settings.format == "common-crawl"):
        _check_common_crawl(filled, edges)
    by_symmetry = {plan.declared.symmetric: plan.file for plan in edges}
    if len(by_symmetry) > 1:
        raise by_symmetry[True].error(f"its header says that it is undirected, and {by_symmetry[False].name} is not")
    tables = [(plan.file, plan.table) for plan in edges if plan.table and plan.format in _EDGE_TABLES]
    _check_headerless_parts(tables)
    if not (settings.source and settings.target):
        _check_unknown_headings(tables)
    return plans


def _check_common_crawl(plans: list[Plan], edges: list[Plan]) -> None:
    if len(edges) in (0, len(plans)):
        lacking = "vertices" if edges else "edges"
        raise plans[0].file.error(
            f"a Common Crawl web graph needs its {lacking} too. For a plain table, give --format tsv"
        )
    for plan in edges:
        if plan.table and plan.table.kinds != [Kind.NUMBER] * 2:
            raise plan.file.error(
                "it lies among the files of a Common Crawl web graph, but holds neither vertices nor edges"
            )


def _check_headerless_parts(tables: list[tuple[InputFile, TableReading]]) -> None:
    """Parts of one table must be read alike, though the header may be in the first part only."""
    unusual = [(file, table) for file, table in tables if table.headings and table.link != (0, 1, None)]
    if not unusual:
        return
    headed_file, headed = unusual[0]
    for file, table in tables:
        if table.headings is None and table.link != headed.link:
            columns = headed.link._asdict().items()
            flags = " ".join(f"--{role} {column + 1}" for role, column in columns if column is not None)
            raise file.error(
                f"it has no header, unlike {headed_file.name}. If their columns are the same, give {flags}"
            )


def _check_unknown_headings(tables: list[tuple[InputFile, TableReading]]) -> None:
    """Headings that are no known pair are taken for a link only where all files share them."""
    headed = [(file, table.headings) for file, table in tables if table.headings]
    for file, headings in headed:
        if has_known_pair(headings):
            continue
        for other_file, others in headed[0], headed[-1]:
            if others != headings:
                raise file.error(
                    f"its columns {shown(headings)} differ from those of {other_file.name}, and may not be a link. "
                    "Leave it out, or name the columns with --source and --target"
                )


def settled(plan: Plan, rows: int, ids: tuple[int, int] | None, skipping: bool) -> Plan:
    """A plan for the pages that only a file's header speaks of, with notes on counts that differ from it.

    `ids` are the least and the greatest name, if all are integers.
    """
    if rows == plan.rows_if_size_line:
        problem = f"the first row seems to be a line of sizes, since {rows - 1:,} rows follow it"
        raise plan.file.error(f"{problem}. If it is, give --header; if it is a link, --no-header", plan.before + 1)
    declared = plan.declared
    extra = replace(plan, pieces=[], notes=[])
    # Some of SNAP's undirected files list each link in both directions, and count it once.
    lists_both_ways = declared.symmetric and plan.format == "snap" and declared.rows == rows / 2
    if declared.rows not in (None, rows) and not lists_both_ways:
        problem = f"its header declares {declared.rows:,} links, and it holds {rows:,}"
        if plan.format == "mtx" and not skipping:
            raise plan.file.error(problem)
        return replace(extra, notes=[problem])
    # SNAP's ids may have gaps. Only where they fit the declared count can pages without links be named.
    if plan.format == "snap" and declared.nodes and ids and ids[0] >= 0:
        least, greatest = ids
        first = 1 if greatest == declared.nodes and least > 0 else 0
        if greatest < declared.nodes + first:
            return replace(extra, pieces=numbered_pages(plan.file, range(first, declared.nodes + first)))
    return extra
