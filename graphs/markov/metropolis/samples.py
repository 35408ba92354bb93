"""What the sampler returns: the draws, and the means to judge them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.metropolis import diagnostics

_R_HAT, _EFFECTIVE_SIZE = 1.01, 400  # the limits that Vehtari and others recommend


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Diagnostics are computed on first use: a float for a scalar state, else an array in the order of `summary`."""

    draws: Array
    """Shaped (chain, draw) or (chain, draw, coordinate), without the warm-up."""
    acceptance_rates: Array
    """By chain, after warm-up."""
    step: Any
    """The random walk's frozen step: a standard deviation for a scalar state, else a covariance. Otherwise None."""
    names: tuple[str, ...]
    """Of the coordinates."""

    @property
    def acceptance_rate(self) -> float:
        return float(self.acceptance_rates.mean())

    @property
    def posterior(self) -> dict[str, Array]:
        """Each coordinate's draws by name, as `arviz.from_dict` takes them."""
        return dict(zip(self.names, np.moveaxis(np.atleast_3d(self.draws), 2, 0), strict=True))

    @cached_property
    def r_hat(self) -> Any:
        return self._each(diagnostics.r_hat)

    @cached_property
    def ess(self) -> Any:
        return self._each(diagnostics.effective_size)

    @property
    def stuck(self) -> list[int]:
        """The chains whose draws are all the same."""
        return [number for number, chain in enumerate(self.draws) if (chain == chain[0]).all()]

    @property
    def converged(self) -> bool:
        """No chain is stuck, every R-hat is below 1.01, and every effective sample size is at least 400."""
        return bool(not self.stuck and np.all(self.r_hat < _R_HAT) and np.all(self.ess >= _EFFECTIVE_SIZE))

    def summary(self) -> pd.DataFrame:
        """A row for each coordinate. Where states are text, a row for each one drawn, whose mean is its share."""
        rows = {
            name: [draws.mean(), draws.std(ddof=int(draws.size > 1)), *np.quantile(draws, [0.05, 0.5, 0.95])]
            for name, draws in self._quantities()
        }
        table = pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "sd", "5%", "50%", "95%"])
        return table.assign(ess_bulk=self.ess, r_hat=self.r_hat)

    def __repr__(self) -> str:
        verdict = "converged" if self.converged else "not converged"
        return (
            f"<Samples: {len(self.draws):,} chains of {self.draws.shape[1]:,} draws, "
            f"acceptance {self.acceptance_rate:.2f}, R-hat {np.max(self.r_hat):.3f}, "
            f"effective size {np.min(self.ess):,.0f}, {verdict}{f', stuck chains {self.stuck}' if self.stuck else ''}>"
        )

    @property
    def _is_text(self) -> bool:
        return self.draws.dtype.kind == "U"

    def _quantities(self) -> Iterator[tuple[str, Array]]:
        if self._is_text:
            return ((state, 1.0 * (self.draws == state)) for state in np.unique(self.draws).tolist())
        return ((name, draws.astype(np.float64)) for name, draws in self.posterior.items())

    def _each(self, measure: Callable[[Array], float]) -> Any:
        values = [measure(draws) for _, draws in self._quantities()]
        return np.array(values) if self.draws.ndim == 3 or self._is_text else values[0]
