"""GraphML, read by igraph. Features that igraph would silently ignore are refused."""

import re
from itertools import count

from crawlrank.graphs.tables.cells import cell_text
from crawlrank.pipeline.readers.graph_files.whole_graphs import (
    Attributes,
    LoadedGraph,
    plan_whole_graph,
    read_by_igraph,
    without_declaration,
    xml_encoding,
)
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile

_KEY_NAME = re.compile(rb"""(<key\s[^<>]*?attr\.name\s*=\s*["'])""")


def recognise(probe: Probe) -> str | None:
    return "graphml" if probe.opening.startswith("<") and "<graphml" in probe.opening else None


def plan(probe: Probe, _format: str) -> Plan:
    return plan_whole_graph(probe, "graphml", _load, xml_encoding(probe))


def _load(file: InputFile, xml: bytes) -> LoadedGraph:
    if len(re.findall(rb"<graph[\s>]", xml)) > 1:
        raise file.error("it holds several graphs, or graphs inside nodes. Save one flat graph")
    if b"<hyperedge" in xml:
        raise file.error("it has hyperedges, and a link joins two pages")
    # NetworkX declares an attribute once for each type of value, and igraph refuses a name twice. Number them.
    numbers = count()
    xml = _KEY_NAME.sub(lambda key: key[1] + b"%d:" % next(numbers), without_declaration(xml))
    (graph,) = read_by_igraph(file, "GraphML", xml)
    exception = rb"false|0" if graph.is_directed else rb"true|1"
    if re.search(rb"""<edge\s[^<>]*?\bdirected\s*=\s*["'](%s)""" % exception, xml):
        raise file.error("it mixes directed and undirected edges. Save it as an edge table with a column Type")
    ids = [name.replace("&#38;", "&") for name in graph.node_attributes.get("id", [])]  # libxml2 leaves that entity
    undirected = [not graph.is_directed] * len(graph.edges)
    return LoadedGraph(ids, _merged(graph.node_attributes), graph.edges, _merged(graph.edge_attributes), undirected)


def _merged(numbered: Attributes) -> Attributes:
    """The attributes under their own names again."""
    merged: Attributes = {}
    for key, values in numbered.items():
        name = re.sub(r"^\d+:", "", key)
        earlier = merged.get(name, values)
        merged[name] = [value if cell_text(value) else other for value, other in zip(values, earlier, strict=True)]
    return merged
