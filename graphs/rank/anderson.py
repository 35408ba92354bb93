"""Anderson mixing: the combination of the last few rounds whose changes cancel best."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from crawlrank.graphs.kernel import Array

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
        places = (self.newest - np.arange(DEPTH + 1)) % DEPTH
        self.products[1:, 1:] = self.products[:-1, :-1]
        self.products[0] = self.products[:, 0] = square, *(products[place] for place in places[1:])
        # The safeguard: when the residual grows, forget the history and take the plain round.
        self.usable = 0 if residual > GROWTH * self.residual else min(self.usable + 1, DEPTH)
        self.rounds, self.residual = self.rounds + 1, residual
        if residual < self.best:
            self.best, self.best_round = residual, self.rounds

        # Least squares over the differences of successive changes, which match the steps of the flow.
        with_changes = self.products[:-1] - self.products[1:]
        gram = (with_changes[:, :-1] - with_changes[:, 1:])[: self.usable, : self.usable]
        shares = np.zeros(DEPTH)
        if self.usable and gram.diagonal().min() > 0:
            with suppress(np.linalg.LinAlgError):
                ridged = gram + np.diag(RIDGE * gram.diagonal())
                shares[places[: self.usable]] = np.linalg.solve(ridged, with_changes[: self.usable, 0])
        return shares
