"""Checks that need more than one file's first rows: that files agree with each other, and with their own headers."""

from dataclasses import replace

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.pipeline.readers.batch import Plan
from crawlrank.pipeline.readers.graph_files import numbered_pages
from crawlrank.pipeline.readers.tables.common_crawl import VERTICES
from crawlrank.pipeline.readers.text.sniff import Table
from crawlrank.pipeline.settings import InputSettings


def reconciled(plans: list[Plan], settings: InputSettings) -> list[Plan]:
    """The plans, once each file's reading has been checked against the others'."""
    tables = [plan for plan in plans if "table" in plan.facts]
    headers = [plan.facts["table"].headings for plan in tables]
    # A part that holds only the header of the other parts has no links.
    plans = [
        replace(plan, pieces=[]) if "table" in plan.facts and _is_bare_header(plan.facts["table"], headers) else plan
        for plan in plans
    ]
    filled = [plan for plan in plans if plan.pieces]
    edges = [plan for plan in filled if plan.format != VERTICES]
    if filled and (len(edges) < len(filled) or settings.format == "common-crawl"):
        _check_common_crawl(filled, edges)
    symmetry = {plan.declared.symmetric: plan for plan in edges}
    if len(symmetry) > 1:
        raise symmetry[True].file.error(
            f"its header says that it is undirected, and {symmetry[False].file.name} is not"
        )
    _check_columns([plan for plan in edges if "table" in plan.facts], bool(settings.source and settings.target))
    return plans


def _is_bare_header(table: Table, headers: list[list[str] | None]) -> bool:
    return table.headings is None and len(table.sample) == 1 and table.sample[0] in headers


def _check_common_crawl(plans: list[Plan], edges: list[Plan]) -> None:
    if len(edges) in (0, len(plans)):
        lacking = "vertices" if edges else "edges"
        raise plans[0].file.error(
            f"a Common Crawl web graph needs its {lacking} too. For a plain table, give --format tsv"
        )
    for plan in edges:
        if "table" in plan.facts and plan.facts["table"].kinds != ["number"] * 2:
            raise plan.file.error(
                "it lies among the files of a Common Crawl web graph, but holds neither vertices nor edges"
            )


def _check_columns(plans: list[Plan], chosen: bool) -> None:
    """Parts of one table must be read alike, though the header may be in the first part only."""
    headed = [plan for plan in plans if plan.facts["header"]]
    unusual = next((plan for plan in headed if plan.facts["link"] != (0, 1, None)), None)
    for plan in plans:
        headings = plan.facts["table"].headings
        if unusual and headings is None and plan.facts["link"] != unusual.facts["link"]:
            columns = unusual.facts["link"]._asdict().items()
            flags = " ".join(f"--{role} {column + 1}" for role, column in columns if column is not None)
            raise plan.file.error(
                f"it has no header, unlike {unusual.file.name}. If their columns are the same, give {flags}"
            )
        if headings and not chosen and not has_known_pair(headings):
            for other in (other for other in (headed[0], headed[-1]) if other.facts["table"].headings != headings):
                raise plan.file.error(
                    f"its columns {shown(headings)} differ from those of {other.file.name}, and may not be a link. "
                    "Leave it out, or name the columns with --source and --target"
                )


def settled(plan: Plan, rows: int, ids: tuple[int, int] | None, skipping: bool) -> Plan:
    """A plan for the pages that only a file's header speaks of, with notes on counts that differ from it.

    `ids` are the least and the greatest name, if all are integers.
    """
    declared, extra = plan.declared, replace(plan, pieces=[], notes=[])
    complete = declared.rows in (None, rows) or (
        declared.symmetric and plan.format == "snap" and declared.rows == rows / 2
    )
    if not complete:
        problem = f"its header declares {declared.rows:,} links, and it holds {rows:,}"
        if plan.format == "mtx" and not skipping:
            raise plan.file.error(problem)
        return replace(extra, notes=[problem])
    # SNAP's ids may have gaps. Only where they fit the declared count can pages without links be named.
    if plan.format == "snap" and declared.nodes and ids and ids[0] >= 0:
        first = int(ids[1] == declared.nodes and ids[0] > 0)
        if ids[1] < declared.nodes + first:
            return replace(extra, pieces=numbered_pages(plan.file, range(first, declared.nodes + first)))
    return extra
