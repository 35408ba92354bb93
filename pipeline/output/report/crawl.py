"""`report.html`. What needs the graph is gathered in a task; the page is then made with the run's summary."""

import math
from typing import Any, NamedTuple

from markupsafe import Markup

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.answer import percent
from crawlrank.graphs.questions.hosts import Hosts
from crawlrank.graphs.questions.survey import Rows
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.pipeline.output.report.findings import findings
from crawlrank.pipeline.output.report.rendering import environment, page

# With the limit on a name's length, these keep the page under 2 MB whatever the names hold.
PAGES, DANGLING, HOSTS, COMPONENTS, TRAPS, DRAWN = 300, 100, 100, 50, 20, 12


class Contents(NamedTuple):
    pages: Rows
    dangling: Rows
    hosts: Rows
    host_count: int
    components: Rows
    traps: Rows
    drawing: dict[str, Any] | None
    charts: dict[str, Markup]
    certain: tuple[int, int]


def contents_of(solution: Solution) -> Contents:
    environment().get_template("crawl.html")  # compiled here, while other tasks are still writing
    hosts, (components, traps) = Hosts(solution), survey.leading_components(solution, COMPONENTS, TRAPS)
    return Contents(
        survey.best_pages(solution, PAGES),
        survey.best_pages(solution, DANGLING, only_dangling=True),
        hosts.arrow("hosts", HOSTS).to_pylist(),
        hosts.summary["hosts"],
        components,
        traps,
        _drawing(solution, components[:DRAWN]) if len(components) > 1 else None,
        _charts(solution),
        survey.certain_positions(solution),
    )


def crawl_page(summary: dict[str, Any], contents: Contents) -> str:
    said = list(findings(summary, contents.pages, contents.dangling, contents.traps))
    return page("crawl.html", summary=summary, findings=said, **contents._asdict())


def _drawing(solution: Solution, components: Rows) -> dict[str, Any]:
    from crawlrank.pipeline.output.report.charts import short
    from crawlrank.pipeline.output.report.diagram import Node, diagram

    counts, most = survey.links_among(solution, [row["number"] for row in components]), components[0]["size"]
    nodes = [
        Node(
            f"#{row['number']}",
            f"{short(row['size'])} · {percent(row['rank'])}",
            15 + 15 * math.sqrt(row["size"] / most),
            row["region"] + " closed" * row["closed"],
        )
        for row in components
    ]
    pairs = zip(*(ends.tolist() for ends in counts.nonzero()), strict=True)
    return diagram(nodes, [(source, target, short(counts[source, target])) for source, target in pairs])


def _charts(solution: Solution) -> dict[str, Markup]:
    from crawlrank.pipeline.output.report.charts import curves, histogram, shares, short

    def doubling(counts: list[int]) -> dict[str, int]:
        return {short(2**bits // 2): count for bits, count in enumerate(counts)}

    figures, structure = solution.figures, solution.graph.structure
    sizes = survey.doubling_counts(structure.size) or [0, 0]
    sizes[1] += figures["lone_pages"]
    ranks = {short(2**k) if k >= 0 else f"1/{short(2**-k)}": count for k, count in survey.rank_counts(solution).items()}
    residuals, damping = [row[:2] for row in solution.iterations], solution.settings.damping
    guaranteed = [(step, residuals[0][1] * damping ** (step - 1)) for step, _ in residuals]
    regions = [region for region in REGIONS if figures["regions"][region]]
    by_region = {
        "Share of pages": [figures["regions"][region] / figures["nodes"] for region in regions],
        "Share of rank": [figures["rank_mass"]["regions"][region] for region in regions],
    }
    return {
        "regions": shares(regions, by_region),
        "in_degree": histogram(doubling(survey.doubling_counts(structure.in_degree)), "In-links", "Pages"),
        "out_degree": histogram(doubling(survey.doubling_counts(structure.out_degree)), "Out-links", "Pages"),
        "rank": histogram(ranks, "Rank, in times the average", "Pages"),
        "sizes": histogram(dict(list(doubling(sizes).items())[1:]), "Pages in the component", "Components"),
        "residuals": curves({"This run": residuals, f"The rate {damping}": guaranteed}, "Iteration", "Residual"),
    }
