"""Print the tables of docs/benchmarks.md: all of them, or those that are named."""

import sys

from benchmarks import (
    backend,
    chains,
    command,
    databases,
    hidden,
    hosts,
    in_memory,
    measures,
    metropolis,
    own_code,
    questions,
    readers,
    scale,
    site,
)

TABLES = {
    "solver": in_memory.solver,
    "frames": in_memory.frames,
    "structure": in_memory.structure,
    "threads": in_memory.threads,
    "command": command.command,
    "startup": command.startup,
    "own-code": own_code.own_code,
    "questions": questions.questions,
    "site": site.site,
    "measures": measures.measures,
    "databases": databases.databases,
    "backend": backend.backend,
    "chains": chains.chains,
    "hidden": hidden.hidden,
    "metropolis": metropolis.metropolis,
    "readers": readers.tables,
    "archives": readers.archives,
    "archive-workers": scale.archives,
    "engines": scale.engines,
    "urls": scale.urls,
    "shapes": scale.shapes,
    "billion": scale.billion,
    "hosts": hosts.hosts,
    "webgraph": hosts.webgraph,
    "spark": scale.spark,
}

for name in sys.argv[1:] or TABLES:
    TABLES[name]()
