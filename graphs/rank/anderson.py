"""Anderson mixing: extrapolate from the last few iterations to the point where their changes cancel best.

Gauss-Seidel sweeps leave a few slow components of the error, which shrink by nearly the same factor every time.
With x the result of an iteration and f the change that it made, mixing finds the coefficients c that minimise

    | f[k] - sum over j of c[j] * (f[k - j] - f[k - j - 1]) |

and continues from x[k] - sum over j of c[j] * (x[k - j] - x[k - j - 1]). The least-squares problem needs only the
inner products of the changes. So each block keeps its own part of the vectors, and this module sees a few numbers.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel

DEPTH = 4  # iterations in the history; the kernels in `sweep` are written out for this number
GROWTH = 1.5  # the history is dropped when the residual grows by more than this factor
RIDGE = 1e-12  # regularises changes that are nearly parallel; about the noise of the float32 history


@dataclass
class Anderson:
    """The state of the method that all blocks share."""

    iterations: int = 0
    usable: int = -1  # how many earlier iterations may be mixed in
    residual: float = math.inf  # of the last iteration
    best_residual: float = math.inf
    best_iteration: int = 0
    # The inner products of the last changes with each other, newest first.
    products: Array = field(default_factory=lambda: np.zeros((DEPTH + 1, DEPTH + 1)))

    @property
    def newest(self) -> int:
        """The place that the next iteration fills in the blocks' history, which is a ring buffer."""
        return self.iterations % DEPTH

    def update(self, residual: float, square: float, products: Sequence[float]) -> Array:
        """Count an iteration, and return the mixing coefficients by place in the history.

        `square` is the inner product of its change with itself, and `products` are those with the history's changes.
        """
        if residual > GROWTH * self.residual:
            self.usable = 0
        else:
            self.usable = min(self.usable + 1, DEPTH)
        coefficients = _least_squares(self.products, square, tuple(products), self.newest, self.usable)
        self.iterations += 1
        self.residual = residual
        if residual < self.best_residual:
            self.best_residual = residual
            self.best_iteration = self.iterations
        return coefficients

    def saved(self) -> dict[str, Any]:
        return asdict(self) | {"products": self.products.tolist()}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Anderson":
        anderson = cls(**saved)
        anderson.products = np.array(saved["products"])
        return anderson


@kernel
def _least_squares(gram: Array, square: float, products: tuple[float, ...], newest: int, usable: int) -> Array:
    """Shift the new inner products into `gram`, and solve the normal equations. If they are singular, return zeros.

    This is compiled because NumPy would take longer over it than a small graph's sweep does.
    """
    for row in range(DEPTH, 0, -1):
        for column in range(DEPTH, 0, -1):
            gram[row, column] = gram[row - 1, column - 1]
    for age in range(DEPTH + 1):
        gram[0, age] = gram[age, 0] = products[(newest - age) % DEPTH] if age else square

    # The inner products of the differences of successive changes. The last column is the right-hand side.
    system = np.empty((usable, usable + 1))
    for row in range(usable):
        for column in range(usable):
            with_newer = gram[row, column] - gram[row + 1, column]
            with_older = gram[row, column + 1] - gram[row + 1, column + 1]
            system[row, column] = with_newer - with_older
        system[row, row] *= 1 + RIDGE
        system[row, usable] = gram[row, 0] - gram[row + 1, 0]

    coefficients = np.zeros(DEPTH)
    for pivot in range(usable):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
        if not system[pivot, pivot] > 0:
            return coefficients
        for row in range(usable):
            factor = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(usable + 1):
                system[row, column] -= factor * system[pivot, column]
    for age in range(usable):
        coefficients[(newest - age) % DEPTH] = system[age, usable] / system[age, age]
    return coefficients
