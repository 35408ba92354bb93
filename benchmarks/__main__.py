"""Print the tables of docs/benchmarks.md: all of them, or those that are named."""

import sys

from benchmarks import core, readers

TABLES = {
    "solver": core.solver,
    "command": core.command,
    "startup": core.startup,
    "readers": readers.tables,
    "archives": readers.archives,
}

for name in sys.argv[1:] or TABLES:
    TABLES[name]()
