"""Several charts as one picture, for a notebook."""

from collections.abc import Mapping
from xml.etree import ElementTree

from crawlrank.graphs.charts.style import CHART_STYLE

COLUMNS = 2
GAP = 20
_SVG = "http://www.w3.org/2000/svg"


class Plot:
    """The charts that `plot` draws. A notebook shows them when this is a cell's value.

    Attributes
    ----------
    names : list of str
        What each chart shows, from left to right and then down.
    svg : str
        The picture, which can be saved as an SVG file.
    """

    def __init__(self, charts: Mapping[str, str]) -> None:
        self.names = list(charts)
        drawn = [ElementTree.fromstring(chart) for chart in charts.values()]
        sizes = [[float(side) for side in chart.attrib["viewBox"].split()[2:]] for chart in drawn]
        width = max(size[0] for size in sizes) + GAP
        parts = []
        top = 0.0
        for first in range(0, len(drawn), COLUMNS):
            row = range(first, min(first + COLUMNS, len(drawn)))
            for column, index in enumerate(row):
                place = f'x="{column * width:g}" y="{top:g}" width="{sizes[index][0]:g}" height="{sizes[index][1]:g}"'
                parts.append(str(charts[self.names[index]]).replace("<svg ", f'<svg {place} overflow="visible" ', 1))
            top += max(sizes[index][1] for index in row) + GAP
        whole_width = width * min(len(drawn), COLUMNS)
        self.svg = (
            f'<svg xmlns="{_SVG}" width="{whole_width:g}" viewBox="0 0 {whole_width:g} {top:g}" '
            f'style="max-width: 100%"><style>{CHART_STYLE}</style>'
            f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
        )

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Plot of {', '.join(self.names)}. A notebook shows it, and its svg can be saved>"
