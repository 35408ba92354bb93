"""What the report shows of the strong components."""

import math
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.graphs.questions.survey import LeadingComponents, ReportRows

COMPONENTS = 30
TRAPS = 20
DRAWN_COMPONENTS = 12
DRAWN_TRAPS = 4  # at least; and the worst periodic one


class ComponentContents(NamedTuple):
    by_rank: ReportRows
    largest: ReportRows  # empty if `by_rank` has them all
    traps: ReportRows
    periodic_traps: ReportRows  # empty if `traps` has them all
    periodic_trap_count: int
    periodic_trap_rank: float
    drawing: dict[str, Any] | None


def component_contents(solution: Solution) -> ComponentContents:
    structure = solution.graph.structure
    # Two tables of a few components would have mostly the same rows, so one table lists them all.
    count = 2 * COMPONENTS if len(structure.number) <= 2 * COMPONENTS else COMPONENTS
    leading = survey.leading_components(solution, count, TRAPS)
    periodic_ranks = solution.component_ranks[0][structure.closed & (structure.period > 1)]
    return ComponentContents(
        by_rank=leading.by_rank,
        largest=_unless_among(leading.by_size, leading.by_rank),
        traps=leading.traps,
        periodic_traps=_unless_among(leading.periodic_traps, leading.traps),
        periodic_trap_count=len(periodic_ranks),
        periodic_trap_rank=float(periodic_ranks.sum()),
        drawing=_drawing(solution, _drawn(leading)) if len(leading.by_rank) > 1 else None,
    )


def _unless_among(rows: ReportRows, shown: ReportRows) -> ReportRows:
    return [] if {row["number"] for row in rows} <= {row["number"] for row in shown} else rows


def _drawn(leading: LeadingComponents) -> ReportRows:
    wanted = [*leading.by_rank[:1], *leading.traps[:DRAWN_TRAPS], *leading.periodic_traps[:1], *leading.by_rank]
    distinct = list({row["number"]: row for row in wanted}.values())
    return sorted(distinct[:DRAWN_COMPONENTS], key=lambda row: -row["rank"])


def _drawing(solution: Solution, components: ReportRows) -> dict[str, Any]:
    """The diagram, and how much it leaves out."""
    from crawlrank.graphs.charts.drawing import short
    from crawlrank.pipeline.output.report.diagram import Arrow, Node, diagram

    most_rank = components[0]["rank"] or 1  # seeds can leave every cycle without rank
    nodes = [
        Node(
            name=[f"#{row['number']}"],
            notes=[
                counted(row["size"], "page") if row["size"] < 1000 else f"{short(row['size'])} pages",
                percent(row["rank"]),
            ],
            title=f"Best page: {row['examples'][0]}",
            look=_look(row),
            radius=32 + 20 * math.sqrt(row["rank"] / most_rank),
        )
        for row in components
    ]
    counts = survey.links_among(solution, [row["number"] for row in components])
    arrows = [
        Arrow(source, target, short(counts[source, target]), math.sqrt(counts[source, target] / counts.max()))
        for source, target in np.argwhere(counts).tolist()
    ]
    # Each trap's main way in comes first, and then the arrows that stand for most links.
    main_ways_in = {(counts[:, at].argmax(), at) for at, row in enumerate(components) if row["closed"]}
    arrows.sort(key=lambda arrow: (arrow[:2] not in main_ways_in, -arrow.strength))
    drawn_rank = sum(row["rank"] for row in components)
    rank_on_cycles = float(solution.component_ranks[0].sum())
    return diagram(nodes, arrows) | {
        "arrow_count": len(arrows),
        "rank": drawn_rank,
        "other_rank": max(rank_on_cycles - drawn_rank, 0),
        "lone_rank": max(1 - rank_on_cycles, 0),
    }


def _look(component: dict[str, Any]) -> str:
    classes = [component["region"]]
    if component["closed"]:
        classes.append("closed")
        if component["period"] > 1:
            classes.append("periodic")
    return " ".join(classes)
