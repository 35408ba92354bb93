"""Warm-up: find the random walk's step, a matrix F such that a move is F times standard normal noise.

The best F F' is close to a multiple of the target's covariance. Three phases lead there:
moves along one axis at a time find each coordinate's order of magnitude; the covariance of the
later half of the path so far gives the shape, again and again (adaptive Metropolis); and the size
alone settles. All chains share one step, so each learns from the others.
"""

import numpy as np
from scipy.special import logit

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov.metropolis.walk import Walk

_ONE_AXIS = 0.44  # the best acceptance rate in one dimension
_MANY_AXES = 0.234  # and its limit in many
_CLIMBING = 0.25  # and the rate to aim for far below the mode
_SWEEPS = 30  # the fewest passes over the axes: enough to find a scale that is 1e15 from the first guess
_FARTHEST = 70  # the limit on the logarithm of a scale, relative to the first guess
_TRIALS = 100  # the proposals, over all chains, on which each change of size is based
_GROWTH = 1.15  # the factor by which the path grows between estimates of the shape
_LARGEST = 1e50  # if the step grows beyond this, the density is taken to be flat


def default_warmup(size: int) -> int:
    """A covariance has size squared entries, and a random walk learns them at a rate that does not grow."""
    return min(1000 + 25 * size * size, max(50_000, 100 * size))


def tuned(walk: Walk, factor: Array, steps: int) -> Array:
    """Advance the chains by so many steps, and return the factor that they should keep."""
    size = len(factor)
    scales, sweeps = _axis_scales(walk, factor * np.sqrt(size), steps // (3 * size))
    settling = steps // 6
    factor = _shaped(walk, factor * scales, steps - sweeps * size - settling)
    for count, length in enumerate(_lengths(walk, settling), 1):
        factor = _resized(factor, walk.gaussian(factor, length)[1], 1 / count)
    return factor


def _axis_scales(walk: Walk, axes: Array, most: int) -> tuple[Array, int]:
    """How much to stretch each column, and the number of sweeps over them that it took."""
    logs = np.zeros(len(axes))
    gains = np.ones(len(axes))
    before = np.zeros(len(axes))
    heights = [walk.log_densities.mean()]
    for _ in range(most):
        noise = walk.random.standard_normal((len(walk.states), len(axes), 1))
        rates = walk.advance(noise * (axes * np.exp(logs)).T)[1].mean(axis=0)
        heights.append(walk.log_densities.mean())
        # On a slope half of all moves are accepted, however short they are, so a climb must aim well below that.
        climbing = heights[-1] - heights[max(-4, -len(heights))] > 10 + len(axes)
        errors = rates - (_CLIMBING if climbing else _ONE_AXIS)
        # A gain grows while its errors keep their sign, and halves when they turn.
        gains = np.clip(gains * np.where(errors * before > 0, 1.5, 0.5), 0.3, 5)
        logs = np.clip(logs + gains * errors, -_FARTHEST, _FARTHEST)
        before = errors
        # The path of a climb from a distant start has the shape of the climb, not of the target, so finish it here.
        if len(heights) > _SWEEPS and heights[-1] - heights[-_SWEEPS // 2] < len(axes):
            break
    return np.exp(logs), len(heights) - 1


def _shaped(walk: Walk, factor: Array, steps: int) -> Array:
    chains, size = walk.states.shape
    stride = -(-size // 4)  # closer draws than this are all but copies, and would only cost memory
    paths = []
    moved = []
    done = 0
    due = 10.0 * size
    for length in _lengths(walk, steps):
        path, accepted = walk.gaussian(factor, length)
        paths.append(path[:, ::stride].copy())
        moved.append(accepted.sum())
        factor = _resized(factor, accepted, 1)
        done = done + length
        if size > 1 and (done >= due or done == steps):
            recent = len(paths) // 2
            if sum(moved[recent:]) >= 5 * (size + chains):
                factor = _reshaped(factor, np.concatenate(paths[recent:], axis=1))
                due = done * _GROWTH
    return factor


def _lengths(walk: Walk, steps: int) -> list[int]:
    length = max(10, _TRIALS // len(walk.states), steps // 100)
    return [min(length, steps - done) for done in range(0, steps, length)]


def _resized(factor: Array, accepted: Array, gain: float) -> Array:
    wanted = _MANY_AXES + (_ONE_AXIS - _MANY_AXES) / len(factor)
    rate = (accepted.sum() + wanted) / (accepted.size + 1)  # never 0 or 1
    factor = factor * np.exp(0.5 * gain * (logit(rate) - logit(wanted)))
    if not np.abs(factor).max() < _LARGEST:
        raise InputError(
            f"the step grew past {_LARGEST} in warm-up: the density has no finite integral, or needs larger units"
        )
    return factor


def _reshaped(factor: Array, path: Array) -> Array:
    """A factor with the shape of the path's covariance, and about the acceptance rate of the old one."""
    # Each chain about its own mean: the distance between two modes says nothing of the shape of either.
    path = path - path.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.mean(path * path, axis=(0, 1)))
    if not spreads.all():
        return factor
    halves = [half.reshape(-1, len(factor)) for half in np.array_split(path / spreads, 2, axis=1)]
    first, second = (half.T @ half / len(half) for half in halves)
    # Chance correlations would slow the walk, so keep only the share on which the halves agree. Shrinking
    # the logarithm, not the matrix, lets a correlation of 0.99999 survive.
    one = _logarithm(first)
    other = _logarithm(second)
    trust = np.clip(4 * np.sum(one * other) / max(np.sum((one + other) ** 2), 1e-300), 0, 1)
    values, vectors = _spectrum((first + second) / 2)
    roots = values ** (trust / 2)
    old = vectors.T @ (factor / spreads[:, None]) / roots[:, None]
    return spreads[:, None] * vectors * roots * np.sqrt(np.sum(old * old) / len(factor))


def _spectrum(covariance: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(covariance)
    return np.maximum(values, 1e-14), vectors  # what is smaller is rounding


def _logarithm(covariance: Array) -> Array:
    """Less its multiple of the identity, which is size and not shape."""
    values, vectors = _spectrum(covariance)
    return (vectors * (np.log(values) - np.log(values).mean())) @ vectors.T
