"""The style sheet of the charts."""

CHART_STYLE = """
.pygal-chart .background { fill: none; }
.pygal-chart .axis .line { stroke: #9aa5b4; fill: none; }
.pygal-chart .axis .guide.line { stroke: var(--rule); }
.pygal-chart .axis.x .guides .line { stroke: none; }
.pygal-chart .axis text { fill: var(--quiet); }
.pygal-chart .axis.y text { text-anchor: end; }
.pygal-chart .axis.x text, .pygal-chart .title { text-anchor: middle; }
.pygal-chart .title, .pygal-chart .legend { font-size: 13px; }
.color-0 { fill: var(--blue); color: var(--blue); }
.color-1 { fill: var(--amber); color: var(--amber); }
.series .line { fill: none; stroke: currentColor; stroke-width: 2; }
.color-1 .line { stroke-dasharray: 6 4; }
"""
