"""Hidden Markov models against hmmlearn in its faster `scaling` mode."""

from functools import partial

import numpy as np
from hmmlearn import hmm

import crawlrank
from benchmarks.measure import alternate, heading, row

STATES, SYMBOLS, STEPS, ITERATIONS = 16, 32, 500_000, 5


def hidden():
    heading(f"{STATES} states, {STEPS:,} steps", "crawlrank", "hmmlearn", "Ratio", "Difference")
    random = np.random.default_rng(0)
    initial, transitions = random.dirichlet(np.ones(STATES)), random.dirichlet(np.ones(STATES), STATES)
    symbols = random.dirichlet(np.ones(SYMBOLS), STATES)
    normals = {"means": random.normal(0, 3, STATES), "variances": random.uniform(0.5, 2, STATES)}
    onward = np.eye(STATES, k=1) * STATES / STEPS
    kinds = {
        "Categorical": (initial, transitions, symbols),
        "Gaussian": (initial, transitions, normals),
        "Left to right": (np.eye(STATES)[0], onward + np.diag(1 - onward.sum(axis=1)), symbols),
    }
    for kind, parameters in kinds.items():
        model = crawlrank.HiddenMarkovModel(*parameters)
        for task, (ours, theirs, difference) in tasks(model, model.sample(STEPS, seed=1).observations).items():
            ours()
            (our_time, found), (their_time, expected) = alternate({"ours": ours, "hmmlearn": theirs}, 5).values()
            times = f"{our_time:.3f} s", f"{their_time:.3f} s", f"{their_time / our_time:.1f}x"
            row(f"{kind}, {task}", *times, difference(found, expected))


def tasks(model, observations):
    """Our call, theirs, and how far apart their results are."""
    sequence = observations.to_numpy().copy()
    column = sequence[:, None]
    return {
        "forward": (
            partial(model.log_likelihood, sequence),
            partial(peer(model).score, column),
            lambda ours, theirs: f"{abs(ours / theirs - 1):.0e} of the log likelihood",
        ),
        "Viterbi": (
            partial(model.viterbi, sequence),
            partial(peer(model).decode, column),
            lambda ours, theirs: (
                f"{abs(ours.log_probability / theirs[0] - 1):.0e} of the log probability,"
                f" {(ours.states != theirs[1]).sum()} steps"
            ),
        ),
        f"{ITERATIONS} iterations of training": (
            partial(model.fit, sequence, max_iterations=ITERATIONS, tol=None),
            lambda: peer(model).fit(column),
            lambda ours, theirs: f"{abs(ours.model.transitions - theirs.transmat_).max(axis=None):.0e} in a transition",
        ),
    }


def peer(model):
    """The same model in hmmlearn, set to train without priors and without stopping early."""
    options = {"implementation": "scaling", "init_params": "", "n_iter": ITERATIONS, "tol": -np.inf}
    if model.symbols is None:
        theirs = hmm.GaussianHMM(STATES, covars_prior=0, **options)
        theirs.means_, theirs.covars_ = (values.to_numpy()[:, None] for values in model.emissions.values())
    else:
        theirs = hmm.CategoricalHMM(STATES, n_features=SYMBOLS, **options)
        theirs.emissionprob_ = model.emissions.to_numpy().copy()
    theirs.startprob_, theirs.transmat_ = model.initial.to_numpy().copy(), model.transitions.to_numpy().copy()
    return theirs
