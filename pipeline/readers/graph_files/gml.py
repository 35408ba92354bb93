"""GML, read by igraph."""

import math
import re

from crawlrank.pipeline.readers.graph_files.whole_graphs import (
    LoadedGraph,
    plan_whole_graph,
    read_by_igraph,
)
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile

_OPENING = re.compile(r"""(#[^\n]*\n\s*|(?!graph\b)[A-Za-z]\w*[ \t]+("[^"]*"|[\d.]+)\s+)*+graph\s*\[\s*[A-Za-z#\]]""")


def recognise(probe: Probe) -> str | None:
    return "gml" if _OPENING.match(probe.opening) else None


def plan(probe: Probe, _format: str) -> Plan:
    return plan_whole_graph(probe, "gml", _load)


def _load(file: InputFile, text: bytes) -> LoadedGraph:
    from networkx.readwrite.gml import unescape

    if len(re.findall(rb"(?:^|\])\s*?graph\s*\[", text, re.MULTILINE)) > 1:
        raise file.error("it holds several graphs. Save one")
    # igraph decodes only some entities. With every & escaped it gives labels as they stand, and NetworkX decodes all.
    (graph,) = read_by_igraph(file, "GML", text.replace(b"&", b"&amp;"))
    nodes = {
        name: [unescape(value) if isinstance(value, str) else value for value in values]
        for name, values in graph.node_attributes.items()
    }
    ids = nodes.get("id", [])
    if len(ids) < graph.node_count or any(map(math.isnan, ids)):
        raise file.error("one of its nodes has no id")
    edges = graph.edge_attributes
    if "value" in edges and "weight" not in edges:  # as Gephi and Newman's data sets call it
        edges["weight"] = edges["value"]
    return LoadedGraph(ids, nodes, graph.edges, edges, [not graph.is_directed] * len(graph.edges))
