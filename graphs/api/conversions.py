"""A ranking as a NetworkX or an igraph graph. Nodes come in page order."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.questions.flow.network import Edges, Network


def as_networkx(network: Network) -> Any:
    import networkx as nx

    labels, attributes, edges = _contents(network, reserved=())
    graph = nx.DiGraph()
    known = ({name: value for name, value in row.items() if value is not None} for row in attributes.to_pylist())
    graph.add_nodes_from(zip(labels, known, strict=True))
    graph.add_edges_from(
        (labels[source], labels[target], {"weight": weight, "flow": flow})
        for source, target, weight, flow in zip(*(column.tolist() for column in edges), strict=True)
    )
    return graph


def as_igraph(network: Network) -> Any:
    import igraph

    labels, attributes, edges = _contents(network, reserved=["name"])
    return igraph.Graph(
        n=len(labels),
        edges=list(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True)),
        directed=True,
        vertex_attrs={"name": labels} | attributes.to_pydict(),
        edge_attrs={"weight": edges.weights.tolist(), "flow": edges.flows.tolist()},
    )


def _contents(network: Network, reserved: Collection[str]) -> tuple[list[Any], pa.Table, Edges]:
    """The nodes' labels and attributes, and the edges, whose ends are places among those nodes."""
    page_batches, tables = zip(*network.nodes(reserved), strict=True)
    pages, order = np.unique(np.concatenate(page_batches), return_index=True)
    label_index = network.label_index
    labels = label_index.labels(label_index.names.take(pages)).tolist()
    places = np.zeros(len(label_index.names), np.int64)
    places[pages] = np.arange(len(pages))
    edges = Edges.joined(network.edges())
    edges = edges._replace(sources=places[edges.sources], targets=places[edges.targets])
    return labels, pa.concat_tables(tables).take(to_arrow(order)), edges
