"""Rank-normalised split R-hat and bulk effective sample size, of one quantity shaped (chain, draw).

They follow Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), as ArviZ does, with two
exceptions: a quantity that never varies has no effective sample size, where ArviZ counts every
draw; and one chain has the R-hat of its two halves, where ArviZ gives none.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtri

from crawlrank.graphs.arrays.kernel import Array

_FEWEST = 4  # draws: each half of a chain needs a variance


def split_r_hat(draws: Array) -> float:
    """Near 1 where all half-chains agree in location and in spread. NaN where nothing varies."""
    if draws.shape[1] < _FEWEST:
        return np.nan
    halves = _halves(draws)
    return float(np.fmax(_reduction(_scores(halves)), _reduction(_scores(np.abs(halves - np.median(halves))))))


def effective_size(draws: Array) -> float:
    """How many independent draws would locate the bulk of the distribution as well. NaN where nothing varies."""
    if draws.shape[1] < _FEWEST or not np.ptp(scores := _scores(_halves(draws))):
        return np.nan
    correlations = _autocorrelations(scores)
    # Geyer: sums of neighbouring lags are positive and falling, so the first that is not marks the noise.
    pairs = correlations[: 2 * max(1, (len(correlations) - 1) // 2)].reshape(-1, 2).sum(axis=1)
    last = int(np.argmax(np.append(pairs[:-1] <= 0, True)))
    rest = correlations[2 * last] if pairs[last] >= 0 else max(correlations[2 * last], 0)
    time = 2 * np.minimum.accumulate(pairs[:last]).sum() - 1 + rest
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _halves(draws: Array) -> Array:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]], dtype=np.float64)


def _scores(values: Array) -> Array:
    """The normal quantile of each value's rank. Ties, which every rejection makes, share their mean rank."""
    _, places, counts = np.unique(values.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[places].reshape(values.shape)


def _reduction(scores: Array) -> float:
    if not np.ptp(scores, axis=1).any():
        return np.inf if np.ptp(scores) else np.nan
    between = scores.mean(axis=1).var(ddof=1)
    within = scores.var(axis=1, ddof=1).mean()
    return float(np.sqrt(between / within + 1 - 1 / scores.shape[1]))


def _autocorrelations(scores: Array) -> Array:
    """By lag, over all chains. A difference between their means counts as correlation at every lag."""
    length = scores.shape[1]
    means = scores.mean(axis=1)
    padded = fft.next_fast_len(2 * length, real=True)
    power = np.abs(fft.rfft(scores - means[:, None], padded)) ** 2
    covariances = fft.irfft(power.mean(axis=0), padded)[:length] / length
    correlations = 1 - (covariances[0] * length / (length - 1) - covariances) / (covariances[0] + means.var(ddof=1))
    correlations[0] = 1
    return correlations
