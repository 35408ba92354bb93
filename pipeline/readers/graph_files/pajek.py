"""Pajek networks, read by igraph a section at a time.

Given a whole file, igraph takes the direction of all links from the last section, and stops at a blank line.
"""

import re

from crawlrank.pipeline.readers.graph_files.whole_graphs import LoadedGraph, plan_whole_graph, read_by_igraph
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile

MAX_VERTICES = 20_000_000  # one short line declares them, and each takes memory
_OPENING = re.compile(r"(%[^\n]*\n\s*)*+(\*network[^\n]*\n\s*(%[^\n]*\n\s*)*+)?\*vertices\s+\d", re.IGNORECASE)
_LINK_SECTIONS = b"*arcs", b"*edges", b"*arcslist", b"*edgeslist", b"*matrix"


def recognise(probe: Probe) -> str | None:
    return "pajek" if _OPENING.match(probe.opening) else None


def plan(probe: Probe, _format: str) -> Plan:
    return plan_whole_graph(probe, "pajek", _load)


def _load(file: InputFile, text: bytes) -> LoadedGraph:
    vertices, *others = _sections(file, text)
    count = re.match(rb"\S+\s+(\d{1,18})", vertices[0])
    if count is None or int(count[1]) > MAX_VERTICES:
        raise file.error(f"*Vertices must give their number, of at most {MAX_VERTICES:,}")
    nodes = read_by_igraph(file, b"\n".join([*vertices, b""]), "Read_Pajek")
    labels = {"label": nodes.vs["name"]} if "name" in nodes.vs.attributes() else {}

    edges: list[tuple[int, int]] = []
    weights: list[float | None] = []
    undirected: list[bool] = []
    for heading, *lines in others:
        keyword = heading.split()[0]  # a relation's number and name may follow
        graph = read_by_igraph(file, b"\n".join([vertices[0], keyword, *lines, b""]), "Read_Pajek")
        edges += graph.get_edgelist()
        weights += graph.es["weight"] if "weight" in graph.es.attributes() else [None] * graph.ecount()
        undirected += [not graph.is_directed()] * graph.ecount()
    return LoadedGraph(list(range(1, nodes.vcount() + 1)), labels, edges, {"weight": weights}, undirected)


def _sections(file: InputFile, text: bytes) -> list[list[bytes]]:
    """The lines of the vertices and of each section of links, its heading first."""
    sections: list[list[bytes]] = []
    is_wanted = False
    for number, line in enumerate(map(bytes.strip, text.splitlines()), 1):
        if not line or line.startswith(b"%"):
            continue
        if line.startswith(b"*"):
            keyword = line.split()[0].lower()
            if keyword == b"*network" and sections:
                raise file.error("it holds several networks. Save one", number)
            # Partitions and vectors have a *Vertices line of their own.
            is_wanted = keyword in _LINK_SECTIONS if sections else keyword == b"*vertices"
            if is_wanted:
                sections.append([])
        if is_wanted:
            sections[-1].append(line)
    if not sections:
        raise file.error("a Pajek network starts with *Vertices", 1)
    return sections
