"""Means and covariances from data: weighted by posteriors, kept from collapsing, and first guessed by k-means."""

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import InputError

_SAMPLE = 20_000  # observations that are enough to judge a scale or to place clusters


class Moments:
    """Each state's weight, mean, and scatter about that mean. States are the last axis.

    Blocks are merged by Chan's formula, since sums of raw squares lose the variance of data that lie far from 0.
    """

    def __init__(self, count: int, width: int, full: bool) -> None:
        self.full = full
        self.weights = np.zeros(count)
        self.means = np.zeros((width, count))
        self.scatters = np.zeros((width, width if full else 1, count))

    def add(self, observations: Array, posteriors: Array) -> None:
        _merge(np.require(observations, np.float64, ["C", "W"]), posteriors, self.weights, self.means, self.scatters)

    def estimate(self, state: int) -> tuple[Array, Array]:
        """The mean, and the covariance matrix or the variances."""
        lower = self.scatters[:, :, state] / self.weights[state]
        return self.means[:, state], lower + np.tril(lower, -1).T if self.full else lower[:, 0]


def variance_floor(observations: Array) -> Array:
    """For each variable, the square of a millionth of its typical deviation. Medians, so that outliers have no say."""
    floors = []
    for values in observations[:: max(len(observations) // _SAMPLE, 1)].T.astype(np.float64):
        middle = np.median(values)
        deviations = np.abs(values - middle)[values != middle]
        floors.append(np.median(deviations) if len(deviations) else abs(middle) or 1.0)
    return np.clip(1e-6 * np.array(floors), 1e-150, 1e150) ** 2


def floored(mean: Array, spread: Array, floor: Array, previous: Array) -> Array:
    """The likeliest variances or covariance matrix that is nowhere below `floor`, nor lost in rounding.

    `previous` is kept where it fits better still, so that the floor never makes the likelihood fall.
    """
    floor = np.maximum(floor, np.minimum(1e-13 * np.abs(mean), 1e150) ** 2)
    if spread.ndim == 1:
        raised = np.maximum(spread, floor)
        with np.errstate(over="ignore"):
            return np.where(np.log(previous) + spread / previous < np.log(raised) + spread / raised, previous, raised)
    # Variables that move as one leave an eigenvalue which must stay well above the rounding of the others.
    scales = np.sqrt(np.maximum(floor, 1e-9 * spread.diagonal()))
    units = np.outer(scales, scales)
    values, vectors = np.linalg.eigh(spread / units)
    if values[0] >= 1:
        return spread
    raised = (vectors * np.maximum(values, 1)) @ vectors.T * units

    def misfit(covariance: Array) -> float:
        return float(np.linalg.slogdet(covariance)[1] + np.trace(np.linalg.solve(covariance, spread)))

    return min((raised + raised.T) / 2, previous, key=misfit)


def clusters(observations: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """The centres that k-means++ finds in a sample, and each variable's variance about them."""
    size = min(len(observations), _SAMPLE)
    sample = observations[random.choice(len(observations), size, replace=False)].astype(np.float64)
    if np.abs(sample).max() > 1e150:
        raise InputError("the observations are so large that their variance overflows")
    scales = np.where(sample.std(axis=0) > 0, sample.std(axis=0), 1)

    def distances(centre: Array) -> Array:
        return (((sample - centre) / scales) ** 2).sum(axis=1)

    centres = np.empty((count, sample.shape[1]))
    gaps = np.full(size, np.inf)
    for state in range(count):
        # The best of a few candidates seldom lands in a cluster that already has a centre.
        candidates = random.choice(size, 4, p=gaps / gaps.sum() if 0 < gaps.sum() < np.inf else None)
        chosen = min(candidates, key=lambda row: np.minimum(gaps, distances(sample[row])).sum())
        centres[state] = sample[chosen]
        gaps = np.minimum(gaps, distances(sample[chosen]))
    for _ in range(10):
        nearest = np.argmin([distances(centre) for centre in centres], axis=0)
        for state in np.unique(nearest):
            centres[state] = sample[nearest == state].mean(axis=0)
    return centres, ((sample - centres[nearest]) ** 2).mean(axis=0)


@kernel
def _merge(values: Array, posteriors: Array, weights: Array, means: Array, scatters: Array) -> None:
    """`scatters` holds lower triangles, or as a single column the diagonals."""
    (length, width) = values.shape
    count = len(weights)
    full = scatters.shape[1] > 1
    added = np.zeros(count)
    centres = np.zeros((width, count))
    for step in range(length):
        for j in range(count):
            added[j] += posteriors[step, j]
        for variable in range(width):
            value = values[step, variable]
            for j in range(count):
                centres[variable, j] += posteriors[step, j] * value
    for variable in range(width):
        for j in range(count):
            centres[variable, j] = centres[variable, j] / added[j] if added[j] > 0 else 0.0
    for step in range(length):
        for variable in range(width):
            for column in range(variable + 1 if full else 1):
                other = column if full else variable
                x = values[step, variable]
                y = values[step, other]
                for j in range(count):
                    weighted = posteriors[step, j] * (x - centres[variable, j])
                    scatters[variable, column, j] += weighted * (y - centres[other, j])
    for j in range(count):
        if added[j] > 0:
            share = added[j] / (weights[j] + added[j])
            for variable in range(width):
                weighted = weights[j] * share * (centres[variable, j] - means[variable, j])
                for column in range(variable + 1 if full else 1):
                    other = column if full else variable
                    scatters[variable, column, j] += weighted * (centres[other, j] - means[other, j])
            for variable in range(width):
                means[variable, j] += share * (centres[variable, j] - means[variable, j])
            weights[j] += added[j]
