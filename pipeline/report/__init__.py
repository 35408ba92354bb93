"""`report.html`: one page that needs no other file. Page names come from strangers, so all text is escaped."""

import math
from pathlib import Path
from typing import Any

import jinja2

from crawlrank.pipeline.saved_run import Results

ROWS, NAME_LENGTH, POINTS = 50, 300, 400


def render(results: Results) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "name": lambda name: str(name)[:NAME_LENGTH] + "…" * (len(str(name)) > NAME_LENGTH),
    }
    return environment.get_template("report.html").render(
        summary=results.summary,
        pages=results.first_rows("ranks.parquet", ROWS),
        components=results.first_rows("components.parquet", ROWS),
        plot=_residual_plot(results.residual_table()["residual"].to_pylist()),
    )


def _residual_plot(residuals: list[float]) -> dict[str, Any]:
    """Points and ticks on a log scale, as shares of the plot's width and height."""
    logs = [math.log10(max(residual, 1e-17)) for residual in residuals]
    high, last = math.floor(max(logs)) + 1, max(len(logs) - 1, 1)
    span = high - math.floor(min(logs))
    drawn = sorted({*range(0, len(logs), len(logs) // POINTS + 1), len(logs) - 1})
    return {
        "points": [(index / last, (high - logs[index]) / span) for index in drawn],
        "levels": [(f"1e{high - step}", step / span) for step in range(0, span + 1, span // 7 + 1)],
        "iterations": [(index + 1, index / last) for index in range(0, len(logs), len(logs) // 8 + 1)],
    }
