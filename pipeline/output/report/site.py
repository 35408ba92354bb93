"""What the report of a site shows of its audit, and of its sections."""

from typing import Any, NamedTuple

from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.graphs.web.origins import url_hosts

FIXES = 50  # of each kind
OTHER_ROWS = 50
SECTIONS = 50
# Sections take a pass over all names and links. Beyond these sizes, that would show in a run's time.
SECTION_PAGES = 50_000
SECTION_LINKS = 5_000_000


class SiteContents(NamedTuple):
    host: str | None  # the main one
    summary: dict[str, Any]  # the audit's, with its `findings`
    # Both by the topic of a finding.
    tables: dict[str, ReportRows]
    fix_counts: dict[str, int]


class SectionContents(NamedTuple):
    summary: dict[str, Any]
    sections: ReportRows
    flows: ReportRows  # the largest from one section to another


def site_contents(solution: Solution) -> SiteContents | None:
    """None unless the graph keeps its site, or has tables joined, and can be audited."""
    if solution.graph.site is None and solution.load_joined is None:
        return None
    from crawlrank.graphs.questions.audit.audit import Audit, findings_of, fix_groups, why_no_audit

    if why_no_audit(solution.graph):
        return None
    audit = Audit(solution)
    groups = fix_groups(audit, FIXES)
    others = [name for name in audit.TABLES if name not in ("leaks", "fixes", "problems")]
    tables = {name: audit.arrow(name, OTHER_ROWS).to_pylist() for name in others}
    return SiteContents(
        host=url_hosts(texts([audit.summary["start"] or ""]))[0].as_py(),
        summary=audit.summary | {"findings": [each._asdict() for each in findings_of(audit)]},
        tables=tables | {topic: group.worst.to_pylist() for topic, group in groups.items()},
        fix_counts={topic: group.total for topic, group in groups.items()},
    )


def section_contents(solution: Solution) -> SectionContents | None:
    """None unless pages are named by URL, lie in several sections, and are few enough."""
    graph = solution.graph
    if graph.label_index.names.type != TEXT or is_too_large_for_sections(len(graph), int(graph.outflow.degree.sum())):
        return None
    from crawlrank.graphs.questions.flow.sections import Sections

    try:
        sections = Sections(solution)
    except InputError:  # no name is a URL
        return None
    count = sections.summary["sections"]
    if count < 2:
        return None
    flows = sections.arrow("flows", SECTIONS + count).to_pylist()  # at most `count` of them stay inside a section
    between = [row for row in flows if row["source"] != row["target"]]
    return SectionContents(sections.summary, sections.arrow("sections", SECTIONS).to_pylist(), between[:SECTIONS])


def is_too_large_for_sections(pages: int, links: int) -> bool:
    return pages > SECTION_PAGES or links > SECTION_LINKS
