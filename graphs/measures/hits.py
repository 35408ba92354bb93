"""Kleinberg's hubs and authorities. With A the matrix of link weights, hubs are the leading eigenvector h of A A',
and authorities are A' h. Each is scaled to total 1.

The loop is Lanczos's method, restarted from its best few vectors. It needs far fewer passes than power iteration
where the two leading eigenvalues are close. It starts from equal hub scores. So where the leading eigenvalue is
repeated and the answer is not unique, it gives the one that Kleinberg's iteration tends to.

The residual is |A A' h - e h| / e in the Euclidean norm, for h of length 1 and its Rayleigh quotient e.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import ConvergenceError
from crawlrank.graphs.iteration.local_blocks import Blocks, Iteration, LocalBlocks, Watch
from crawlrank.graphs.measures.hits_blocks import BASIS, HubState, hits_blocks
from crawlrank.graphs.measures.hits_ties import leading_groups
from crawlrank.graphs.measures.settings import HitsSettings
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured

KEPT = 4  # vectors, at a restart
FIXED_POINT_BITS = 62


@dataclass(frozen=True)
class Hits:
    """A `Method`."""

    goal: float
    max_iterations: int
    unit: float  # the heaviest weight. Others are counted in it, so that no product overflows or vanishes
    two_step_bound: int  # no page has more walks along a link and back along another

    @classmethod
    def planned(cls, graph: BlockGraph, settings: HitsSettings) -> Self:
        outflow = graph.outflow
        unit = 1.0 if outflow.heaviest is None else float(outflow.heaviest.max()) or 1.0
        return cls(settings.tol, settings.max_iterations, unit, int(outflow.degree.max()) * int(outflow.degree.sum()))

    def costs(self, block_links: Sequence[int]) -> Sequence[int]:
        return block_links

    def local_blocks(self, graph: BlockGraph, indices: Sequence[int] | None = None) -> LocalBlocks[HubState]:
        return hits_blocks(graph, self.unit, indices or range(len(graph.blocks)))

    def loop(self, blocks: Blocks, watch: Watch, saved: dict[str, Any] | None) -> dict[str, Any]:
        state = dict(saved) if saved else self._started(blocks)
        if state is None:
            blocks.map_reduce(HubState.finish)
            return _figures(0.0, [])
        scale = state["scale"]
        residuals = state["residuals"]
        while True:
            started = time.perf_counter()
            blocks.map_reduce(HubState.multiply, scale)
            # The product is made orthogonal to the basis twice over, since once leaves too much rounding error.
            most = np.array(blocks.map_reduce(HubState.collect, scale)[:-1])
            *rest, square = blocks.map_reduce(HubState.subtract, most)
            norm = math.sqrt(max(square - math.fsum(each * each for each in rest), 0.0))
            projection = _bordered(state["projection"], most + rest)
            values, vectors = np.linalg.eigh(projection)  # in ascending order
            residuals.append(float(norm * abs(vectors[-1, -1]) / values[-1]))
            if residuals[-1] <= self.goal:
                break
            if len(residuals) >= self.max_iterations:
                raise ConvergenceError(
                    f"HITS did not converge in {len(residuals):,} iterations: the residual is {residuals[-1]:.2e}, "
                    f"and its tol is {self.goal:g}. Raise max_iterations or tol; in a run, these start with hits_",
                    residuals[-1],
                )
            kept = None
            if len(projection) == BASIS:
                kept = vectors.T[-KEPT:].copy()
                projection = np.diag(values[-KEPT:])
            blocks.map_reduce(HubState.extend, np.array(rest), norm, kept)
            state["projection"] = projection.tolist()
            watch(Iteration(len(residuals), residuals[-1], time.perf_counter() - started), state.copy)

        (total,) = blocks.map_reduce(HubState.combine, vectors[:, -1].copy())
        blocks.map_reduce(HubState.publish_hubs, 1 / total)
        blocks.map_reduce(HubState.finish)
        singular_value = min(self.unit * math.sqrt(values[-1]), np.finfo(float).max.item())
        return _figures(singular_value, residuals)

    def _started(self, blocks: Blocks) -> dict[str, Any] | None:
        """Make the first vector of the basis, and return the loop's state; or None if there are no links.

        That vector is A A' times ones. Its greatest entry bounds the leading eigenvalue, and with it every entry of
        a later product. The tighter that bound, the more digits the fixed-point sums can keep.
        """
        exponent = self.two_step_bound.bit_length()
        scale = 2.0 ** (FIXED_POINT_BITS - exponent)
        blocks.map_reduce(HubState.start)
        blocks.map_reduce(HubState.multiply, scale)
        (square,) = blocks.map_reduce(HubState.collect, scale)
        if not square:
            return None
        exceeded = blocks.map_reduce(HubState.count_above, 2.0 ** np.arange(exponent))
        blocks.map_reduce(HubState.extend, np.empty(0), math.sqrt(square), None)
        scale = 2.0 ** (FIXED_POINT_BITS - 1 - int(np.count_nonzero(exceeded)))
        return {"scale": scale, "projection": [], "residuals": []}

    def result(self, graph: BlockGraph, results: Sequence[dict[str, Array]], figures: dict[str, Any]) -> Measured:
        pages = len(graph)
        if not figures["iterations"]:  # without links, any scores would do
            equal = np.full(pages, 1 / pages)
            return Measured({"unique": pages == 1} | figures, lambda: {"hub": equal, "authority": equal})
        by_slot = np.concatenate([block["hub"] for block in results])
        is_unique = leading_groups(graph, by_slot, [block["authority"] for block in results]) == 1
        hub = np.zeros(pages)
        hub[graph.outflow.degree > 0] = by_slot
        authority = np.concatenate([block["authority"] for block in results])
        hub /= hub.sum()
        authority /= authority.sum()
        return Measured({"unique": is_unique} | figures, lambda: {"hub": hub, "authority": authority})


def _figures(singular_value: float, residuals: list[float]) -> dict[str, Any]:
    return {
        "method": "lanczos",
        "singular_value": singular_value,
        "iterations": len(residuals),
        "residual": residuals[-1] if residuals else 0.0,
        "residuals": residuals,
    }


def _bordered(matrix: list[list[float]], border: Array) -> Array:
    """A symmetric matrix with one more row and column."""
    size = len(border)
    larger = np.empty((size, size))
    larger[:-1, :-1] = np.reshape(matrix, (size - 1, size - 1))
    larger[-1] = larger[:, -1] = border
    return larger
