"""Text that is not read, but would pass for an edge table or an adjacency list. This reader only refuses."""

import re

from crawlrank.graphs.tables.cells import Kind, kind_of
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.text.shell_output import shell_output_problem


def recognise(probe: Probe) -> str | None:
    return None if _problem(probe) is None else "unread"


def plan(probe: Probe, _format: str) -> Plan:
    raise probe.file.error(str(_problem(probe)))


def _problem(probe: Probe) -> str | None:
    lines = [line.strip() for line in probe.opening.splitlines()[:200] if line.strip()]
    if _is_multiline_adjacency_list(lines):
        return "it is one of NetworkX's multiline adjacency lists. Save the graph with write_edgelist or write_graphml"
    if _is_lgl(lines, probe.suffix):
        return (
            "it seems to be in the LGL format, where `# name` heads a page's neighbours. Save the graph as GraphML. "
            "If those lines are comments and each other line is a link, give --format csv"
        )
    if probe.suffix in (".adj", ".adjlist") and _is_matrix(probe):
        return (
            "it seems to be an adjacency matrix, as igraph's write_adjacency saves it. Save the graph as GraphML. "
            "If each line is a page and then its targets, give --format adjlist"
        )
    return shell_output_problem(probe.opening)


def _is_multiline_adjacency_list(lines: list[str]) -> bool:
    """A line `page degree`, and then a line `target {attributes}` for each of its links."""
    text = "\n".join(line for line in lines if not line.startswith("#"))
    for separator in " \t,;|":
        name = rf"[^\n{separator}]+[{separator}]"
        if re.match(rf"({name}0\n)*{name}[1-9]\d*\n{name}\{{['}}]", text):
            return True
    return False


def _is_lgl(lines: list[str], suffix: str) -> bool:
    """A line `# page`, and then a line `neighbour` or `neighbour weight` for each of its links."""
    pages: list[str] = []
    neighbours = set()
    for line in lines:
        first, *rest = line.split()
        if first == "#" and len(rest) == 1:
            pages.append(rest[0])
        elif not pages or len(rest) > 1 or (rest and kind_of(rest[0]) != Kind.NUMBER):
            return False
        elif first != pages[-1]:
            neighbours.add(first)
    # In an edge list with comments, what the comments say is not also a name under another comment.
    return bool(pages) and (suffix == ".lgl" or not neighbours.isdisjoint(pages))


def _is_matrix(probe: Probe) -> bool:
    """A square of numbers that starts two lines alike, which an adjacency list does not, or has a zero diagonal."""
    lines = probe.head.text.decode(errors="replace").splitlines()
    rows = [re.split(r"[\s,;]+", line.strip()) for line in lines if line.strip() and not line.startswith("#")]
    if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    width = len(rows[0])
    if len(rows) > width or (probe.head.is_all and len(rows) < width):
        return False
    cells = set().union(*rows)
    if any(kind_of(cell) != Kind.NUMBER for cell in cells):
        return False
    repeats_a_page = len({row[0] for row in rows}) < len(rows)
    if width == 2:
        return repeats_a_page and cells <= {"0", "1"}
    return repeats_a_page or all(float(row[index]) == 0 for index, row in enumerate(rows))
