"""`report.html`. What needs the graph is gathered in two tasks; the page is then made with the run's summary."""

from typing import Any, NamedTuple

from markupsafe import Markup

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.hosts import Hosts
from crawlrank.graphs.questions.page_index import PageIndex, page_index
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.pipeline.output.model_line import model_line
from crawlrank.pipeline.output.report.components import ComponentContents, component_contents
from crawlrank.pipeline.output.report.findings import chain_findings, findings
from crawlrank.pipeline.output.report.packing import packed
from crawlrank.pipeline.output.report.rendering import MOST_BYTES, environment, page
from crawlrank.pipeline.output.report.site import (
    SectionContents,
    SiteContents,
    is_too_large_for_sections,
    section_contents,
    site_contents,
)

# Rows in each table. With the limit on a name's length, they leave room for the page index whatever the names hold.
PAGES = 300
DANGLING = 100
HOSTS = 100
_SEARCH_PLACE = "<!-- search -->"
_SEARCH_MARKUP_BYTES = 10_000  # ample for what `search.html` puts around the index


class Contents(NamedTuple):
    pages: ReportRows
    dangling: ReportRows
    hosts: ReportRows
    host_count: int
    components: ComponentContents
    charts: dict[str, Markup]
    certain: tuple[int, int]  # top positions that the error bound proves: strictly, and apart from exact ties
    site: SiteContents | None


class LinkContents(NamedTuple):
    """The parts that take a pass over all links."""

    page_index: PageIndex
    sections: SectionContents | None


def link_contents(solution: Solution) -> LinkContents:
    return LinkContents(page_index(solution), section_contents(solution))


def report_contents(solution: Solution) -> Contents:
    from crawlrank.graphs.questions.plots import report_charts  # which imports pygal

    environment().get_template("crawl.html")  # compiled here, while other tasks are still writing
    hosts = Hosts(solution)
    return Contents(
        pages=survey.best_pages(solution, PAGES),
        dangling=survey.best_pages(solution, DANGLING, only_dangling=True),
        hosts=hosts.arrow("hosts", HOSTS).to_pylist(),
        host_count=hosts.summary["hosts"],
        components=component_contents(solution),
        charts=report_charts(solution),
        certain=survey.certain_positions(solution),
        site=site_contents(solution),
    )


def crawl_page(summary: dict[str, Any], contents: Contents, from_links: LinkContents) -> str:
    """The page index gets the room that all else leaves."""
    html = page(
        "crawl.html",
        summary=summary,
        findings=findings(summary, contents.pages, contents.dangling, contents.components.traps, contents.site),
        chain_findings=chain_findings(summary),
        model=model_line(summary),
        sections=from_links.sections,
        is_too_large_for_sections=is_too_large_for_sections(summary["nodes"], summary["links"]),
        **contents._asdict(),
    )
    index = packed(from_links.page_index, MOST_BYTES - len(html.encode()) - _SEARCH_MARKUP_BYTES)
    has_titles = from_links.page_index.titles is not None
    search = (
        environment().get_template("search.html").render(index=index, total=summary["nodes"], has_titles=has_titles)
    )
    return html.replace(_SEARCH_PLACE, search)
