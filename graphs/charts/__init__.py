"""Charts as SVG, for the report and for notebooks."""
