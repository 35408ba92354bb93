"""Print the tables of docs/benchmarks.md: all of them, or those that are named."""

import sys

from benchmarks import core

TABLES = {"solver": core.solver, "command": core.command, "startup": core.startup}

for name in sys.argv[1:] or TABLES:
    TABLES[name]()
