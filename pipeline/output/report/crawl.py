"""`report.html`. What needs the graph is gathered in a task; the page is then made with the run's summary."""

from typing import Any, NamedTuple

from markupsafe import Markup

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.hosts import Hosts
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.pipeline.output.model_line import model_line
from crawlrank.pipeline.output.report.components import ComponentContents, component_contents
from crawlrank.pipeline.output.report.findings import findings
from crawlrank.pipeline.output.report.rendering import environment, page
from crawlrank.pipeline.output.report.site import SiteContents, site_contents

# Rows in each table. With the limit on a name's length, they keep the page under 2 MB whatever the names hold.
PAGES = 300
DANGLING = 100
HOSTS = 100


class Contents(NamedTuple):
    pages: ReportRows
    dangling: ReportRows
    hosts: ReportRows
    host_count: int
    components: ComponentContents
    charts: dict[str, Markup]
    certain: tuple[int, int]  # top positions that the error bound proves: strictly, and apart from exact ties
    site: SiteContents | None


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


def crawl_page(summary: dict[str, Any], contents: Contents) -> str:
    found = list(findings(summary, contents.pages, contents.dangling, contents.components.traps, contents.site))
    return page("crawl.html", summary=summary, findings=found, model=model_line(summary), **contents._asdict())
