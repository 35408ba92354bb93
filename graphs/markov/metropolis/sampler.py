"""The sampler's front: check the options, warm up, and collect the draws."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.checks import generator, numbers, whole_number
from crawlrank.graphs.markov.metropolis.proposals import Proposal, ProposedChains
from crawlrank.graphs.markov.metropolis.samples import Samples
from crawlrank.graphs.markov.metropolis.target import Target, described
from crawlrank.graphs.markov.metropolis.tuning import default_warmup, tuned
from crawlrank.graphs.markov.metropolis.walk import Walk

_Advance = Callable[[int], tuple[Array, Array]]
"""Takes so many steps, and returns the path and which proposals were accepted, both by chain and step."""

_BATCH = 1 << 16  # numbers of the path that are held at once, before thinning


def metropolis_hastings(
    log_density: Callable[..., Any],
    start: Any = None,
    draws: int = 5000,
    *,
    chains: int | None = None,
    starts: Any = None,
    warmup: int | None = None,
    thin: int = 1,
    step: Any = None,
    tune: bool = True,
    proposal: Callable[[Any, np.random.Generator], Any] | None = None,
    log_proposal: Callable[[Any, Any], Any] | None = None,
    vectorized: bool = False,
    names: Sequence[str] | None = None,
    seed: Any = None,
) -> Samples:
    """Draw from a distribution whose density is known only up to a constant.

    Poor mixing raises nothing, so check the result's `converged`.

    Parameters
    ----------
    log_density : callable
        Takes a state, which is a number or a vector, and returns the logarithm of its density: -inf where that is 0.
    start : state, optional
        Where all chains begin. Give either this or `starts`.
    draws : int, default 5000
        How many states to keep from each chain.
    chains : int, optional
        The number of chains. By default 4, or the number of `starts`.
    starts : sequence of states, optional
        A start for each chain.
    warmup : int, optional
        The steps that each chain discards first. By default 1000 + 25 d**2 in d dimensions, capped at the larger
        of 50,000 and 100 d.
    thin : int, default 1
        The steps between draws.
    step : float, vector or matrix, optional
        The Gaussian random walk's standard deviation, one for each coordinate, or a covariance matrix.
        By default 2.38 / sqrt(d).
    tune : bool, default True
        Adapt the step's size and shape during warm-up.
    proposal : callable, optional
        Replaces the random walk. `proposal(state, random)` returns a candidate, which may be discrete or text.
    log_proposal : callable, optional
        `log_proposal(x, y)` is the log density of proposing y from x. Without it, the proposal must be symmetric.
    vectorized : bool, default False
        The density takes the states of all chains, stacked, and returns a number for each.
    names : sequence of str, optional
        A name for each coordinate.
    seed : int or numpy.random.Generator, optional
        The same seed and options give the same draws.

    Returns
    -------
    Samples
        The `draws`, and the diagnostics to judge them by.

    Raises
    ------
    InputError
        If the density returns NaN or +inf, a start has density 0, or a shape or an option is not valid.

    Examples
    --------
    >>> samples = crawlrank.metropolis_hastings(lambda x: -((x - 3) ** 2) / 2, 0.0, seed=1)
    >>> samples.draws.shape, round(samples.draws.mean()), samples.converged
    ((4, 5000), 3, True)
    """
    _check_options(log_density, proposal, log_proposal, step, tune=tune, vectorized=vectorized)
    draws = whole_number(draws, "draws", 1)
    thin = whole_number(thin, "thin", 1)
    states = _starts(start, starts, chains, walking=proposal is None)
    size = states[0].size
    shape = states.shape[1:]
    warmup = default_warmup(size) if warmup is None else whole_number(warmup, "warmup")
    labels = _names(names, shape)
    random = generator(seed)

    target = Target(log_density, vectorized)
    own = list(states) if shape else states.tolist()
    log_densities = np.array(target.log_densities(own))
    if log_densities.min() == -np.inf:
        raise InputError(
            f"the density is zero at the start {described(own[log_densities.argmin()])}: start inside its support"
        )

    advance: _Advance
    if proposal is not None:
        advance = ProposedChains(target, Proposal(proposal, log_proposal), own, log_densities, random).advance
    else:
        walk = Walk(target, states, log_densities, random)
        factor = _factor(step, size)
        if tune:
            factor = tuned(walk, factor, warmup)
            warmup = 0
        advance = partial(walk.gaussian, factor)
        step = factor @ factor.T if shape else factor.item()
    kept, rates = _collect(advance, warmup, draws, thin, max(1, _BATCH // states.size))
    kept = kept.reshape(len(states), draws, *shape)
    kept.flags.writeable = False  # the diagnostics are computed later, and kept
    return Samples(kept, rates, step, labels)


def _collect(advance: _Advance, warmup: int, draws: int, thin: int, batch: int) -> tuple[Array, Array]:
    """The draws, and each chain's acceptance rate."""
    for done in range(0, warmup, batch):
        advance(min(batch, warmup - done))
    kept = []
    counts = []
    steps = draws * thin
    for done in range(0, steps, batch):
        path, accepted = advance(min(batch, steps - done))
        kept.append(path[:, (-done - 1) % thin :: thin].copy())
        counts.append(accepted.sum(axis=1))
    return np.concatenate(kept, axis=1), np.sum(counts, axis=0) / steps


def _check_options(log_density: Any, proposal: Any, log_proposal: Any, step: Any, **flags: Any) -> None:
    for name, function in ("log_density", log_density), ("proposal", proposal), ("log_proposal", log_proposal):
        if not callable(function) and (function is not None or name == "log_density"):
            raise InputError(f"{name} must be a function, not {shown(function)}")
    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {shown(flag)}")
    if proposal is None and log_proposal is not None:
        raise InputError("log_proposal describes a proposal, and none was given")
    if proposal is not None and step is not None:
        raise InputError("step belongs to the Gaussian random walk, which a proposal replaces: give only one of them")


def _starts(start: Any, starts: Any, chains: int | None, walking: bool) -> Array:
    """A state for each chain."""
    if (start is None) == (starts is None):
        raise InputError("give either start, for all chains, or starts, with a state for each")
    count = 4 if chains is None else whole_number(chains, "chains", 1)
    given = start if starts is None else starts
    try:
        states = np.array([start] * count if starts is None else starts)
    except ValueError:
        raise InputError(f"a start must be a number or a vector, all of one length, not {shown(given)}") from None
    if states.ndim not in (1, 2) or not states.size:
        raise InputError(
            "start must be a number or a vector, and starts a list of them with one for each chain, "
            f"not something of shape {np.shape(given)}"
        )
    if chains is not None and len(states) != count:
        raise InputError(f"there are {count:,} chains, and {len(states):,} starts for them")
    if states.dtype.kind == "U" and states.ndim == 1 and not walking:
        return states
    if states.dtype.kind not in "biuf" or not np.isfinite(states).all():
        raise InputError(f"a start must be finite numbers, or one text with a proposal, not {shown(given)}")
    return np.ascontiguousarray(states, np.float64) if walking else states


def _names(names: Any, shape: tuple[int, ...]) -> tuple[str, ...]:
    default = tuple(f"x[{place}]" for place in range(shape[0])) if shape else ("x",)
    if names is None:
        return default
    given = tuple(map(str, names if np.iterable(names) and not isinstance(names, str) else [names]))
    if not len(given) == len(set(given)) == len(default):
        raise InputError(f"names must be {len(default):,} different names, one for each coordinate, not {shown(names)}")
    return given


def _factor(step: Any, size: int) -> Array:
    """The matrix that turns standard normal noise into a move."""
    if step is None:
        return np.eye(size) * 2.38 / np.sqrt(size)  # the best for a standard normal target
    values = numbers(step, "step")
    if values.shape not in ((), (size,), (size, size)):
        raise InputError(
            f"step must be a standard deviation, one for each of the {size:,} coordinates, or their covariance "
            f"matrix, and its shape is {values.shape}"
        )
    if values.ndim < 2:
        if not ((values > 0) & (values < np.inf)).all():
            raise InputError(f"step must be positive and finite, not {shown(step)}")
        return np.eye(size) * values
    with suppress(np.linalg.LinAlgError):
        if np.isfinite(values).all():
            factor = np.linalg.cholesky(values)
            spreads = np.sqrt(values.diagonal())
            if (np.abs(values - values.T) <= 1e-6 * np.outer(spreads, spreads)).all():
                return factor
    raise InputError("a step that is a matrix is a covariance, and must be symmetric and positive definite")
