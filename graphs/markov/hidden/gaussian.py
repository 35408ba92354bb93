"""States that emit numbers or vectors, each from its own normal distribution."""

from typing import Any, Self

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.checks import numbers
from crawlrank.graphs.markov.hidden.moments import Moments, clusters, floored, variance_floor
from crawlrank.graphs.markov.hidden.trellis import UNSEEN, Evidence


class Gaussian:
    """`means` has a row a state. `spreads` holds variances in that shape, or a covariance matrix a state.

    `variables` names the columns, and is None for plain numbers. Observations have a row a step even then.
    """

    def __init__(self, means: Array, spreads: Array, variables: pd.Index | None) -> None:
        self.means = means
        self.spreads = spreads
        self.variables = variables
        self.width = means.shape[1]
        self.full = spreads.ndim == 3
        self.axes = int(self.width > 1)
        if self.full:
            self.roots = np.linalg.cholesky(spreads)
            scales = self.roots.diagonal(axis1=1, axis2=2)
            whitening = np.linalg.inv(self.roots)
        else:
            scales = self.roots = np.sqrt(spreads)
            whitening = 1 / scales[:, :, None]
        # States come last, so that the kernel's inner loop runs over them and vectorises.
        self.centres = means.T.copy()
        self.whitening = whitening.transpose(1, 2, 0).copy()
        self.peaks = -np.log(scales).sum(axis=1) - self.width / 2 * np.log(2 * np.pi)

    @classmethod
    def guess(
        cls, observations: Array, count: int, full: bool, variables: pd.Index | None, random: np.random.Generator
    ) -> Self:
        """A state for each k-means cluster, all with the variance that is left within clusters."""
        means, variances = clusters(observations, count, random)
        variances = np.maximum(variances, variance_floor(observations))
        return cls(means, np.repeat([np.diag(variances) if full else variances], count, axis=0), variables)

    def encode(self, sequence: Any) -> Array:
        variables = self.variables
        if isinstance(sequence, pd.DataFrame) and variables is not None and not isinstance(variables, pd.RangeIndex):
            absent = variables.difference(sequence.columns, sort=False).tolist()
            if absent:
                raise InputError(f"the sequence has no column {shown(absent[0])}")
            sequence = sequence[variables]
        return points(sequence, self.width)

    def evidence(self, observations: Array) -> Evidence:
        values = np.require(observations, np.float64, ["C", "W"])
        logs, shift = _log_densities(values, self.centres, self.whitening, self.peaks)
        return Evidence(np.arange(len(logs), dtype=np.uint64), logs, shift)

    def densities(self, evidence: Evidence) -> Array:
        # exp is slow where it underflows, and the forward pass goes back to the logs long before that.
        return np.exp(evidence.logs, out=np.zeros_like(evidence.logs), where=evidence.logs > -700)

    def draw(self, path: Array, random: np.random.Generator) -> pd.Series | pd.DataFrame:
        values = random.standard_normal((len(path), self.width))
        if self.full:
            for state, root in enumerate(self.roots):
                values[path == state] = values[path == state] @ root.T
        else:
            values *= self.roots[path]
        values += self.means[path]
        return self._labelled(values, None, "value")

    def parameters(self, states: pd.Index) -> dict[str, Any]:
        means = self._labelled(self.means.copy(), states, "mean")
        if self.full:
            return {"means": means, "covariances": self.spreads.copy()}
        return {"means": means, "variances": self._labelled(self.spreads.copy(), states, "variance")}

    def tally(self) -> Moments:
        return Moments(len(self.means), self.width, self.full)

    def refitted(self, tally: Moments, floor: Array) -> Self:
        means = self.means.copy()
        spreads = self.spreads.copy()
        for state in np.flatnonzero(tally.weights > UNSEEN).tolist():
            mean, spread = tally.estimate(state)
            if np.isfinite(spread).all():
                means[state] = mean
                spreads[state] = floored(mean, spread, floor, spreads[state])
        return type(self)(means, spreads, self.variables)

    def _labelled(self, values: Array, index: pd.Index | None, name: str) -> pd.Series | pd.DataFrame:
        if self.variables is None:
            return pd.Series(values[:, 0], index, name=name, copy=False)
        return pd.DataFrame(values, index, self.variables, copy=False)


def points(sequence: Any, width: int) -> Array:
    """Finite floats, with a row a step and so many columns. An array of floats is not copied."""
    values = np.asarray(sequence) if hasattr(sequence, "shape") else numbers(sequence, "a sequence")
    if values.dtype not in (np.float32, np.float64):
        values = numbers(values, "a sequence")
    if values.ndim == 1 and (width == 1 or not len(values)):
        values = values.reshape(-1, width)
    if values.shape[1:] != (width,):
        wanted = "one number" if width == 1 else f"{width} numbers"
        raise InputError(f"a sequence must hold {wanted} a step, and its shape is {values.shape}")
    if len(values) and not np.isfinite([values.min(), values.max()]).all():
        step, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"step {step} holds {values[step, column]}, which is not a finite number")
    return values


@kernel
def _log_densities(values: Array, centres: Array, whitening: Array, peaks: Array) -> tuple[Array, float]:
    """Each step's log densities less their largest, and the sum of those.

    `whitening` holds inverse Cholesky factors, or as a single column the inverse standard deviations.
    """
    count = len(peaks)
    full = whitening.shape[1] > 1
    logs = np.empty((len(values), count))
    white = np.empty(count)
    shift = 0.0
    for step in range(len(values)):
        for j in range(count):
            logs[step, j] = peaks[j]
        for variable in range(values.shape[1]):
            value = values[step, variable]
            diagonal = variable if full else 0
            for j in range(count):
                white[j] = whitening[variable, diagonal, j] * (value - centres[variable, j])
            for other in range(diagonal):
                value = values[step, other]
                for j in range(count):
                    white[j] += whitening[variable, other, j] * (value - centres[other, j])
            for j in range(count):
                logs[step, j] -= 0.5 * white[j] * white[j]
        top = -np.inf
        for j in range(count):
            top = max(top, logs[step, j])
        for j in range(count):
            # An overflow leaves -inf or NaN.
            logs[step, j] = logs[step, j] - top if logs[step, j] > -np.inf else -np.inf
        shift += top
    return logs, shift
