"""`report.html`. What needs the graph is gathered in a task; the page is then made with the run's summary."""

import math
from typing import Any, NamedTuple

from markupsafe import Markup

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.answer import percent
from crawlrank.graphs.questions.hosts import Hosts
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.pipeline.output.model_line import model_line
from crawlrank.pipeline.output.report.findings import findings
from crawlrank.pipeline.output.report.rendering import environment, page
from crawlrank.pipeline.output.report.site import SiteContents, site_contents

# Rows in each table. With the limit on a name's length, they keep the page under 2 MB whatever the names hold.
PAGES = 300
DANGLING = 100
HOSTS = 100
COMPONENTS = 50
TRAPS = 20
DRAWN_COMPONENTS = 12


class Contents(NamedTuple):
    pages: ReportRows
    dangling: ReportRows
    hosts: ReportRows
    host_count: int
    components: ReportRows
    traps: ReportRows
    drawing: dict[str, Any] | None
    charts: dict[str, Markup]
    certain: tuple[int, int]  # top positions that the error bound proves: strictly, and apart from exact ties
    site: SiteContents | None


def report_contents(solution: Solution) -> Contents:
    environment().get_template("crawl.html")  # compiled here, while other tasks are still writing
    hosts = Hosts(solution)
    components, traps = survey.leading_components(solution, COMPONENTS, TRAPS)
    return Contents(
        pages=survey.best_pages(solution, PAGES),
        dangling=survey.best_pages(solution, DANGLING, only_dangling=True),
        hosts=hosts.arrow("hosts", HOSTS).to_pylist(),
        host_count=hosts.summary["hosts"],
        components=components,
        traps=traps,
        drawing=_drawing(solution, components[:DRAWN_COMPONENTS]) if len(components) > 1 else None,
        charts=_charts(solution),
        certain=survey.certain_positions(solution),
        site=site_contents(solution),
    )


def crawl_page(summary: dict[str, Any], contents: Contents) -> str:
    found = list(findings(summary, contents.pages, contents.dangling, contents.traps, contents.site))
    return page("crawl.html", summary=summary, findings=found, model=model_line(summary), **contents._asdict())


def _drawing(solution: Solution, components: ReportRows) -> dict[str, Any]:
    from crawlrank.pipeline.output.report.charts import short
    from crawlrank.pipeline.output.report.diagram import Node, diagram

    counts = survey.links_among(solution, [row["number"] for row in components])
    largest_size = components[0]["size"]
    nodes = [
        Node(
            f"#{row['number']}",
            f"{short(row['size'])} · {percent(row['rank'])}",
            15 + 15 * math.sqrt(row["size"] / largest_size),
            f"{row['region']} closed" if row["closed"] else row["region"],
        )
        for row in components
    ]
    pairs = zip(*(ends.tolist() for ends in counts.nonzero()), strict=True)
    return diagram(nodes, [(source, target, short(counts[source, target])) for source, target in pairs])


def _charts(solution: Solution) -> dict[str, Markup]:
    from crawlrank.pipeline.output.report.charts import curves, histogram, shares, short

    def by_bin(counts: list[int]) -> dict[str, int]:
        """Label the bins 0, 1, 2 to 3, 4 to 7 and so on by their lowest values."""
        return {short(2**bits // 2): count for bits, count in enumerate(counts)}

    def times_average(power: int) -> str:
        return short(2**power) if power >= 0 else f"1/{short(2**-power)}"

    figures = solution.figures
    structure = solution.graph.structure
    size_counts = survey.doubling_counts(structure.size) or [0, 0]
    size_counts[1] += figures["lone_pages"]  # the structure lists only the components that hold a cycle
    sizes = by_bin(size_counts)
    del sizes["0"]
    ranks = {times_average(power): count for power, count in survey.rank_counts(solution).items()}
    damping = solution.settings.damping
    residuals = [(row.iteration, row.residual) for row in solution.iterations]
    first_residual = solution.iterations[0].residual
    guaranteed = [(step, first_residual * damping ** (step - 1)) for step, _ in residuals]
    regions = [region for region in REGIONS if figures["regions"][region]]
    by_region = {
        "Share of pages": [figures["regions"][region] / figures["nodes"] for region in regions],
        "Share of rank": [figures["rank_mass"]["regions"][region] for region in regions],
    }
    return {
        "regions": shares(regions, by_region),
        "in_degree": histogram(by_bin(survey.doubling_counts(structure.in_degree)), "In-links", "Pages"),
        "out_degree": histogram(by_bin(survey.doubling_counts(structure.out_degree)), "Out-links", "Pages"),
        "rank": histogram(ranks, "Rank, in times the average", "Pages"),
        "sizes": histogram(sizes, "Pages in the component", "Components"),
        "residuals": curves({"This run": residuals, f"The rate {damping}": guaranteed}, "Iteration", "Residual"),
    }
