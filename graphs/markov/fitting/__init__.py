"""From observed sequences to transition counts, and statistical tests on those counts."""
