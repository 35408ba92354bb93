"""A transition matrix in which jumps stay sparse.

Damping, dangling pages and smoothing each send many states to one distribution, which would fill the matrix. Such a
jump goes by way of a hub: an extra row and column, after the states', that is passed through in no time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.rank.jumps import JumpModel

MAX_ENTRIES = 100_000_000  # of a matrix that the user did not give


@dataclass(frozen=True)
class Moves:
    matrix: Any  # dense or CSR; hubs lead only to states
    states: int

    @classmethod
    def with_jumps(cls, direct: Any, jumps: Sequence[tuple[Array, Array]]) -> Self:
        """Each jump is its chance from each state, and where it lands."""
        if not (jumps := [jump for jump in jumps if jump[0].any()]):
            return cls(direct, direct.shape[0])
        chances, landings = (sparse.csr_array(np.array(part)) for part in zip(*jumps, strict=True))
        return cls(sparse.block_array([[direct, chances.T], [landings, None]], format="csr"), direct.shape[0])

    @classmethod
    def of_graph(cls, graph: BlockGraph, jumps: JumpModel) -> Self:
        pages, everywhere, damping = len(graph), slice(0, len(graph)), jumps.damping
        total, rows = graph.outflow.total(everywhere), []
        for block in graph.blocks:
            weights = graph.outflow.relative_weights(block, np.empty)
            chances = damping * (1 if weights is None else weights) / total[block.sources]
            links = chances, block.sources.astype(np.int64), block.offsets.astype(np.int64)
            rows.append(sparse.csr_array(links, (len(block.offsets) - 1, pages)))
        direct = sparse.vstack(rows).T.tocsr()
        direct.sum_duplicates()
        direct.eliminate_zeros()
        teleport, dangling = (jumps.shares(seeds, everywhere) for seeds in (jumps.teleport, jumps.dangling))
        unlinked, bored = damping * (total == 0), np.full(pages, 1 - damping)
        return cls.with_jumps(
            direct, [(bored + unlinked, teleport)] if jumps.jumps_alike else [(bored, teleport), (unlinked, dangling)]
        )

    @property
    def size(self) -> int:
        return int(self.matrix.shape[0])

    @cached_property
    def rows(self) -> Any:
        """As CSR."""
        return sparse.csr_array(self.matrix)

    def after(self, distributions: Array) -> Array:
        """One step on, for a row or for several."""
        direct, chances, landings = self._parts
        return (
            distributions @ direct if chances is None else distributions @ direct + (distributions @ chances) @ landings
        )

    def expected(self, values: Array) -> Array:
        """From each state, the mean of the values one step on."""
        direct, chances, landings = self._parts
        return direct @ values if chances is None else direct @ values + chances @ (landings @ values)

    def chances(self, sources: Array, targets: Array) -> Array:
        direct, chances, landings = self._parts
        found = np.asarray(direct[sources, targets]) if len(sources) else np.empty(0)
        return found if chances is None else found + (chances[sources] * landings[:, targets].T).sum(axis=1)

    def dense(self) -> Array:
        direct, chances, landings = self._parts
        if not sparse.issparse(direct):
            return direct
        check_fits(self.states**2, "the whole matrix")
        return direct.toarray() if chances is None else direct.toarray() + chances @ landings

    def leaving(self, members: Array) -> tuple[Any, Array]:
        """The chances of moving from one member to another, without the diagonal; and of leaving them all."""
        if len(members) == self.size:
            among, exits = self.matrix.copy(), np.zeros(self.size)
        else:
            rows, outside = self.matrix[members], np.ones(self.size)
            outside[members] = 0
            among, exits = rows[:, members], rows @ outside
        return without_diagonal(among), exits

    @cached_property
    def _parts(self) -> tuple[Any, Any, Any]:
        if self.size == self.states:
            return self.matrix, None, None
        own, hubs = self.matrix[: self.states], self.matrix[self.states :, : self.states]
        return own[:, : self.states], own[:, self.states :].toarray(), hubs.toarray()


def without_diagonal(matrix: Any) -> Any:
    """In place."""
    if sparse.issparse(matrix):
        matrix.data[matrix.indices == np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))] = 0
        matrix.eliminate_zeros()
    else:
        np.fill_diagonal(matrix, 0)
    return matrix


def check_fits(entries: float, what: str) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(f"{what} would have {entries:,.0f} entries, and the limit is {MAX_ENTRIES:,}")
