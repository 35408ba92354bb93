"""The sampler against known moments and ArviZ, and the finite chain against detailed balance."""

import math

import arviz
import numba
import numpy as np
import pandas as pd
import pytest
from scipy import signal, sparse

from crawlrank import metropolis_chain, metropolis_hastings
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov.metropolis import Samples


def normal(x):
    return -x * x / 2


def sphere(x):
    return -(x * x).sum(axis=-1) / 2


def gamma(x):
    """Of shape 3, which is also its mean and its variance."""
    return 2 * math.log(x) - x if x > 0 else -math.inf


def neighbour(state, random):
    return state + (1 if random.random() < 0.5 else -1)


def judged(draws):
    return Samples(draws, np.ones(len(draws)), None, ("x",))


def dense(chain):
    return chain.matrix.to_numpy()


def test_moments_of_a_target_with_a_boundary():
    samples = metropolis_hastings(gamma, 1, 30_000, seed=1)
    assert samples.draws.shape == (4, 30_000) and samples.draws.min() > 0 and samples.converged
    assert (samples.draws.mean(), samples.draws.var()) == pytest.approx((3, 3), abs=0.1)
    assert samples.acceptance_rates == pytest.approx((np.diff(samples.draws) != 0).mean(axis=1), abs=1e-4)


def test_tuning_learns_correlations_and_scales():
    scales, places = np.geomspace(1e-6, 1e6, 5), np.arange(5)
    root = scales[:, None] * np.linalg.cholesky(0.999 ** np.abs(places[:, None] - places))
    whiten = np.linalg.inv(root)
    samples = metropolis_hastings(lambda x: sphere(whiten @ (x - scales)), np.zeros(5), 10_000, seed=2)
    white = (samples.draws.reshape(-1, 5) - scales) @ whiten.T
    assert np.abs(white.mean(axis=0)).max() < 0.1 and np.abs(np.cov(white.T) - np.eye(5)).max() < 0.12
    assert np.linalg.cond(whiten @ samples.step @ whiten.T) < 3
    assert samples.converged and samples.ess.min() > 1500


def test_tuning_survives_a_target_without_variance():
    samples = metropolis_hastings(lambda x: -2 * math.log1p(x @ x), [0, 0], 20_000, seed=1)  # Student's t, 2 degrees
    assert (np.abs(samples.draws) < 1).mean() == pytest.approx(math.sqrt(1 / 2), abs=0.02)


def test_tuning_invents_no_correlations():
    assert np.linalg.cond(metropolis_hastings(sphere, np.zeros(20), 1, warmup=4000, seed=1).step) < 3


@pytest.mark.parametrize("start", [[1e7], [1e6] * 2, [1000] * 10])
def test_a_distant_start_does_not_distort_the_step(start):
    samples = metropolis_hastings(sphere, start, 100, seed=1)
    assert np.linalg.cond(samples.step) < 3 and np.abs(samples.draws).max() < 6


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_tuning_finds_the_best_step_at_any_scale(scale):
    samples = metropolis_hastings(lambda x: normal(x / scale), 0, seed=3)
    assert samples.step / scale == pytest.approx(2.4, rel=0.25) and samples.converged


def test_the_step_is_frozen_after_warm_up():
    seen = []
    samples = metropolis_hastings(lambda x: seen.append(x) or normal(x), 0, 20_000, chains=1, warmup=2, step=90, seed=4)
    moves = np.array(seen[4:]) - samples.draws[0, :-1]
    assert samples.step > 20 and moves[-5000:].std() == pytest.approx(samples.step, rel=0.05)


def test_an_untuned_step_has_the_acceptance_rate_of_theory():
    samples = metropolis_hastings(normal, 0, 20_000, step=5, tune=False, seed=5)
    assert samples.step == 5 and samples.acceptance_rate == pytest.approx(2 / math.pi * math.atan(2 / 5), abs=0.01)


@pytest.mark.parametrize(
    ("step", "covariance"), [(2, [[4, 0], [0, 4]]), ([1, 3], [[1, 0], [0, 9]]), ([[4, 3], [3, 9]], [[4, 3], [3, 9]])]
)
def test_forms_of_step(step, covariance):
    samples = metropolis_hastings(lambda x: 0, [0, 0], 20_000, chains=1, step=step, tune=False, seed=6)
    assert samples.step == pytest.approx(np.array(covariance))
    assert np.cov(np.diff(samples.draws[0], axis=0).T) == pytest.approx(np.array(covariance), abs=0.25)


def test_an_asymmetric_proposal_needs_its_correction():
    options = {"proposal": lambda x, random: x * math.exp(random.normal()), "seed": 7}
    right = metropolis_hastings(gamma, 1, log_proposal=lambda x, y: normal(math.log(y / x)) - math.log(y), **options)
    wrong = metropolis_hastings(gamma, 1, **options)
    assert (right.draws.mean(), wrong.draws.mean()) == pytest.approx((3, 2), abs=0.1)


def test_integer_states():
    def poisson(k):
        return k * math.log(2) - math.lgamma(k + 1) if k >= 0 else -math.inf

    samples = metropolis_hastings(poisson, 0, 10_000, proposal=neighbour, seed=8)
    assert samples.draws.dtype.kind == "i" and samples.step is None
    assert (samples.draws.mean(), (samples.draws == 0).mean()) == pytest.approx((2, math.exp(-2)), rel=0.06)


def test_text_states_move_as_the_finite_chain_says():
    weights, offers = {"a": 1, "bb": 2, "ccc": 5}, {"a": 0.6, "bb": 0.3, "ccc": 0.1}
    samples = metropolis_hastings(
        lambda state: math.log(weights[state]),
        "a",
        10_000,
        proposal=lambda state, random: "a" if (u := random.random()) < 0.6 else "bb" if u < 0.9 else "ccc",
        log_proposal=lambda x, y: math.log(offers[y]),
        seed=9,
    )
    seen = pd.crosstab(samples.draws[:, :-1].ravel(), samples.draws[:, 1:].ravel(), normalize="index")
    exact = dense(metropolis_chain(weights, proposal=[list(offers.values())] * 3))
    assert seen.to_numpy() == pytest.approx(exact, abs=0.02)
    assert samples.summary()["mean"].to_dict() == pytest.approx({"a": 1 / 8, "bb": 2 / 8, "ccc": 5 / 8}, abs=0.03)


def test_a_proposal_may_change_its_argument():
    def flip(bits, random):
        bits[int(3 * random.random())] ^= True
        return bits

    odds = np.log([1 / 4, 1, 4])
    samples = metropolis_hastings(lambda bits: odds @ bits, [False] * 3, 4000, proposal=flip, seed=10)
    assert samples.draws.dtype == bool
    assert samples.summary()["mean"].tolist() == pytest.approx([0.2, 0.5, 0.8], abs=0.03)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("proposal", [None, lambda x, random: x + random.normal(size=2)])
def test_a_density_may_change_its_argument_and_be_vectorized(vectorized, proposal):
    def vandal(x):
        value = sphere(x)
        x[:] = 99
        return value

    start, options = np.ones(2), {"draws": 200, "warmup": 200, "proposal": proposal, "seed": 11}
    found = metropolis_hastings(vandal, start, vectorized=vectorized, **options)
    assert np.array_equal(found.draws, metropolis_hastings(sphere, [1.0, 1.0], **options).draws) and (start == 1).all()


def test_every_way_to_write_a_scalar_density_gives_the_same_draws():
    expected = metropolis_hastings(normal, 0, 500, seed=12).draws
    for density, vectorized in (numba.njit(normal), False), (normal, True), (lambda x: np.array([normal(x)]), False):
        assert np.array_equal(metropolis_hastings(density, 0, 500, vectorized=vectorized, seed=12).draws, expected)


def test_a_compiled_density_is_checked_too():
    density = numba.njit(lambda x: np.nan if x[0] > 2 else -x[0] * x[0])
    with pytest.raises(InputError, match=r"returned nan at \[\d"):
        metropolis_hastings(density, [0], seed=1)


def test_seeds():
    first, again, other = (metropolis_hastings(normal, 0, 50, seed=seed).draws for seed in (1, 1, 2))
    assert np.array_equal(first, again) and len(np.unique([first[:, -1], other[:, -1]])) == 8


def test_thinning_keeps_every_nth_step_across_batches():
    every, some = (metropolis_hastings(normal, 0, 35_000 // thin, thin=thin, seed=13) for thin in (1, 7))
    assert np.array_equal(some.draws, every.draws[:, 6::7]) and some.acceptance_rate == every.acceptance_rate


@pytest.mark.parametrize("length", [4, 5, 7, 10, 13, 101, 2000])
@pytest.mark.parametrize("memory", [-0.8, 0, 0.6, 0.99])
def test_diagnostics_agree_with_arviz(length, memory):
    noise = signal.lfilter([1], [1, -memory], np.random.default_rng(length).normal(size=(3, length)))
    for draws in noise, noise + np.c_[[0, 0, 2]], noise * np.c_[[1, 1, 5]], np.round(3 * noise):
        samples = judged(draws)
        assert (samples.r_hat, samples.ess) == pytest.approx((arviz.rhat(draws), arviz.ess(draws)), rel=1e-9)


def test_arviz_takes_the_result():
    samples = metropolis_hastings(sphere, [0, 0], 1000, names=["a", "b"], seed=14)
    ours, theirs = samples.summary(), arviz.summary(arviz.from_dict(samples.posterior), round_to="none")
    columns = ["mean", "sd", "ess_bulk", "r_hat"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns], rtol=1e-9)
    assert arviz.ess(arviz.convert_to_dataset(samples.draws))["x"].to_numpy() == pytest.approx(samples.ess)
    assert ours.loc["b", "95%"] == np.quantile(samples.draws[..., 1], 0.95)


@pytest.mark.parametrize("options", [{}, {"tune": False}, {"proposal": lambda x, random: x}])
def test_chains_that_never_move_have_not_converged(options):
    samples = metropolis_hastings(lambda x: 0 if x == 1 else -math.inf, 1, 500, seed=15, **options)
    assert samples.stuck == [0, 1, 2, 3] and np.isnan([samples.r_hat, samples.ess]).all() and not samples.converged
    assert "not converged" in repr(samples)


def test_one_stuck_chain_among_many_has_not_converged():
    draws = np.random.default_rng(16).normal(size=(200, 200))
    assert judged(draws).converged
    draws[7] = 0.67  # the median distance from the median, which R-hat notices least
    assert judged(draws).r_hat < 1.01 and judged(draws).stuck == [7] and not judged(draws).converged


def test_chains_in_different_modes_have_not_converged():
    samples = metropolis_hastings(lambda x: normal(abs(x) - 1000), starts=[-1000, 1000], seed=17)
    assert samples.r_hat > 1.5 and not samples.converged


def test_one_chain_is_judged_by_its_halves():
    assert metropolis_hastings(normal, 0, chains=1, seed=18).converged
    assert judged(np.arange(1000.0)[None]).r_hat > 1.5


@pytest.mark.parametrize("draws", [1, 3, 50])
def test_short_runs_have_not_converged(draws):
    samples = metropolis_hastings(sphere, [0, 0], draws, warmup=draws - 1, seed=19)
    assert not samples.converged and len(samples.summary()) == 2


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"proposal": neighbour}])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_and_infinity_are_errors(bad, options):
    with pytest.raises(InputError, match=rf"returned {bad} at \d"):
        metropolis_hastings(lambda x: np.where(x > 1, bad, normal(x)), 0, seed=1, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_density": gamma}, "zero at the start 0.0"),
        ({"log_density": gamma, "start": None, "starts": [1, -2]}, "zero at the start -2.0"),
        ({"log_density": lambda x: math.nan}, "returned nan at 0.0"),
        ({"log_density": lambda x: 0 if x < 1 else None}, "one real number, and returned None"),
        ({"log_density": lambda x: x < 1}, "one real number, and returned True"),
        ({"log_density": lambda x: 0}, "no finite integral"),
        ({"log_density": 3}, "must be a function"),
        ({"log_density": sphere, "vectorized": True}, "each of the 4 chains"),
        ({"start": [0, 0]}, "Sum the terms"),
        ({"start": [[0, 0]]}, r"shape \(1, 2\)"),
        ({"start": []}, r"shape \(0,\)"),
        ({"start": math.nan}, "finite numbers"),
        ({"start": "a"}, "text with a proposal"),
        ({"start": None}, "either start"),
        ({"starts": [0, 1]}, "either start"),
        ({"start": None, "starts": [[0], [0, 1]]}, "one length"),
        ({"start": None, "starts": [0, 1], "chains": 3}, "3 chains, and 2 starts"),
        ({"draws": 0}, "draws must"),
        ({"chains": 1.5}, "chains must"),
        ({"warmup": -1}, "warmup must"),
        ({"thin": 0}, "thin must"),
        ({"seed": -1}, "seed must"),
        ({"tune": 500}, "True or False"),
        ({"names": ["a", "b"]}, "one for each coordinate"),
        ({"step": 0}, "positive and finite"),
        ({"step": [1, 1]}, r"shape is \(2,\)"),
        ({"log_density": sphere, "start": [0, 0], "step": [[1, 2], [2, 1]]}, "positive definite"),
        ({"log_density": sphere, "start": [0, 0], "step": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"log_proposal": max}, "none was given"),
        ({"proposal": neighbour, "step": 1}, "only one of them"),
        ({"proposal": lambda x, random: (x, 0.0)}, "finite state like 0"),
        ({"proposal": lambda x, random: math.nan}, "finite state like 0"),
        ({"proposal": neighbour, "log_proposal": lambda x, y: -math.inf}, "impossible"),
        ({"proposal": neighbour, "log_proposal": lambda x, y: math.nan}, "log_proposal returned nan"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        metropolis_hastings(**{"log_density": normal, "start": 0, "seed": 1} | options)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_the_finite_chain_is_in_detailed_balance(form):
    random = np.random.default_rng(20)
    weights, offers = random.random(12), random.random((12, 12)) * (random.random((12, 12)) < 0.7)
    offers /= offers.sum(axis=1, keepdims=True)
    chain = metropolis_chain(weights, proposal=form(offers))
    flow, offered = weights[:, None] * dense(chain), weights[:, None] * offers
    assert np.abs(flow - flow.T).max() < 1e-15
    assert np.abs(np.triu(flow - np.minimum(offered, offered.T), 1)).max() < 1e-15
    assert chain.stationary().to_numpy() == pytest.approx(weights / weights.sum(), abs=1e-12)


def test_a_sparse_proposal_gives_a_sparse_chain():
    count = 200_000
    ring = sparse.diags_array([0.5] * 4, offsets=[1, -1, count - 1, 1 - count], shape=(count, count))
    matrix = metropolis_chain(1 + np.arange(count) % 2, proposal=ring).matrix
    assert matrix.nnz == 2.5 * count and matrix[:2, :3].toarray().tolist() == [[0, 0.5, 0], [0.25, 0.5, 0.25]]


def test_the_gap_of_uniform_proposals():
    """That of an independence sampler is the least ratio of proposal to target (Liu, 1996)."""
    assert metropolis_chain([1, 2, 3, 4]).spectral_gap() == pytest.approx(0.25 / 0.4)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ({"a": 1, "b": 3}, {}),
        (pd.Series({"b": 3, "a": 1}), {"states": ["a", "b"]}),
        ([-5000, math.log(3) - 5000], {"states": ["a", "b"], "log": True}),
        ({"a": 0, "b": math.log(3)}.get, {"states": iter("ab")}),
    ],
)
def test_forms_of_finite_target(target, options):
    found = metropolis_chain(target, **options).stationary()
    assert found.index.tolist() == ["a", "b"] and found.tolist() == pytest.approx([0.25, 0.75])


def test_a_labelled_proposal_is_aligned():
    offers = pd.DataFrame([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2], [0.3, 0.3, 0.4]], list("abc"), list("abc"))
    found = metropolis_chain({"a": 1, "b": 2, "c": 3}, proposal=offers.loc[list("bca"), list("cab")])
    assert np.array_equal(dense(found), dense(metropolis_chain([1, 2, 3], proposal=offers.to_numpy())))


def test_states_of_weight_zero_are_left_for_good():
    found = metropolis_chain([0, 0, 1], proposal=sparse.csr_array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]))
    assert dense(found).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1]]


def test_rounding_does_not_make_a_periodic_chain_aperiodic():
    across = np.add.outer(np.arange(14), np.arange(14)) % 2 / 7
    assert metropolis_chain(np.ones(14), proposal=across).period == 2


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ({"a": 1, "b": -1}, {}, "'b' has the weight -1.0. If these are logarithms"),
        ([0, math.inf], {"log": True}, "1 has the log-weight inf"),
        ([1, math.nan], {}, "weight nan"),
        ([0, 0], {}, "every state has weight zero"),
        ([[1, 2]], {}, "one weight for each state"),
        (normal, {}, "needs states"),
        (normal, {"states": 5}, "list of states"),
        ([1, 2], {"states": ["a"]}, "2 states, and 1 names"),
        ({"a": 1, "b": 2}, {"states": ["a", "c"]}, "'c' is not a state"),
        ([1, 2], {"proposal": np.eye(3)}, "each of 2 states"),
        ([1, 2], {"proposal": [[1, 0], [1, 1]]}, "proposal: row 1 sums to 2"),
        (np.ones(20_000), {}, "sparse proposal"),
    ],
)
def test_bad_finite_input(target, options, message):
    with pytest.raises(InputError, match=message):
        metropolis_chain(target, **options)
