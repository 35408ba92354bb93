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
    # A relation's number and name may follow a section's keyword, and igraph does not take them.
    parts = [vertices, *([vertices[0], heading.split()[0], *lines] for heading, *lines in others)]
    nodes, *sections = read_by_igraph(file, "Pajek", *(b"\n".join([*lines, b""]) for lines in parts))

    edges: list[tuple[int, int]] = []
    weights: list[float | None] = []
    undirected: list[bool] = []
    for section in sections:
        edges += section.edges
        weights += section.edge_attributes.get("weight", [None] * len(section.edges))
        undirected += [not section.is_directed] * len(section.edges)
    ids = list(range(1, nodes.node_count + 1))
    return LoadedGraph(ids, {"label": nodes.node_attributes.get("name", [])}, edges, {"weight": weights}, undirected)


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
