"""The style sheet of the charts. Its rules reach nothing else on a page."""

COLOURS = "#2f6db5", "#e08a1e", "#3a9660", "#c23b2e", "#7d5bbe", "#5b6675"

CHART_STYLE = """
.pygal-chart { font: 12px system-ui, sans-serif; fill: #1c2430; }
.pygal-chart .background { fill: none; }
.pygal-chart .axis .line { stroke: #9aa5b4; fill: none; }
.pygal-chart .axis .guide.line { stroke: #dde2ea; }
.pygal-chart .axis.x .guides .line { stroke: none; }
.pygal-chart .axis text { fill: #5b6675; }
.pygal-chart .axis.y text { text-anchor: end; }
.pygal-chart .axis.x text, .pygal-chart .title { text-anchor: middle; }
.pygal-chart .title, .pygal-chart .legend { font-size: 13px; }
.pygal-chart .series .line { fill: none; stroke: currentColor; stroke-width: 2; }
.pygal-chart.reference .color-1 .line { stroke-dasharray: 6 4; }
""" + "".join(
    f".pygal-chart .color-{index} {{ fill: {colour}; color: {colour}; }}\n" for index, colour in enumerate(COLOURS)
)
