"""The entry point `networkx.backends`. NetworkX looks up each of its functions here, by name."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawlrank.graphs.networkx_backend.centrality import harmonic_centrality, hits
from crawlrank.graphs.networkx_backend.converted import Converted
from crawlrank.graphs.networkx_backend.ranking import pagerank
from crawlrank.graphs.networkx_backend.structure import (
    is_aperiodic,
    is_strongly_connected,
    is_weakly_connected,
    number_strongly_connected_components,
    number_weakly_connected_components,
    strongly_connected_components,
    weakly_connected_components,
)

__all__ = [
    "convert_from_nx",
    "convert_to_nx",
    "harmonic_centrality",
    "hits",
    "is_aperiodic",
    "is_strongly_connected",
    "is_weakly_connected",
    "number_strongly_connected_components",
    "number_weakly_connected_components",
    "pagerank",
    "should_run",
    "strongly_connected_components",
    "weakly_connected_components",
]

FEW_NODES = 1000


def convert_from_nx(graph: Any, **_: Any) -> Converted:
    """Attributes are read when a function needs them, so NetworkX's list of those to keep is of no use."""
    return Converted(graph)


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result.graph if isinstance(result, Converted) else result


def should_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """Asked only where the backend is chosen by priority. `simple_cycles`, for one, splits many small graphs."""
    if name == "harmonic_centrality" and (args[1] if len(args) > 1 else kwargs.get("nbunch")) is not None:
        return "NetworkX searches backwards from the nodes of nbunch alone"
    is_structure = name not in ("pagerank", "hits", "harmonic_centrality")
    if is_structure and len(args[0] if args else kwargs["G"]) < FEW_NODES:
        return "NetworkX gives the same answer sooner on a small graph"
    return True
