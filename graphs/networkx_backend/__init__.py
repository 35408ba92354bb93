"""crawlrank as a NetworkX backend. Every `import networkx` loads this file, so it imports nothing heavy."""

from typing import Any

_EXACT = "The result, and its order, are NetworkX's."
_NOTES = {
    "pagerank": (
        "Aims at a proven L1 error of ``min(len(G) * tol, 1e-9)``. Declines ``alpha`` outside [0, 1),\n"
        "and weights or distributions that are negative or not finite."
    ),
    "harmonic_centrality": "Exact at any size. Declines a ``distance`` unless it is 1 on every edge.",
    "hits": "Ignores ``nstart``. Declines weights that are negative or not finite, and a graph without edges.",
    "strongly_connected_components": _EXACT,
    "weakly_connected_components": _EXACT,
    "number_strongly_connected_components": None,
    "number_weakly_connected_components": None,
    "is_strongly_connected": None,
    "is_weakly_connected": None,
    "is_aperiodic": None,
}


def info() -> dict[str, Any]:
    """The entry point `networkx.backend_info`. NetworkX adds the notes to its functions' docstrings."""
    return {
        "backend_name": "crawlrank",
        "project": "crawlrank",
        "package": "crawlrank",
        "short_summary": "Compiled PageRank with a proven error bound, HITS, harmonic centrality and components.",
        "functions": {name: {"additional_docs": note} for name, note in _NOTES.items()},
    }
