"""`networkx.pagerank`.

NetworkX stops when a plain step moves the scores by less than n * tol, which leaves an error of up
to alpha / (1 - alpha) times that. The backend aims at a proven error instead. Where `max_iter` is too
small for that, NetworkX's own test decides between an answer and `PowerIterationFailedConvergence`.
"""

import math
import operator
from collections.abc import Hashable, Mapping
from itertools import repeat
from typing import Any

import networkx as nx
import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.networkx_backend.converted import Converted
from crawlrank.graphs.rank.bound import error_bound
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.rank.solve import solve

LOOSEST_TOL = 1e-9


def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: Mapping[Any, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Mapping[Any, float] | None = None,
    weight: Hashable | None = "weight",
    dangling: Mapping[Any, float] | None = None,
) -> dict[Any, float]:
    """Raises `NotImplementedError`, which is how a backend declines, for arguments that the proof cannot cover."""
    if not len(G.graph):
        return {}
    if not 0 <= alpha < 1:
        raise NotImplementedError(f"crawlrank needs an alpha of at least 0 and below 1, not {alpha!r}")
    if math.isnan(tol):
        raise NotImplementedError("crawlrank needs a tol that is a number")
    if isinstance(weight, bool):  # NetworkX hands it to `edges(data=...)`, where it means something else
        raise NotImplementedError(f"crawlrank needs a weight that is an attribute's key or None, not {weight}")
    edges, graph = G.edges_and_graph(weight)
    start = _by_page(nstart, edges.nodes, "nstart")
    teleport = _by_page(personalization, edges.nodes, "personalization")
    landing = _by_page(dangling, edges.nodes, "dangling")
    if teleport is not None and not teleport.any():
        raise ZeroDivisionError("personalization is 0 for every node of the graph")
    # NetworkX divides the other two by their totals unchecked, and never converges on the NaNs.
    if operator.index(max_iter) < 1 or any(values is not None and not values.any() for values in (start, landing)):
        raise nx.PowerIterationFailedConvergence(max_iter)

    seeds = _seeds(teleport)
    jumps_alike = landing is None or (teleport is not None and np.array_equal(landing, teleport))
    jumps = JumpModel(len(graph), float(alpha), seeds, seeds if jumps_alike else _seeds(landing))
    scores = _scores(graph, jumps, start, len(graph) * float(tol), operator.index(max_iter))
    return dict(zip(edges.nodes, scores.tolist(), strict=True))


def _by_page(given: Mapping[Any, float] | None, nodes: list[Any], name: str) -> Array | None:
    """Shares that total 1, or all 0. As in NetworkX, a node left out gets 0, and a key that is no node is ignored."""
    if given is None:
        return None
    values = np.fromiter(map(given.get, nodes, repeat(0)), np.float64, len(nodes))
    total = values.sum()
    if not (values.min() >= 0 and total < np.inf):
        raise NotImplementedError(f"crawlrank needs values in {name} that are finite and not negative")
    return values / total if total else values


def _seeds(shares: Array | None) -> Seeds | None:
    return None if shares is None else Seeds.from_weights(np.flatnonzero(shares), shares[shares > 0])


def _scores(
    graph: BlockGraph, jumps: JumpModel, start: Array | None, networkx_threshold: float, max_iter: int
) -> Array:
    floor = 2 * error_bound(0.0, jumps.damping, int(graph.outflow.degree.sum()))
    settings = {
        "damping": jumps.damping,
        "tol": max(min(networkx_threshold, LOOSEST_TOL), floor),
        "max_iterations": max_iter,
    }

    def attempt(method: str, first: Array | None) -> Array | None:
        """The scores if they are proven, or if their last change passes NetworkX's test."""
        blocks = graph.local_blocks(jumps, first)
        try:
            solve(blocks, RankSettings.checked(settings | {"method": method}))
        except ConvergenceError as error:
            if not error.residual < networkx_threshold:
                return None
        return blocks.scores()

    warm = None if start is None else graph.warm_start(start.copy(), jumps)
    scores = attempt("accelerated", warm)
    if scores is None:
        # With a small `max_iter`, acceleration can be behind power iteration. So try NetworkX's own steps too.
        scores = attempt("power", np.full(len(graph), 1 / len(graph)) if start is None else start)
    if scores is None:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return scores
