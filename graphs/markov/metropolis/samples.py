"""What the sampler returns: the draws, and the means to judge them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.metropolis.diagnostics import effective_size, split_r_hat

_R_HAT, _EFFECTIVE_SIZE = 1.01, 400  # the limits that Vehtari and others recommend


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """What `metropolis_hastings` returns.

    `r_hat` and `ess` are computed on first use. Each is a float for a scalar state, or else an array in the order
    of the rows of `summary`.

    Attributes
    ----------
    draws : ndarray
        Read-only, shaped (chain, draw) or (chain, draw, coordinate), without the warm-up.
    acceptance_rates : ndarray
        The share of proposals that each chain accepted after warm-up.
    step : float, ndarray or None
        The random walk's step after tuning: a standard deviation for a scalar state, or else a covariance matrix.
        It is None with a proposal of your own.
    names : tuple of str
        The names of the coordinates.

    Examples
    --------
    >>> samples = crawlrank.metropolis_hastings(lambda x: -(x @ x) / 2, [0, 0], names=["a", "b"], seed=1)
    >>> samples.posterior["a"].shape, samples.stuck
    ((4, 5000), [])
    """

    draws: Array
    acceptance_rates: Array
    step: Any
    names: tuple[str, ...]

    @property
    def acceptance_rate(self) -> float:
        """The share of proposals that were accepted after warm-up, over all chains."""
        return float(self.acceptance_rates.mean())

    @property
    def posterior(self) -> dict[str, Array]:
        """Each coordinate's draws by name, as `arviz.from_dict` takes them."""
        return dict(zip(self.names, np.moveaxis(np.atleast_3d(self.draws), 2, 0), strict=True))

    @cached_property
    def r_hat(self) -> Any:
        """The rank-normalised split R-hat, which is near 1 where the chains agree."""
        return self._each(split_r_hat)

    @cached_property
    def ess(self) -> Any:
        """The bulk effective sample size: how many independent draws these are worth."""
        return self._each(effective_size)

    @property
    def stuck(self) -> list[int]:
        """The chains whose draws are all the same."""
        return [number for number, chain in enumerate(self.draws) if (chain == chain[0]).all()]

    @property
    def converged(self) -> bool:
        """No chain is stuck, every R-hat is below 1.01, and every effective sample size is at least 400."""
        return bool(not self.stuck and np.all(self.r_hat < _R_HAT) and np.all(self.ess >= _EFFECTIVE_SIZE))

    def summary(self) -> pd.DataFrame:
        """Describe each coordinate's draws.

        Returns
        -------
        DataFrame
            A row for each coordinate: `mean`, `sd`, three quantiles, `ess_bulk` and `r_hat`. Where states are text, a
            row for each state that was drawn, whose mean is its share of the draws.

        Examples
        --------
        >>> samples = crawlrank.metropolis_hastings(lambda x: -((x - 3) ** 2) / 2, 0.0, seed=1)
        >>> samples.summary().loc["x", ["mean", "sd"]].round().tolist()
        [3.0, 1.0]
        """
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
