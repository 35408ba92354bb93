"""GEXF, read by NetworkX."""

import io
import re
from xml.etree.ElementTree import ParseError

from crawlrank.pipeline.readers.graph_files.whole_graphs import (
    Attributes,
    LoadedGraph,
    plan_whole_graph,
    without_declaration,
    xml_encoding,
)
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile


def recognise(probe: Probe) -> str | None:
    return "gexf" if probe.opening.startswith("<") and "<gexf" in probe.opening else None


def plan(probe: Probe, _format: str) -> Plan:
    return plan_whole_graph(probe, "gexf", _load, xml_encoding(probe))


def _load(file: InputFile, xml: bytes) -> LoadedGraph:
    import networkx as nx

    # NetworkX knows each version by one spelling of its namespace, and files have several.
    xml = re.sub(
        rb"https?://(www\.)?gexf\.net/1\.[0-3](draft)?", b"http://www.gexf.net/1.2draft", without_declaration(xml)
    )
    try:
        graph = nx.read_gexf(io.BytesIO(xml), backend="networkx")
    except ParseError as error:
        raise file.error(f"it is not well-formed XML: {error.msg.partition(':')[0]}", error.position[0]) from None
    except (nx.NetworkXError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        is_mixed = "irected edge found" in str(error)
        remedy = " Save it as an edge table with a column Type" if is_mixed else ""
        raise file.error(f"cannot be read as GEXF: {error}{remedy}") from None
    place = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return LoadedGraph(
        list(graph),
        {"label": [label for _, label in graph.nodes(data="label")]},
        [(place[source], place[target]) for source, target, _ in edges],
        _by_name([attributes for _, _, attributes in edges]),
        [not graph.is_directed()] * len(edges),
    )


def _by_name(edges: list[dict[str, object]]) -> Attributes:
    names = dict.fromkeys(name for attributes in edges for name in attributes)
    return {name: [attributes.get(name) for attributes in edges] for name in names}
