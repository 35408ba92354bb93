"""For the formats that a graph library reads whole: from its nodes, edges and attributes to a batch of links."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.errors import shown, suggestion
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, interpret
from crawlrank.graphs.tables.cells import cell_text
from crawlrank.graphs.tables.rows import Rows, weight_column
from crawlrank.pipeline.readers.graph_files.igraph_process import IgraphContent, read_with_igraph
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import read_whole

Attributes = dict[str, list[Any]]
"""Values by name, one for each node or edge. None, NaN and "" stand for an absent one."""


class LoadedGraph(NamedTuple):
    ids: list[Any]
    node_attributes: Attributes
    edges: Sequence[tuple[int, int]]  # by the nodes' places
    edge_attributes: Attributes
    undirected: Sequence[bool]  # by edge


Loader = Callable[[InputFile, bytes], LoadedGraph]


@dataclass(frozen=True)
class WholeGraphPiece:
    file: InputFile
    encoding: str
    load: Loader
    weight: str | None  # the setting

    def batches(self) -> Iterator[Batch]:
        graph = self.load(self.file, read_whole(self.file, self.encoding))
        names = texts(_page_names(graph))
        sources, targets = np.array(graph.edges, np.int64).reshape(-1, 2).T
        rows = Rows(
            names.take(to_arrow(sources)), names.take(to_arrow(targets)), None, np.array(graph.undirected, bool)
        )

        def locate(row: int) -> tuple[int, str]:
            return row + 1, f"{rows.sources[row]} -> {rows.targets[row]}"

        weights = self._weights(graph.edge_attributes)
        cells = {} if weights is None else {0: texts(weights)}
        batch = interpret(_Edges(rows), cells, RowFilter(len(sources)), len(sources), locate)
        batch.pages = names
        yield batch

    def _weights(self, attributes: Attributes) -> list[str] | None:
        """As in NetworkX, an edge without the attribute weighs 1."""
        if self.weight == "none":
            return None
        values = _attribute(attributes, self.weight or "weight")
        if values is None and self.weight is not None:
            hint = suggestion(self.weight, attributes)
            raise self.file.error(f"its edges have no attribute {shown(self.weight)}, only {list(attributes)}.{hint}")
        return None if values is None else [cell_text(value) or "1" for value in values]


@dataclass(frozen=True)
class _Edges:
    """A `RowInterpreter` whose only column, if it has one, is the weights."""

    rows: Rows

    @property
    def columns(self) -> list[int]:
        return [0]

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        weights = weight_column(cells[0], row_filter.faults) if cells else None
        return Batch(row_filter.used_rows(self.rows._replace(weights=weights)))


def plan_whole_graph(probe: Probe, format: str, load: Loader, encoding: str | None = None) -> Plan:
    piece = WholeGraphPiece(probe.file, encoding or probe.encoding, load, probe.settings.weight)
    return Plan(probe.file, format, [piece], "edge")


def read_by_igraph(file: InputFile, format: str, *texts: bytes) -> list[IgraphContent]:
    try:
        return read_with_igraph(format, list(texts))
    except ValueError as error:
        raise file.error(f"cannot be read as {format}: {error}") from None


def xml_encoding(probe: Probe) -> str:
    """The encoding that an XML file declares, if it is one of the two old ones that graph tools still write."""
    declared = re.match(r"""(?i)<\?xml[^>]*encoding=["'](iso-8859-1|windows-1252)""", probe.opening)
    return declared[1] if declared and probe.encoding == "utf-8" else probe.encoding


def without_declaration(xml: bytes) -> bytes:
    """The text is UTF-8 by now, whatever it declares."""
    return re.sub(rb"^\s*<\?xml[^>]*\?>", b"", xml, count=1)


def _page_names(graph: LoadedGraph) -> list[str]:
    """The nodes' labels, unless two share one, or the ids are URLs and so name the pages better."""
    ids = list(map(_text, graph.ids))
    if any("://" in name for name in ids):
        return ids
    for attribute in "label", "name":
        labels = _attribute(graph.node_attributes, attribute)
        if labels is not None:
            names = [_text(label) or own for label, own in zip(labels, ids, strict=True)]
            if len(set(names)) == len(names):
                return names
    return ids


def _text(value: Any) -> str:
    return value if isinstance(value, str) else cell_text(value)


def _attribute(attributes: Attributes, wanted: str) -> list[Any] | None:
    """Its values, by its exact name or else in any case, if any node or edge has one."""
    for name in sorted(attributes, key=lambda name: name != wanted):
        if name.lower() == wanted.lower() and any(map(cell_text, attributes[name])):
            return attributes[name]
    return None
