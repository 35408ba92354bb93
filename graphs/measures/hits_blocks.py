"""HITS on the block iteration: products with A A', where A is the matrix of link weights, and a basis of hub vectors.

One pass over a block's in-links does both halves of a product: a page's authority is gathered from its sources' hub
scores, and is then scattered back to them. Many blocks add to one source. They add integers, in fixed point, so the
sums are the same in any order. Only senders can be hubs, so all vectors are by slot (see `senders`).
"""

import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.intrinsics import prefetch
from crawlrank.graphs.arrays.kernel import Array, Weights, kernel, signed, unsigned
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.iteration.local_blocks import Exchange, LocalBlocks
from crawlrank.graphs.measures.senders import Senders, slots_of
from crawlrank.graphs.measures.vector_rows import LOOK_AHEAD
from crawlrank.graphs.model.block_graph import BlockGraph

BASIS = 10  # the most vectors in the basis
# Each thread adds to a vector of sums of its own, as far as they fit in this.
FREE_BYTES = 256 << 20
BYTES_A_PAGE = 16

Sums = tuple[float, ...]


def hits_blocks(graph: BlockGraph, unit: float, indices: Sequence[int]) -> LocalBlocks["HubState"]:
    """Weights are counted in `unit`s."""
    run = Threads(graph.threads)
    senders = Senders.of(graph.outflow.degree)
    vector = _SharedVector(senders, indices)
    fitting = (FREE_BYTES + BYTES_A_PAGE * len(graph)) // max(8 * senders.total, 1)
    product = _SharedProduct(senders, len(graph.blocks), indices, min(run.count, len(indices), fitting))
    # The basis is read and written in order, so a file will do. One more row holds the latest product.
    sizes = [(BASIS + 1) * len(vector.values[senders.slots(index)]) for index in indices]
    bases = np.split(graph.allocator.array(sum(sizes), np.float64), np.cumsum(sizes)[:-1])
    states = {
        index: HubState(graph, index, unit, vector, product, basis.reshape(BASIS + 1, -1))
        for index, basis in zip(indices, bases, strict=True)
    }
    publishing = HubState.start, HubState.extend, HubState.publish_hubs, HubState.restore
    exchanges: dict[Callable[..., Any], Exchange] = dict.fromkeys(publishing, vector)
    exchanges[HubState.multiply] = product
    return LocalBlocks(states, run, exchanges)


class _SharedVector:
    """The hub scores that the next pass reads."""

    def __init__(self, senders: Senders, indices: Sequence[int]) -> None:
        self.senders = senders
        self.indices = indices
        self.values = np.zeros(senders.total)

    def outgoing(self) -> Iterator[Array]:
        return (self.values[self.senders.slots(index)] for index in self.indices)

    def incoming(self, indices: Sequence[int], message: Array) -> None:
        values = message.view(np.float64)
        for index in indices:
            part = self.values[self.senders.slots(index)]
            part[:], values = np.split(values, [len(part)])


class _SharedProduct:
    """The fixed-point sums that a pass adds to. They are all 0 between products."""

    def __init__(self, senders: Senders, blocks: int, indices: Sequence[int], copies: int) -> None:
        self.senders = senders
        self.blocks = blocks
        self.own = set(indices)
        self.sums = np.zeros((copies, senders.total), np.int64)
        self.unused = queue.SimpleQueue[Array]()
        for copy in self.sums:
            self.unused.put(copy)

    def take(self, index: int) -> Array:
        """A block's sums, which are then set back to 0."""
        parts = self.sums[:, self.senders.slots(index)]
        total = parts.sum(axis=0)
        parts.fill(0)
        return total

    def outgoing(self) -> Iterator[Array]:
        return (self.take(index) for index in range(self.blocks) if index not in self.own)

    def incoming(self, indices: Sequence[int], message: Array) -> None:
        """The message has the sums for all blocks but its sender's."""
        sums = message.view(np.int64)
        for index in sorted(set(range(self.blocks)) - set(indices)):
            part = self.sums[0, self.senders.slots(index)]
            added, sums = np.split(sums, [len(part)])
            if index in self.own:
                part += added


class HubState:
    """One block's rows of the basis, whose first `size` vectors are in use. The last of those is the shared one."""

    def __init__(
        self, graph: BlockGraph, index: int, unit: float, vector: _SharedVector, product: _SharedProduct, rows: Array
    ) -> None:
        self.graph = graph
        self.index = index
        self.unit = unit
        self.vector = vector
        self.product = product
        self.own_vector = vector.values[vector.senders.slots(index)]
        self.basis = rows[:BASIS]
        self.latest = rows[BASIS]
        self.size = 0
        self.authority: Array | None = None

    def start(self) -> Sums:
        """Publish a hub score of 1 for each sender. That vector is no part of the basis."""
        self.own_vector.fill(1.0)
        return ()

    def multiply(self, scale: float) -> Sums:
        """Add the block's links' part of the product with the shared vector, times `scale`, to the shared sums."""
        sums = self.product.unused.get()
        try:
            self._pass(scale, sums)
        finally:
            self.product.unused.put(sums)
        return ()

    def collect(self, scale: float) -> Sums:
        """Take the product as the latest vector. Return its inner products with the basis, and with itself."""
        np.divide(self.product.take(self.index), scale, out=self.latest)
        return tuple(_inner_products(self.basis[: self.size], self.latest).tolist())

    def count_above(self, limits: Array) -> Sums:
        """Return 1 for each limit that an entry of the latest vector is above. So sums can tell a maximum."""
        return tuple((self.latest.max(initial=0.0) > limits).astype(float).tolist())

    def subtract(self, coefficients: Array) -> Sums:
        """Take a combination of the basis from the latest vector. Return as `collect` does."""
        _add_combination(self.basis[: self.size], -coefficients, self.latest)
        return tuple(_inner_products(self.basis[: self.size], self.latest).tolist())

    def extend(self, coefficients: Array, norm: float, kept: Array | None) -> Sums:
        """Subtract once more, and add the latest vector to the basis. Only the combinations `kept` stay before it."""
        _add_combination(self.basis[: self.size], -coefficients, self.latest)
        if kept is not None:
            self.basis[: len(kept)] = [self._combination(each) for each in kept]
            self.size = len(kept)
        np.divide(self.latest, norm, out=self.own_vector)
        self.basis[self.size] = self.own_vector
        self.size += 1
        return ()

    def combine(self, coefficients: Array) -> Sums:
        """Make the latest vector a combination of the basis. Return its total."""
        self.latest[:] = self._combination(coefficients)
        return (self.latest.sum(),)

    def publish_hubs(self, factor: float) -> Sums:
        """Publish the latest vector, scaled. Only errors are negative. Return its total."""
        np.maximum(factor * self.latest, 0.0, out=self.own_vector)
        return (self.own_vector.sum(),)

    def finish(self) -> Sums:
        """Work out the authorities of the published hubs. Return their total."""
        self.authority = self._pass(0.0, None)
        return (self.authority.sum(),)

    def saved(self) -> dict[str, Array]:
        if self.authority is not None:
            return {"hub": self.own_vector, "authority": self.authority}
        return {"size": np.array([self.size]), "basis": self.basis[: self.size].ravel()}

    def restore(self, saved: Mapping[str, Array]) -> None:
        self.size = int(saved["size"][0])
        self.basis[: self.size] = saved["basis"].reshape(self.size, len(self.latest))
        self.own_vector[:] = self.basis[self.size - 1]

    def _combination(self, coefficients: Array) -> Array:
        combination = np.zeros(len(self.latest))
        _add_combination(self.basis[: self.size], coefficients, combination)
        return combination

    def _pass(self, scale: float, sums: Array | None) -> Array:
        block = self.graph.blocks[self.index]
        authority = np.empty(min(BLOCK, len(self.graph) - block.first))
        table = self.vector.senders.table
        hubs = self.vector.values
        _gather_and_scatter(block.offsets, block.sources, block.weights, self.unit, table, hubs, authority, scale, sums)
        return authority


@kernel
def _gather_and_scatter(
    offsets: Array,
    sources: Array,
    weights: Weights,
    unit: float,
    senders: Array,
    hubs: Array,
    authority: Array,
    scale: float,
    sums: Any,
) -> None:
    """Fill `authority`; and unless `sums` is None, add each authority times `scale` to its sources' sums."""
    slots = slots_of(senders, sources)
    for row in range(len(authority)):
        total = 0.0
        for link in range(offsets[row], offsets[row + 1]):
            later = slots[unsigned(link) + unsigned(LOOK_AHEAD)]
            prefetch(hubs, later)
            if sums is not None:
                prefetch(sums, later)
            total += hubs[slots[link]] if weights is None else hubs[slots[link]] * (weights[link] / unit)
        authority[row] = total
        if sums is not None:
            scaled = total * scale
            for link in range(offsets[row], offsets[row + 1]):
                sums[slots[link]] += signed(scaled if weights is None else scaled * (weights[link] / unit))


@kernel
def _inner_products(basis: Array, vector: Array) -> Array:
    """With each row of the basis, and last with itself."""
    products = np.empty(len(basis) + 1)
    for row in range(len(basis)):
        products[row] = _inner_product(basis[row], vector)
    products[-1] = _inner_product(vector, vector)
    return products


@kernel
def _inner_product(left: Array, right: Array) -> float:
    """BLAS would sum in an order that depends on the processor. Four sums do not wait for each other."""
    first = second = third = fourth = 0.0
    whole = len(left) - len(left) % 4
    for at in range(0, whole, 4):
        first += left[unsigned(at)] * right[unsigned(at)]
        second += left[unsigned(at + 1)] * right[unsigned(at + 1)]
        third += left[unsigned(at + 2)] * right[unsigned(at + 2)]
        fourth += left[unsigned(at + 3)] * right[unsigned(at + 3)]
    for at in range(whole, len(left)):
        first += left[at] * right[at]
    return (first + second) + (third + fourth)


@kernel
def _add_combination(basis: Array, coefficients: Array, vector: Array) -> None:
    for row in range(len(basis)):
        coefficient = coefficients[row]
        for at in range(len(vector)):
            vector[at] += coefficient * basis[row, at]
