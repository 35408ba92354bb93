"""The charts of a ranking and of its graph, as the report and `plot` show them."""

from typing import Any

import numpy as np
from markupsafe import Markup

from crawlrank.graphs.charts.drawing import curves, histogram, shares, short
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions import survey
from crawlrank.graphs.structure.analysis import REGIONS, GraphStructure
from crawlrank.graphs.structure.distances import UNREACHED

DEEPEST = 8  # deeper pages share this one's bar


def report_charts(solution: Solution) -> dict[str, Markup]:
    return structure_charts(solution.graph.structure, solution.figures) | ranking_charts(solution)


def ranking_charts(solution: Solution) -> dict[str, Markup]:
    def times_average(power: int) -> str:
        return short(2**power) if power >= 0 else f"1/{short(2**-power)}"

    ranks = {times_average(power): count for power, count in survey.rank_counts(solution).items()}
    damping = solution.settings.damping
    residuals = [(row.iteration, row.residual) for row in solution.iterations]
    first_residual = solution.iterations[0].residual
    guaranteed = [(step, first_residual * damping ** (step - 1)) for step, _ in residuals]
    charts = {
        "rank": histogram(ranks, "Rank, in times the average", "Pages"),
        "residuals": curves({"This run": residuals, f"The rate {damping}": guaranteed}, "Iteration", "Residual"),
    }
    site = solution.graph.site
    return charts if site is None or site.start is None else charts | {"depth": _by_depth(site.clicks.depths, solution)}


def structure_charts(structure: GraphStructure, figures: dict[str, Any]) -> dict[str, Markup]:
    """`figures` are the structure's counts, with `rank_mass` if it is ranked."""

    def by_bin(counts: list[int]) -> dict[str, int]:
        """Label the bins 0, 1, 2 to 3, 4 to 7 and so on by their lowest values."""
        return {short(2**bits // 2): count for bits, count in enumerate(counts)}

    size_counts = survey.doubling_counts(structure.size) or [0, 0]
    size_counts[1] += figures["lone_pages"]  # the structure lists only the components that hold a cycle
    sizes = by_bin(size_counts)
    del sizes["0"]
    regions = [region for region in REGIONS if figures["regions"][region]]
    by_region = {"Share of pages": [figures["regions"][region] / figures["nodes"] for region in regions]}
    if "rank_mass" in figures:
        by_region["Share of rank"] = [figures["rank_mass"]["regions"][region] for region in regions]
    return {
        "regions": shares(regions, by_region),
        "sizes": histogram(sizes, "Pages in the component", "Components"),
        "in_degree": histogram(by_bin(survey.doubling_counts(structure.in_degree)), "In-links", "Pages"),
        "out_degree": histogram(by_bin(survey.doubling_counts(structure.out_degree)), "Out-links", "Pages"),
    }


def _by_depth(depths: np.ndarray, solution: Solution) -> Markup:
    bars = np.where(depths == UNREACHED, DEEPEST + 1, np.minimum(depths, DEEPEST))
    pages = np.bincount(bars)
    ranks = np.bincount(bars, solution.scores)
    shown = np.flatnonzero(pages)
    labels = [*map(str, range(DEEPEST)), f"{DEEPEST}+", "none"]
    series = {"Share of pages": (pages[shown] / len(bars)).tolist(), "Share of rank": ranks[shown].tolist()}
    return shares([labels[bar] for bar in shown], series, "Clicks from the start")
