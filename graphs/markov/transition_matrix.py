"""A transition matrix in which jumps stay sparse.

Damping, dangling pages and smoothing each send many states to one distribution, which would fill the matrix. Such a
jump goes by way of a hub: an extra row and column, after those of the states. Passing through a hub takes no step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.rank.jumps import JumpModel

MAX_ENTRIES = 100_000_000  # the limit on any matrix that is computed


class Jump(NamedTuple):
    probabilities: Array  # of jumping, from each state
    landing: Array  # the distribution of where the jump lands


@dataclass(frozen=True)
class TransitionMatrix:
    matrix: Any  # dense or CSR; hubs lead only to states
    state_count: int

    @classmethod
    def with_jumps(cls, direct: Any, jumps: Sequence[Jump]) -> Self:
        jumps = [jump for jump in jumps if jump.probabilities.any()]
        if not jumps:
            return cls(direct, direct.shape[0])
        to_hubs = sparse.csr_array(np.array([jump.probabilities for jump in jumps])).T
        from_hubs = sparse.csr_array(np.array([jump.landing for jump in jumps]))
        return cls(sparse.block_array([[direct, to_hubs], [from_hubs, None]], format="csr"), direct.shape[0])

    @classmethod
    def of_graph(cls, graph: BlockGraph, jumps: JumpModel) -> Self:
        """The random surfer's matrix."""
        pages = len(graph)
        all_pages = slice(0, pages)
        out_weight = graph.outflow.total(all_pages)
        in_links = []
        for block in graph.blocks:
            weights = graph.outflow.relative_weights(block, np.empty)
            probabilities = jumps.damping * (1 if weights is None else weights) / out_weight[block.sources]
            links = probabilities, block.sources.astype(np.int64), block.offsets.astype(np.int64)
            in_links.append(sparse.csr_array(links, (len(block.offsets) - 1, pages)))
        direct = sparse.vstack(in_links).T.tocsr()
        direct.sum_duplicates()
        direct.eliminate_zeros()
        teleport = Jump(np.full(pages, 1 - jumps.damping), jumps.shares(jumps.teleport, all_pages))
        dangling = Jump(jumps.damping * (out_weight == 0), jumps.shares(jumps.dangling, all_pages))
        if jumps.jumps_alike:
            return cls.with_jumps(direct, [Jump(teleport.probabilities + dangling.probabilities, teleport.landing)])
        return cls.with_jumps(direct, [teleport, dangling])

    @property
    def size(self) -> int:
        """The number of states and hubs."""
        return int(self.matrix.shape[0])

    @property
    def has_hubs(self) -> bool:
        return self.size > self.state_count

    @cached_property
    def csr(self) -> Any:
        return sparse.csr_array(self.matrix)

    def step(self, distributions: Array) -> Array:
        """A distribution over the states one step later, or several as rows."""
        if not self.has_hubs:
            return distributions @ self.matrix
        direct, to_hubs, from_hubs = self._parts
        return distributions @ direct + (distributions @ to_hubs) @ from_hubs

    def expected(self, values: Array) -> Array:
        """From each state, the expected value of the next state."""
        if not self.has_hubs:
            return self.matrix @ values
        direct, to_hubs, from_hubs = self._parts
        return direct @ values + to_hubs @ (from_hubs @ values)

    def probabilities(self, sources: Array, targets: Array) -> Array:
        """The probability of moving from each source to its target in one step."""
        if not len(sources):
            return np.empty(0)
        if not self.has_hubs:
            return np.asarray(self.matrix[sources, targets])
        direct, to_hubs, from_hubs = self._parts
        return np.asarray(direct[sources, targets]) + (to_hubs[sources] * from_hubs[:, targets].T).sum(axis=1)

    def dense(self) -> Array:
        """The matrix among the states, with the jumps added in. It may not be a copy."""
        if not sparse.issparse(self.matrix):
            return self.matrix
        check_fits(self.state_count**2, "the whole matrix")
        if not self.has_hubs:
            return self.matrix.toarray()
        direct, to_hubs, from_hubs = self._parts
        return direct.toarray() + to_hubs @ from_hubs

    def restricted_to(self, members: Array) -> tuple[Any, Array]:
        """A copy of the matrix among these members, without its diagonal; and each one's probability of exiting."""
        if len(members) == self.size:
            return drop_diagonal(self.matrix.copy()), np.zeros(self.size)
        rows = self.matrix[members]
        is_outside = np.ones(self.size)
        is_outside[members] = 0
        return drop_diagonal(rows[:, members]), rows @ is_outside

    @cached_property
    def _parts(self) -> tuple[Any, Array, Array]:
        """From states to states, from states to hubs, and from hubs to states."""
        count = self.state_count
        from_states = self.matrix[:count]
        return from_states[:, :count], from_states[:, count:].toarray(), self.matrix[count:, :count].toarray()


def drop_diagonal(matrix: Any) -> Any:
    """Set the diagonal to 0 in place, and return the matrix."""
    if sparse.issparse(matrix):
        matrix.data[matrix.indices == np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))] = 0
        matrix.eliminate_zeros()
    else:
        np.fill_diagonal(matrix, 0)
    return matrix


def check_fits(entries: float, what: str) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(f"{what} would have {entries:,.0f} entries, and the limit is {MAX_ENTRIES:,}")
