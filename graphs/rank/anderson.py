"""Anderson mixing: the combination of the last few rounds whose changes cancel best."""

import math
from dataclasses import dataclass, field

import numpy as np

from crawlrank.graphs.kernel import Array

DEPTH = 4  # the kernels in `sweep` are written out for this depth
GROWTH = 1.5


@dataclass
class Anderson:
    """The small, global half of the method. Each block holds its own part of the history."""

    rounds: int = 0
    usable: int = -1  # steps in the history that may be mixed; the first round has no step before it
    residual: float = math.inf
    products: Array = field(default_factory=lambda: np.zeros((DEPTH, DEPTH)))

    @property
    def newest(self) -> int:
        """The place in the history that the next round fills."""
        return self.rounds % DEPTH

    def shares(self, residual: float, step_products: Array, change_products: Array) -> Array:
        """How much of each earlier step to take back, given the sums of the round just made."""
        newest = self.newest
        self.products[newest] = self.products[:, newest] = step_products
        # The safeguard: when the residual grows, forget the history and take the plain round.
        self.usable = 0 if residual > GROWTH * self.residual else min(self.usable + 1, DEPTH)
        self.rounds, self.residual = self.rounds + 1, residual

        shares = np.zeros(DEPTH)
        recent = [(newest - back) % DEPTH for back in range(self.usable)]
        used = [place for place in recent if self.products[place, place] > 0]
        if used:
            products = self.products[used][:, used]
            sizes = np.sqrt(products.diagonal())
            # The ridge is about the noise of the float32 history; it keeps parallel steps solvable.
            cosines = products / np.outer(sizes, sizes) + 1e-12 * np.eye(len(used))
            shares[used] = np.linalg.solve(cosines, change_products[used] / sizes) / sizes
        return shares
