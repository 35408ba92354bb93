"""Effective samples a second against emcee's Metropolis move, on the same plain Python density.

emcee does not tune its step, so it is given the best one, from the target's true covariance, and discards
only the short burn-in that this step needs. Its cost a step is shared by its walkers, so their number matters.
crawlrank runs with its defaults, and its time includes learning the step. ArviZ judges both.
"""

from functools import partial

import arviz
import emcee
import numpy as np

import crawlrank
from benchmarks.measure import alternate, heading, row

DRAWS = 400_000  # kept, over all chains: enough that each of 512 walkers is long enough to be judged
WALKERS = (4, 32, 128, 512)
BURN_IN = 10  # steps for each dimension: about three autocorrelation times


def correlated(scales, correlation):
    places = np.arange(len(scales))
    return correlation ** np.abs(places[:, None] - places) * np.outer(scales, scales)


TARGETS = {
    "Normal, 1 dimension": np.eye(1),
    "Normal, 5 dimensions": np.eye(5),
    "Correlation 0.99, 2 dimensions": correlated(np.ones(2), 0.99),
    "Correlation 0.9, scales 0.01 to 100, 10 dimensions": correlated(np.geomspace(0.01, 100, 10), 0.9),
}


def normal(covariance):
    form = -np.linalg.inv(covariance) / 2
    return lambda x: x.dot(form.dot(x))


def ours(covariance):
    return crawlrank.metropolis_hastings(normal(covariance), np.zeros(len(covariance)), DRAWS // 4, seed=1).draws


def theirs(covariance, walkers):
    size = len(covariance)
    # emcee's diagonal form is its faster one, so it is used where it can be.
    step = covariance * 2.38**2 / size
    move = emcee.moves.GaussianMove(step if np.triu(step, 1).any() else step.diagonal())
    sampler = emcee.EnsembleSampler(walkers, size, normal(covariance), moves=move)
    start = emcee.State(np.zeros((walkers, size)), random_state=np.random.RandomState(1).get_state())
    sampler.run_mcmc(start, BURN_IN * size + DRAWS // walkers, skip_initial_state_check=True)
    return sampler.get_chain(discard=BURN_IN * size).swapaxes(0, 1)


def effective_size(draws):
    """Of the worst coordinate."""
    return min(arviz.ess(draws[..., place]) for place in range(draws.shape[2]))


def metropolis():
    heading("Effective samples a second", "`metropolis_hastings`", *(f"emcee, {n} walkers" for n in WALKERS))
    for name, covariance in TARGETS.items():
        peers = {walkers: partial(theirs, covariance, walkers) for walkers in WALKERS}
        found = alternate({"ours": partial(ours, covariance)} | peers, 3)
        rate, *others = (effective_size(draws) / seconds for seconds, draws in found.values())
        row(name, f"{rate:,.0f}", *(f"{other:,.0f} ({rate / other:.1f}x)" for other in others))
