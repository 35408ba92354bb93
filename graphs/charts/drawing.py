"""Charts, drawn by pygal as SVG that shows without scripts. `style.py` colours them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from crawlrank.graphs.charts.style import COLOURS

MAX_LINES = len(COLOURS)
NAME_LENGTH = 56
MAX_POINTS = 200  # on a curve
FLOOR = 1e-17  # smaller values are drawn here, since a log scale has no 0
_BAR_BASE = 0.3  # the height of a count of 1, in powers of ten
_UNITS = (1e9, "G"), (1e6, "M"), (1e3, "k")
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def curves(series: Mapping[str, Sequence[tuple[int, float]]], x_title: str, y_title: str, width: int = 460) -> Markup:
    """Lines over steps, on a log scale. The second is dashed: it is what the first is held against."""
    chart = _chart(pygal.XY, x_title, y_title, width=width, dots_size=2, classes=["pygal-chart", "reference"])
    logs: list[float] = []
    last_step = 1
    for index, (name, points) in enumerate(series.items()):
        stride = len(points) // MAX_POINTS + 1
        thinned = [*points[:-1:stride], points[-1]]
        drawn = [(step, math.log10(max(value, FLOOR))) for step, value in thinned]
        chart.add(name, drawn, show_dots=index == 0 and len(drawn) <= 60)
        logs += [log for _, log in drawn]
        last_step = max(last_step, points[-1][0])
    _label_powers_of_ten(chart, math.floor(min(logs)), math.ceil(max(logs)))
    round_numbers = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    spacing = next(number for number in round_numbers if 7 * number >= last_step)
    chart.xrange = 0, last_step
    chart.x_labels = [{"value": step, "label": short(step)} for step in range(0, last_step + 1, spacing)]
    return _svg(chart)


def histogram(counts: Mapping[str, int], x_title: str, y_title: str) -> Markup:
    """On a log scale, which starts below 1 so that a count of 1 shows."""
    chart = _chart(pygal.Bar, x_title, y_title, show_legend=False, height=230)
    chart.add("", [math.log10(count) + _BAR_BASE if count else None for count in counts.values()])
    top_power = max(math.ceil(math.log10(max(counts.values()))), 1)
    powers = range(0, top_power + 1, top_power // 6 + 1)
    chart.y_labels = [{"value": power + _BAR_BASE, "label": short(10**power)} for power in powers]
    chart.range = 0, top_power + _BAR_BASE
    label_every = len(counts) // 9 + 1
    chart.x_labels = [label if index % label_every == 0 else "" for index, label in enumerate(counts)]
    return _svg(chart)


def shares(labels: Sequence[str], series: Mapping[str, Sequence[float]], x_title: str | None = None) -> Markup:
    chart = _chart(pygal.Bar, x_title, None, value_formatter="{:.0%}".format, min_scale=3, max_scale=8, height=300)
    for name, values in series.items():
        chart.add(name, values)
    chart.x_labels = list(labels)
    return _svg(chart)


def lines(
    labels: Sequence[str], series: Mapping[str, Sequence[float | None]], y_title: str, are_shares: bool = False
) -> Markup:
    """Values over periods, from 0 up. A line breaks off where a value is missing."""
    highest = max((value for values in series.values() for value in values if value), default=1)
    chart = _chart(
        pygal.Line,
        None,
        y_title,
        height=250 + 18 * len(series),
        legend_at_bottom_columns=1,
        margin_right=36,
        dots_size=3 if len(labels) <= 40 else 1,
        allow_interruptions=True,
        range=(0, highest),
        min_scale=3,
        max_scale=8,
        value_formatter=(lambda share: f"{100 * share:.3g}%") if are_shares else _plain,
    )
    for name, values in zip(_legible(list(series)), series.values(), strict=True):
        chart.add(name, list(values))
    label_every = (len(labels) - 1) // 4 + 1
    chart.x_labels = [label if index % label_every == 0 else "" for index, label in enumerate(_legible(labels, 14))]
    return _svg(chart)


def changes(by_name: Mapping[str, float], x_title: str) -> Markup:
    """A bar for each name, the first on top: to the right for a rise, and to the left for a fall."""
    values = list(by_name.values())[::-1] or [0.0]
    options = {"height": 90 + 20 * len(values), "min_scale": 2, "max_scale": 4, "value_formatter": "{:.3g}".format}
    chart = _chart(pygal.HorizontalStackedBar, x_title, None, show_legend=False, **options)
    chart.add("Rise", [max(value, 0) for value in values])
    chart.add("Fall", [min(value, 0) for value in values])
    chart.x_labels = _legible(list(by_name), NAME_LENGTH // 2)[::-1] or ["No page moved"]
    return _svg(chart)


def _legible(names: Sequence[str], length: int = NAME_LENGTH) -> list[str]:
    """Without an origin that all share, without characters that cannot be shown, and without the middle if long."""
    origins = {"".join(re.findall(r"^\w+://[^/]*(?=/)", name)) for name in names}
    start = len(origins.pop()) if len(origins) == 1 else 0
    texts = ["".join(each if each.isprintable() else "\ufffd" for each in name[start:]) for name in names]
    return [text if len(text) <= length else f"{text[: length // 3]}…{text[-2 * length // 3 :]}" for text in texts]


def _plain(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def short(count: float) -> str:
    """4.1k for 4,096."""
    size, unit = next(((size, unit) for size, unit in _UNITS if count >= size), (1, ""))
    return f"{count / size:.2g}{unit}" if count < 10 * size else f"{count / size:.0f}{unit}"


def _label_powers_of_ten(chart: Any, low: int, high: int) -> None:
    stride = (high - low) // 7 + 1
    powers = range(high, low - 1, -stride)
    chart.y_labels = [
        {"value": power, "label": f"10{str(power).translate(_SUPERSCRIPT)}" if power else "1"} for power in powers
    ]
    chart.range = min(low, high - 1), high


def _chart(kind: Any, x_title: str | None, y_title: str | None, **options: Any) -> Any:
    sizes = Style(label_font_size=12, major_label_font_size=12, title_font_size=13, legend_font_size=13)
    plain = {"js": [], "css": [], "no_prefix": True, "truncate_label": -1, "truncate_legend": -1}
    layout = {"width": 460, "height": 320, "margin": 10, "legend_at_bottom": True, "legend_at_bottom_columns": 2}
    return kind(x_title=x_title, y_title=y_title, style=sizes, **plain | layout | options)


def _svg(chart: Any) -> Markup:
    """The chart, without the elements that only pygal's own scripts and styles would use."""
    root = chart.render_tree()
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag not in ("g", "path", "rect", "circle", "text") or child.get("class") == "tooltip":
                parent.remove(child)
            else:
                child.attrib.pop("id", None)
    del root.attrib["id"]
    root.set("role", "img")
    root.set("aria-label", " by ".join(filter(None, (chart.config.y_title, chart.config.x_title))) or "Bar chart")
    return Markup(etree.tostring(root, encoding="unicode"))
