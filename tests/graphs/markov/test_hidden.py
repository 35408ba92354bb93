import itertools
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import logsumexp

from crawlrank import HiddenMarkovModel, InputError
from crawlrank.graphs.markov.hidden import trellis

KINDS = ["categorical", "numbers", "diagonal", "full"]
STICKY, ONE_WAY = [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5], [0, 1]]
NORMALS = {"means": [0, 5], "variances": [1, 1]}
WEATHER = HiddenMarkovModel(
    [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]], ["rain", "sun"], ["walk", "shop", "clean"]
)


def random_model(kind, count, seed):
    random = np.random.default_rng(seed)
    roots = random.normal(size=(count, 3, 3))
    emissions = {
        "categorical": random.dirichlet(np.ones(6), count),
        "numbers": {"means": random.normal(0, 3, count), "variances": random.uniform(0.5, 2, count)},
        "diagonal": {"means": random.normal(0, 2, (count, 3)), "variances": random.uniform(0.5, 2, (count, 3))},
        "full": {"means": random.normal(0, 2, (count, 3)), "covariances": roots @ roots.mT + np.eye(3)},
    }[kind]
    return HiddenMarkovModel(random.dirichlet(np.ones(count)), random.dirichlet(np.ones(count), count), emissions)


def peer(model, kind, **options):
    count = len(model.states)
    if kind == "categorical":
        theirs = hmm.CategoricalHMM(count, n_features=len(model.symbols), init_params="", **options)
        theirs.emissionprob_ = np.array(model.emissions)
    else:
        theirs = hmm.GaussianHMM(count, "full" if kind == "full" else "diag", covars_prior=0, init_params="", **options)
        means, spreads = map(np.array, model.emissions.values())
        theirs.means_ = means.reshape(count, -1)
        theirs.covars_ = spreads if kind == "full" else spreads.reshape(count, -1)
    theirs.startprob_, theirs.transmat_ = np.array(model.initial), np.array(model.transitions)
    return theirs


def path_logs(model, sequence, paths):
    """The log probability of each path together with the sequence, from the definition."""
    with np.errstate(divide="ignore"):
        if model.symbols is None:
            means, variances = map(np.array, model.emissions.values())
            emitted = stats.norm.logpdf(sequence, means[paths], np.sqrt(variances[paths]))
        else:
            emitted = np.log(model.emissions.to_numpy()[paths, sequence])
        moved = np.log(model.transitions.to_numpy()[paths[:, :-1], paths[:, 1:]])
        return np.log(model.initial.to_numpy()[paths[:, 0]]) + moved.sum(axis=1) + emitted.sum(axis=1)


def assert_never_falls(history):
    assert np.isfinite(history).all()
    assert np.diff(history).min() >= -1e-7 * max(np.abs(history).max(), 1)


def test_published_example(data):
    known = json.loads((data / "markov/references.json").read_text())["hmm_rainy_sunny"]
    model = HiddenMarkovModel(known["start"], known["trans"], known["emit"])
    states, log_probability = model.viterbi(known["obs"])
    assert states.tolist() == known["viterbi_path"]
    assert np.exp(log_probability) == pytest.approx(known["viterbi_prob"], rel=1e-12)
    assert_allclose(model.posteriors(known["obs"]), known["posteriors"], atol=1e-7)  # published to 7 good digits


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("count", "steps"), [(1, 5), (3, 1), (6, 300), (16, 8192), (17, 9000), (260, 270)])
def test_inference_agrees_with_hmmlearn(kind, count, steps):
    model = random_model(kind, count, steps)
    sequence = model.sample(steps, seed=1).observations.to_numpy()
    theirs, column = peer(model, kind, implementation="scaling"), sequence.reshape(steps, -1)
    likelihood, posteriors = theirs.score_samples(column)
    assert model.log_likelihood(sequence) == pytest.approx(likelihood, rel=1e-12)
    assert_allclose(model.posteriors(sequence), posteriors, atol=1e-11)
    (states, log_probability), (expected, path) = model.viterbi(sequence), theirs.decode(column)
    assert log_probability == pytest.approx(expected, rel=1e-12)
    if kind == "categorical":  # repeated symbols let paths tie
        assert path_logs(model, sequence, states.to_numpy()[None])[0] == pytest.approx(expected, rel=1e-12)
    else:
        assert states.tolist() == path.tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_training_agrees_with_hmmlearn(kind, monkeypatch):
    monkeypatch.setattr(trellis, "BLOCK_CELLS", 0)  # blocks of 256 steps, which these lengths end on and straddle
    lengths, truth, start = [256, 1, 700, 67, 2, 300], random_model(kind, 5, 1), random_model(kind, 5, 2)
    sequences = [truth.sample(length, seed=length).observations.to_numpy() for length in lengths]
    column = np.concatenate(sequences).reshape(sum(lengths), -1)
    theirs = peer(start, kind, n_iter=4, tol=-np.inf).fit(column, lengths)
    training = start.fit([*sequences, sequences[0][:0]], max_iterations=4, tol=None)
    ours = peer(training.model, kind)
    assert_allclose(training.history, [*theirs.monitor_.history, theirs.score(column, lengths)], rtol=1e-11)
    for name in ["startprob_", "transmat_", *(["emissionprob_"] if kind == "categorical" else ["means_", "_covars_"])]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    assert not training.converged
    assert start.log_likelihood(sequences[0]) == random_model(kind, 5, 2).log_likelihood(sequences[0])


@st.composite
def harsh_cases(draw):
    """Short sequences under models with zeros, with probabilities whose products underflow, or with far outliers."""
    count, steps = draw(st.integers(1, 5)), draw(st.integers(1, 5))

    def values(choices, size):
        return np.array(draw(st.lists(st.sampled_from(choices), min_size=size, max_size=size)))

    def rows(height, width):
        choices = [0, 0, 1e-310, 1e-270, 1e-240, 1e-130, 1e-95, 1e-20, 0.3, 1][draw(st.sampled_from([0, 0, 6])) :]
        weights = values(choices, height * width).reshape(height, width)
        weights[np.arange(height), values(range(width), height)] = 1
        return weights / weights.sum(axis=1, keepdims=True)

    if draw(st.booleans()):
        emissions, sequence = rows(count, 3), values(range(3), steps)
    else:
        emissions = {"means": values([-40, 0, 1, 35], count), "variances": values([0.5, 1, 9], count)}
        sequence = values([-300, -40, 0.0, 0.5, 17, 35, 100], steps)
    return HiddenMarkovModel(rows(1, count)[0], rows(count, count), emissions), sequence


@settings(max_examples=400)
@given(harsh_cases())
def test_agrees_with_enumerating_every_path(case):
    model, sequence = case
    count = len(model.states)
    paths = np.array([*itertools.product(range(count), repeat=len(sequence))])
    logs = path_logs(model, sequence, paths)
    if logs.max() == -np.inf:
        assert model.log_likelihood(sequence) == -np.inf
        for method in (model.viterbi, model.posteriors, model.fit):
            with pytest.raises(InputError, match="impossible"):
                method(sequence)
        return
    assert model.log_likelihood(sequence) == pytest.approx(logsumexp(logs), rel=1e-12, abs=1e-12)
    states, log_probability = model.viterbi(sequence)
    assert_allclose([log_probability, *path_logs(model, sequence, states.to_numpy()[None])], logs.max(), 1e-12, 1e-12)
    weights, moves = np.exp(logs - logsumexp(logs)), np.zeros((count, count))
    assert_allclose(model.posteriors(sequence), [np.bincount(step, weights, count) for step in paths.T], atol=1e-9)
    np.add.at(moves, (paths[:, :-1], paths[:, 1:]), weights[:, None])
    trained = model.fit(sequence, max_iterations=1).model.transitions.to_numpy()
    assert_allclose(trained * moves.sum(axis=1, keepdims=True), moves, atol=1e-9)


@settings(max_examples=150)
@given(harsh_cases(), st.integers(0, 99))
def test_training_never_lowers_the_likelihood(case, seed):
    model, _ = case
    sequences = [model.sample(length, seed=seed + length).observations for length in (1, 3, 12)]
    training = model.fit(sequences, max_iterations=8, tol=None)
    assert_never_falls(training.history)
    assert sum(map(training.model.log_likelihood, sequences)) == pytest.approx(training.log_likelihood, abs=1e-6)


def test_ten_million_steps_in_constant_memory():
    model = HiddenMarkovModel(None, STICKY, [[0.25, 0.75], [0.25, 0.75]])
    sequence = np.resize(np.array([0, 1], np.uint8), 10**7)
    model.log_likelihood(sequence[:9])
    tracemalloc.start()
    found, peak = model.log_likelihood(sequence), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(5e6 * np.log(0.25 * 0.75), rel=1e-13)
    assert peak < 3e6
    assert model.viterbi(sequence).log_probability == pytest.approx(found + np.log(0.5 / 0.9) + 1e7 * np.log(0.9))


def test_a_state_that_underflowed_is_later_the_only_one():
    model, steps = HiddenMarkovModel(0, ONE_WAY, [[0.01, 0.99], [1, 0]]), 100_000
    sequence = np.r_[np.zeros(steps, int), 1]
    expected = steps * np.log(0.5 * 0.01) + np.log(0.99)
    assert model.log_likelihood(sequence) == pytest.approx(expected, rel=1e-10)
    assert model.viterbi(sequence).log_probability == pytest.approx(expected, rel=1e-10)
    assert_allclose(model.posteriors(sequence)[0], 1, atol=1e-12)
    trained = model.fit(sequence).model
    assert_allclose(trained.transitions, np.eye(2), atol=1e-12)
    assert_allclose(trained.emissions, [[steps / (steps + 1), 1 / (steps + 1)], [1, 0]], atol=1e-12)


def test_a_state_that_underflowed_draws_level():
    model = HiddenMarkovModel([0.3, 0.7], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
    sequence = np.repeat([0, 1], 2000)
    assert model.log_likelihood(sequence) == pytest.approx(2000 * np.log(0.09), rel=1e-12)
    assert_allclose(model.posteriors(sequence), np.tile([0.3, 0.7], (4000, 1)), atol=1e-8)


@pytest.mark.parametrize("outlier", [1e3, 1e12])
def test_an_outlier_leaves_later_steps_exact(outlier):
    model, rest = HiddenMarkovModel(None, STICKY, NORMALS), [2.4, 0.1, 0.3, 2.6, 4.0, 5.0]
    after = HiddenMarkovModel(STICKY[1], STICKY, NORMALS)
    expected = np.log(0.5) + stats.norm.logpdf(outlier, 5) + after.log_likelihood(rest)
    assert model.log_likelihood([outlier, *rest]) == pytest.approx(expected, rel=1e-14)
    assert_allclose(model.posteriors([outlier, *rest])[1:], after.posteriors(rest), atol=1e-14)
    assert model.viterbi([outlier, *rest]).states.tolist() == [1, *after.viterbi(rest).states]


def test_an_overflowing_density_is_not_called_impossible():
    with pytest.raises(InputError, match=r"step 1 .* overflows"):
        HiddenMarkovModel(None, STICKY, NORMALS).log_likelihood([0, 1e200])


def test_an_impossible_sequence_names_its_step():
    model, sequence = HiddenMarkovModel(0, ONE_WAY, np.eye(2)), np.r_[np.zeros(40_000, int), 1, 0]
    assert model.log_likelihood(sequence) == -np.inf
    for method in (model.viterbi, model.posteriors):
        with pytest.raises(InputError, match=r"the sequence is impossible.* step 40001 "):
            method(sequence)
    with pytest.raises(InputError, match=r"sequence 2 is impossible.* step 0 "):
        model.fit([[0, 1], [], [1]])


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_sequence(kind):
    model = random_model(kind, 2, 0)
    for empty in ([], model.sample(0).observations):
        assert model.log_likelihood(empty) == 0
        assert model.viterbi(empty).states.empty and model.posteriors(empty).shape == (0, 2)


def test_states_never_left_or_never_visited_keep_their_rows():
    transitions = [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0.1, 0.1, 0.8]]
    trained = HiddenMarkovModel(0, transitions, np.eye(3)).fit([0, 0, 0, 1]).model
    assert_allclose(trained.transitions, [[2 / 3, 1 / 3, 0], *transitions[1:]])
    assert_allclose(trained.emissions, np.eye(3))
    far = HiddenMarkovModel(None, STICKY, {"means": [0, 1e6], "variances": [1, 2]}).fit([-1, 0, 4]).model
    assert_allclose([*far.emissions.values()], [[1, 1e6], [14 / 3, 2]])


@pytest.mark.parametrize("emissions", ["gaussian", "diagonal"])
@pytest.mark.parametrize(
    "sequence",
    [
        np.full(50, 0.1),
        np.zeros((50, 2)),
        np.array([[1.0, 2.0]]),
        np.r_[np.sin(np.arange(99)), 1e12],
        np.resize([0.1, 0.7], 60),
        np.sin(np.arange(200))[:, None] * [1, 3, -1e6],
    ],
    ids=["constant", "zeros", "one step", "lone outlier", "two values", "collinear"],
)
def test_a_collapsing_variance_leaves_a_valid_model(sequence, emissions):
    training = HiddenMarkovModel.guess(sequence, 3, emissions, seed=0).fit(sequence, max_iterations=15, tol=None)
    assert_never_falls(training.history)
    assert training.model.log_likelihood(sequence) == pytest.approx(training.log_likelihood)


def test_min_variance():
    trained = HiddenMarkovModel(None, STICKY, NORMALS).fit([0, 0, 0, 4, 6, 4, 6], min_variance=0.01).model
    assert_allclose(trained.emissions["variances"], [0.01, 1], rtol=1e-4)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-12)])
def test_training_does_not_depend_on_units(offset, scale):
    model = HiddenMarkovModel(None, STICKY, NORMALS)
    sequence = model.sample(500, seed=0).observations
    moved = HiddenMarkovModel(None, STICKY, {"means": [offset, offset + 5 * scale], "variances": [scale**2] * 2})
    expected = model.fit(sequence).model.emissions["variances"] * scale**2
    assert_allclose(moved.fit(offset + scale * sequence).model.emissions["variances"], expected, rtol=1e-5)


@pytest.mark.parametrize("part", ["initial", "transitions", "emissions"])
def test_only_a_fixed_part_stays(part):
    trained = WEATHER.fit(WEATHER.sample(50, seed=0).observations, fixed=part, max_iterations=2).model
    names = ["initial", "transitions", "emissions"]
    assert [name for name in names if np.allclose(getattr(trained, name), getattr(WEATHER, name))] == [part]


@pytest.mark.parametrize(
    ("kind", "emissions"),
    [
        ("categorical", pd.DataFrame([[0.8, 0.1, 0.1], [0.05, 0.15, 0.8]], columns=list("abc"))),
        ("gaussian", NORMALS),
        ("diagonal", {"means": [[0, 0], [4, 400]], "variances": [[1, 1e4], [2, 2e4]]}),
        (
            "gaussian",
            {"means": pd.DataFrame({"x": [0, 4], "y": [1, -3]}), "covariances": [[[1, 0.8], [0.8, 1]], np.eye(2)]},
        ),
    ],
)
def test_a_model_is_recovered_from_its_samples(kind, emissions):
    truth = HiddenMarkovModel(None, STICKY, emissions)
    sequences = [truth.sample(4000, seed=seed).observations for seed in range(4)]
    start, again, other = (HiddenMarkovModel.guess(sequences, ["p", "q"], kind, seed=seed) for seed in (0, 0, 1))
    assert (
        start.log_likelihood(sequences[0]) == again.log_likelihood(sequences[0]) != other.log_likelihood(sequences[0])
    )
    training = start.fit(sequences)
    assert training.converged and training.model.states.tolist() == ["p", "q"]
    assert 0 < training.log_likelihood - sum(map(truth.log_likelihood, sequences)) < 20
    assert_allclose(np.sort(np.diag(training.model.transitions)), [0.8, 0.9], atol=0.02)


def test_samples_begin_in_the_initial_distribution():
    random = np.random.default_rng(0)
    model = HiddenMarkovModel([0.9, 0.1], np.eye(2), np.eye(2), states=["a", "b"], symbols=["a", "b"])
    samples = [model.sample(2, seed=random) for _ in range(200)]
    assert all(states.tolist() == observations.tolist() for states, observations in samples)
    assert 165 < sum(states[0] == "a" for states, _ in samples) < 195
    assert WEATHER.sample(50, seed=3).observations.equals(WEATHER.sample(50, seed=3).observations)


def test_pandas_objects_are_lined_up_by_label():
    model = HiddenMarkovModel(
        WEATHER.initial[::-1], WEATHER.transitions.iloc[:, ::-1], WEATHER.emissions.iloc[::-1, ::-1]
    )
    diary = pd.Series(["walk", "shop", "clean"], pd.date_range("2024-01-01", periods=3), dtype="category")
    pd.testing.assert_frame_equal(model.posteriors(diary), WEATHER.posteriors(list(diary)).set_axis(diary.index))
    assert model.viterbi(diary).states.to_dict() == dict(zip(diary.index, ["sun", "rain", "rain"], strict=True))
    means = pd.DataFrame({"x": [0, 1], "y": [5, 9]}, ["low", "high"])
    vectors = HiddenMarkovModel("low", STICKY, {"means": means, "variances": (means + 1).iloc[::-1, ::-1]})
    expected = stats.norm.logpdf([1, 2], [0, 5], np.sqrt([1, 6])).sum()
    assert vectors.log_likelihood(pd.DataFrame({"note": ["-"], "y": [2], "x": [1]})) == pytest.approx(expected)
    with pytest.raises(InputError, match="no column 'y'"):
        vectors.log_likelihood(pd.DataFrame({"x": [1], "z": [2]}))


@pytest.mark.parametrize(
    ("symbols", "sequence"),
    [
        (None, np.array([[1], [0], [1]])),
        (None, np.array([1.0, 0.0, 1.0])),
        (None, np.array([True, False, True])),
        (None, pd.Series([1, 0, 1], dtype="Int64")),
        (None, (1, 0, 1)),
        ([1, 0], np.array([0, 1, 0])),
        ("HT", "THT"),
        ([("a", 1), ("b", 2)], [("b", 2), ("a", 1), ("b", 2)]),
    ],
)
def test_forms_of_a_sequence(symbols, sequence):
    model = HiddenMarkovModel(0, sparse.eye_array(2), [[0.25, 0.75], [1, 0]], symbols=symbols)
    assert model.log_likelihood(sequence) == pytest.approx(np.log(0.75 * 0.25 * 0.75))


def test_forms_of_many_sequences():
    rows = [["walk", "shop", "walk"], ["clean", "clean", "shop"]]
    groups = pd.DataFrame({"who": np.repeat([1, 2], 3), "did": np.ravel(rows)}).groupby("who")["did"]
    expected = sum(map(WEATHER.log_likelihood, rows))
    for sequences in (rows, np.array(rows), groups, groups.agg(list), dict(enumerate(rows)), map(tuple, rows)):
        assert WEATHER.fit(sequences, max_iterations=0).log_likelihood == pytest.approx(expected)


def test_a_model_shares_no_arrays():
    transitions, means = np.array(STICKY), np.array([0.0, 5.0])
    model = HiddenMarkovModel(None, transitions, NORMALS | {"means": means})
    expected = model.log_likelihood([0, 5])
    for values in (transitions, means, model.initial, model.transitions, *model.emissions.values()):
        values[:] = 0.5
    assert model.log_likelihood([0, 5]) == expected and model.emissions["means"].tolist() == [0, 5]


def test_the_hidden_chain():
    assert WEATHER.chain.stationary().to_dict() == pytest.approx({"rain": 4 / 7, "sun": 3 / 7})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"initial": [0.5, 0.6]}, "initial is not a distribution"),
        ({"transitions": [[1, 0]]}, "square"),
        ({"transitions": [[1, 0], [0.5, 0.4]], "states": ["a", "b"]}, "row 'b' sums to 0.9"),
        ({"transitions": pd.DataFrame(STICKY, ["a", "b"], ["a", "c"])}, "the columns of transitions"),
        ({"emissions": [[1.0]]}, "a row for each of the 2 states"),
        ({"emissions": [[1, 0], [2, -1]]}, "emissions: row 1 holds -1"),
        ({"symbols": ["x"]}, "2 columns"),
        ({"symbols": ["x", "x"]}, "two symbols are named 'x'"),
        ({"emissions": {"means": [0, 1]}}, "'variances' or 'covariances'"),
        ({"emissions": NORMALS, "symbols": "ab"}, "no symbols"),
        ({"emissions": NORMALS | {"means": [0, np.nan]}}, "mean of state 1"),
        ({"emissions": NORMALS | {"variances": [1, 0]}}, "variance of state 1"),
        ({"emissions": NORMALS | {"variances": [1]}}, r"shape \(2,\)"),
        ({"emissions": {"means": np.eye(2), "covariances": [np.eye(2), np.ones((2, 2))]}}, "matrix of state 1"),
        ({"emissions": {"means": np.eye(2), "covariances": [[[1, 0.5], [0, 1]], np.eye(2)]}}, "matrix of state 0"),
    ],
)
def test_a_bad_model_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModel(**{"initial": None, "transitions": STICKY, "emissions": np.eye(2)} | change)


@pytest.mark.parametrize(
    ("kind", "sequence", "message"),
    [
        ("categorical", np.array([0, 6]), "step 1 holds 6"),
        ("categorical", np.array([0, -1]), "step 1 holds -1"),
        ("categorical", [0.5], "step 0 holds 0.5"),
        ("categorical", np.zeros((3, 2), int), "one symbol a step"),
        ("categorical", [[0, 1], [1]], "one symbol a step"),
        ("categorical", {0, 1}, "in order"),
        ("numbers", 3.0, "in order"),
        ("numbers", [0, 1, np.nan], "step 2 holds nan"),
        ("numbers", ["high"], "must be numbers"),
        ("full", np.zeros((4, 2)), "3 numbers a step"),
    ],
)
def test_a_bad_sequence_is_refused(kind, sequence, message):
    with pytest.raises(InputError, match=message):
        random_model(kind, 2, 0).log_likelihood(sequence)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WEATHER.fit([["walk"], ["wlak"]]), "sequence 1: step 0 holds 'wlak'.*Did you mean 'walk'"),
        (lambda: WEATHER.fit([]), "no observations"),
        (lambda: WEATHER.fit(["walk"], tol=-1), "tol"),
        (lambda: WEATHER.fit(["walk"], fixed="emission"), "Did you mean 'emissions'"),
        (lambda: WEATHER.fit(["walk"], min_variance=1), "for Gaussian"),
        (lambda: random_model("full", 2, 0).fit(np.eye(3), min_variance=[1, 1]), "one for each variable"),
        (lambda: WEATHER.sample(-1), "n must be"),
        (lambda: HiddenMarkovModel.guess([0, 1], 0), "states must be"),
        (lambda: HiddenMarkovModel.guess([], 2), "no observations"),
        (lambda: HiddenMarkovModel.guess([0.5, 1.5], 2), 'emissions="gaussian"'),
        (lambda: HiddenMarkovModel.guess([0, 1], 2, "poisson"), "one of"),
    ],
)
def test_a_bad_request_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
