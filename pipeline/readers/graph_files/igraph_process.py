"""igraph's file readers, in a process of their own.

igraph reports errors only on the thread that imported it. On any other, a bad file aborts the whole process.
"""

import pickle
import re
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple


class IgraphContent(NamedTuple):
    node_count: int
    node_attributes: dict[str, list[Any]]
    edges: list[tuple[int, int]]
    edge_attributes: dict[str, list[Any]]
    is_directed: bool


def read_with_igraph(format: str, texts: list[bytes]) -> list[IgraphContent]:
    """The graph in each text, by igraph's method `Read_<format>`. Raises `ValueError` with igraph's reason."""
    command = [sys.executable, "-P", "-W", "ignore", __file__, format]
    done = subprocess.run(command, input=pickle.dumps(texts), capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(re.sub(r"^.*Error at \S+ | -- .*$", "", reason) or "igraph could not finish")
    return [IgraphContent(*fields) for fields in pickle.loads(done.stdout)]


def _read(format: str, text: bytes) -> tuple[Any, ...]:
    import igraph

    with tempfile.TemporaryFile() as file:  # igraph takes only real files
        file.write(text)
        file.seek(0)
        graph = getattr(igraph.Graph, f"Read_{format}")(file)
    nodes = {name: graph.vs[name] for name in graph.vs.attributes()}
    edges = {name: graph.es[name] for name in graph.es.attributes()}
    return graph.vcount(), nodes, graph.get_edgelist(), edges, graph.is_directed()


if __name__ == "__main__":
    sys.modules["matplotlib"] = None  # type: ignore[assignment]  # igraph would import it, to draw with
    pickle.dump([_read(sys.argv[1], text) for text in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
