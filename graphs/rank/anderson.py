"""Anderson mixing: the combination of the last few rounds whose changes cancel best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel

DEPTH = 4  # the kernels in `sweep` are written out for this depth
GROWTH = 1.5
RIDGE = 1e-12  # about the noise of the float32 history; it tames steps that are nearly parallel


@dataclass
class Anderson:
    """The small, global half of the method. Each block holds its own part of the history."""

    rounds: int = 0
    usable: int = -1  # earlier rounds that may be mixed in
    residual: float = math.inf
    best: float = math.inf  # the least residual, and the round that made it
    best_round: int = 0
    products: Array = field(default_factory=lambda: np.zeros((DEPTH + 1, DEPTH + 1)))  # of changes, newest first

    @property
    def newest(self) -> int:
        """The place in the blocks' history that the next round fills."""
        return self.rounds % DEPTH

    def shares(self, residual: float, square: float, products: Sequence[float]) -> Array:
        """How much of each step in the history to take back.

        The round just made gives the `square` of its change, and its `products` with the changes in the history.
        """
        # The safeguard: when the residual grows, forget the history and take the plain round.
        self.usable = 0 if residual > GROWTH * self.residual else min(self.usable + 1, DEPTH)
        shares = _least_squares(self.products, square, tuple(products), self.newest, self.usable)
        self.rounds, self.residual = self.rounds + 1, residual
        if residual < self.best:
            self.best, self.best_round = residual, self.rounds
        return shares


@kernel
def _least_squares(held: Array, square: float, products: tuple[float, ...], newest: int, usable: int) -> Array:
    """Enter a round's products in those `held`, and fit the differences of successive changes to the newest.

    Those differences match the steps of the flow. NumPy would take longer over this than a small graph's sweep.
    """
    for row in range(DEPTH, 0, -1):
        for column in range(DEPTH, 0, -1):
            held[row, column] = held[row - 1, column - 1]
    for age in range(DEPTH + 1):
        held[0, age] = held[age, 0] = products[(newest - age) % DEPTH] if age else square
    system, shares = np.empty((usable, usable + 1)), np.zeros(DEPTH)
    for row in range(usable):
        for column in range(usable):
            left, right = held[row, column] - held[row + 1, column], held[row, column + 1] - held[row + 1, column + 1]
            system[row, column] = (left - right) * (1 + RIDGE * (row == column))
        system[row, usable] = held[row, 0] - held[row + 1, 0]
    for pivot in range(usable):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
        if not system[pivot, pivot] > 0:
            return shares
        for row in range(usable):
            factor = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(usable + 1):
                system[row, column] -= factor * system[pivot, column]
    for age in range(usable):
        shares[(newest - age) % DEPTH] = system[age, usable] / system[age, age]
    return shares
