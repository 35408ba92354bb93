"""What the report shows of the strong components."""

import math
from typing import Any, NamedTuple

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.answer import percent
from crawlrank.graphs.questions.survey import ReportRows

COMPONENTS = 50
TRAPS = 20
DRAWN_COMPONENTS = 12


class ComponentContents(NamedTuple):
    largest: ReportRows
    traps: ReportRows
    drawing: dict[str, Any] | None


def component_contents(solution: Solution) -> ComponentContents:
    largest, traps = survey.leading_components(solution, COMPONENTS, TRAPS)
    return ComponentContents(
        largest, traps, _drawing(solution, largest[:DRAWN_COMPONENTS]) if len(largest) > 1 else None
    )


def _drawing(solution: Solution, components: ReportRows) -> dict[str, Any]:
    from crawlrank.graphs.charts.drawing import short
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
