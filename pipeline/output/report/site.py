"""What the report of a site shows of its audit."""

from typing import Any, NamedTuple

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.survey import ReportRows

FIXES = 60
OTHER_ROWS = 20


class SiteContents(NamedTuple):
    summary: dict[str, Any]  # the audit's, with its `findings`
    tables: dict[str, ReportRows]


def site_contents(solution: Solution) -> SiteContents | None:
    """None unless the graph keeps its site, or has tables joined, and can be audited."""
    if solution.graph.site is None and solution.load_joined is None:
        return None
    from crawlrank.graphs.questions.audit.audit import Audit, findings_of, why_no_audit

    if why_no_audit(solution.graph):
        return None
    audit = Audit(solution)
    limits = {
        name: FIXES if name == "problems" else OTHER_ROWS for name in audit.TABLES if name not in ("leaks", "fixes")
    }
    tables = {name: audit.arrow(name, limit).to_pylist() for name, limit in limits.items()}
    return SiteContents(audit.summary | {"findings": [each._asdict() for each in findings_of(audit)]}, tables)
