import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import quantecon
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from crawlrank import ConvergenceError, InputError, MarkovChain
from crawlrank.graphs.markov.analysis import elimination
from tests.graphs.rank.test_pagerank import graph_of, problems
from tests.oracles import period_by_powers, transitions

WEATHER = [[0.70, 0.25, 0.05], [0.35, 0.40, 0.25], [0.20, 0.45, 0.35]]


def scaled(weights):
    return sparse.diags_array(1 / weights.sum(axis=1)) @ weights


def scattered(size, seed=0, degree=4):
    """A ring with random further moves."""
    random, rows = np.random.default_rng(seed), np.arange(size).repeat(degree)
    columns = np.where(np.arange(len(rows)) % degree, random.integers(size, size=len(rows)), (rows + 1) % size)
    return scaled(sparse.csr_array((random.random(len(rows)) + 0.1, (rows, columns))))


def ladder(up, down):
    """A birth-death chain."""
    return sparse.diags_array([down, 1 - np.r_[up, 0] - np.r_[0, down], up], offsets=[-1, 0, 1], format="csr")


@st.composite
def matrices(draw):
    size = draw(st.integers(1, 9))
    rows = [
        draw(st.dictionaries(st.integers(0, size - 1), st.integers(1, 9), min_size=1, max_size=3)) for _ in range(size)
    ]
    return scaled(np.array([[row.get(column, 0.0) for column in range(size)] for row in rows]))


def test_weather_and_cities():
    chain = MarkovChain(WEATHER, ["sun", "cloud", "rain"], "rain")
    assert chain.stationary().to_dict() == pytest.approx({"sun": 1 / 2, "cloud": 1 / 3, "rain": 1 / 6}, abs=1e-15)
    assert (chain.second_eigenvalue(), chain.spectral_gap()) == pytest.approx((0.4386, 0.5614), abs=1e-4)
    assert list(chain.mean_return_times()) == pytest.approx([2, 3, 6])
    assert list(chain.distribution(1)) == pytest.approx(WEATHER[2])
    assert list(chain.distribution(10**30)) == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=1e-14)
    assert chain.log_probability(["rain", "sun", "cloud"]) == pytest.approx(math.log(0.2 * 0.25))
    assert (chain.log_probability(["sun"]), chain.log_probability(["sun"], given_start=True)) == (-math.inf, 0)
    two = MarkovChain([[0.3, 0.4, 0.3], [0.2, 0.1, 0.7], [0.4, 0.4, 0.2]]).n_step(2)
    assert two.to_numpy() == pytest.approx(np.array([[0.29, 0.28, 0.43], [0.36, 0.37, 0.27], [0.28, 0.28, 0.44]]))


def test_a_cycle_and_one_self_loop():
    cycle = MarkovChain(np.roll(np.eye(3), -1, axis=1), "abc")
    assert (cycle.period, cycle.is_primitive, cycle.cyclic_classes) == (3, False, [["a"], ["c"], ["b"]])
    assert list(cycle.stationary()) == pytest.approx([1 / 3] * 3)
    assert (cycle.mixing_time(), cycle.spectral_gap()) == (math.inf, 0)
    assert cycle.distribution(10**20, "a")["c"] == 1
    assert MarkovChain([[0.5, 0.5, 0], [0, 0, 1], [1, 0, 0]]).is_primitive


def test_crossings_far_below_rounding():
    chain = MarkovChain([[1, 1e-17], [2e-17, 1]])
    assert list(chain.stationary()) == pytest.approx([2 / 3, 1 / 3], rel=1e-15)
    assert chain.spectral_gap() == pytest.approx(3e-17, rel=1e-12, abs=0)
    assert chain.hitting_times(1)[0] == pytest.approx(1e17)
    assert chain.mixing_time() == pytest.approx(math.log(8 / 3) / 3e-17)


def test_published_chains(data):
    known = json.loads((data / "markov/references.json").read_text())
    courtois = MarkovChain(np.loadtxt(data / "markov/courtois.csv", delimiter=","))
    assert list(courtois.stationary()) == pytest.approx(known["courtois"]["computed_here_pi_exact_rational"], rel=1e-14)
    assert courtois.hitting_times(2)[0] == pytest.approx(known["courtois"]["mean_first_passage_0_to_2"], abs=0.005)
    for eps in known["nearly_decomposable_3"]["eps"]:
        chain = MarkovChain([[0.5 - eps, 0.5, eps], [0.5, 0.5 - eps, eps], [eps, eps, 1 - 2 * eps]])
        assert list(chain.stationary()) == pytest.approx([1 / 3] * 3, rel=1e-15)
    facts = known["jarvis_shier_reducible"]
    chain = MarkovChain([np.isin(range(6), row) / len(row) for row in facts["successors_uniform"]])
    assert sorted(chain.communicating_classes) == sorted(facts["communication_classes"])
    assert (chain.absorbing_states, chain.transient_states, chain.is_aperiodic) == ([0], [2, 3, 5], True)
    assert np.array(chain.stationary_distributions()[::-1]) == pytest.approx(np.array(facts["stationary"]))
    with pytest.raises(InputError, match="2 closed classes, such as those of 1 and 0"):
        chain.stationary()


def check_against_dense(chain, matrix):
    """Everything that a chain says, against QuantEcon and plain linear algebra."""
    theirs, size = quantecon.MarkovChain(matrix), len(matrix)
    assert sorted(chain.communicating_classes) == sorted(each.tolist() for each in theirs.communication_classes)
    assert sorted(chain.closed_classes) == sorted(each.tolist() for each in theirs.recurrent_classes)
    assert (chain.period, chain.is_irreducible) == (theirs.period, theirs.is_irreducible)
    assert chain.is_primitive == (np.linalg.matrix_power(matrix > 0, size**2)).all()
    table = chain.classes
    for members in chain.communicating_classes:
        inner, phases = matrix[np.ix_(members, members)], table["cyclic_class"].to_numpy()[members]
        assert table["period"].fillna(0)[members[0]] == (period := period_by_powers(inner))
        assert all((phases[s] + 1) % period == phases[t] for s, t in zip(*inner.nonzero(), strict=True))
    ours = sorted(chain.stationary_distributions(), key=lambda shares: (shares > 0).argmax())
    assert np.array(ours) == pytest.approx(
        np.array(sorted(theirs.stationary_distributions, key=lambda row: (row > 0).argmax())), abs=1e-9
    )
    assert chain.n_step(5).to_numpy() == pytest.approx(np.linalg.matrix_power(matrix, 5))
    assert chain.distribution(2, 0).to_numpy() == pytest.approx((matrix @ matrix)[0])
    path = chain.sample(20, seed=1)
    assert chain.log_probability(path) == pytest.approx(np.log(matrix[path[:-1], path[1:]]).sum() - np.log(size))

    if open_ := chain.transient_states:
        staying = np.eye(len(open_)) - matrix[np.ix_(open_, open_)]
        ends = np.array([matrix[np.ix_(open_, members)].sum(axis=1) for members in chain.closed_classes]).T
        assert chain.absorption_probabilities().to_numpy()[open_] == pytest.approx(
            np.linalg.solve(staying, ends), abs=1e-9
        )
        assert chain.absorption_times().to_numpy()[open_] == pytest.approx(
            np.linalg.solve(staying, np.ones(len(open_)))
        )
    stopped = np.vstack([np.eye(size)[0], matrix[1:]])
    reach = np.linalg.matrix_power(stopped + np.eye(size) > 0, size)
    sure = np.flatnonzero(~reach[:, ~reach[:, 0]].any(axis=1))[1:]
    times = np.r_[0, np.full(size - 1, np.inf)]
    times[sure] = np.linalg.solve(np.eye(len(sure)) - matrix[np.ix_(sure, sure)], np.ones(len(sure)))
    assert chain.hitting_times(0).to_numpy() == pytest.approx(times)
    if size > 1:
        assert abs(chain.second_eigenvalue()) == pytest.approx(np.sort(np.abs(np.linalg.eigvals(matrix)))[-2], abs=0.05)


@given(matrices(), st.sampled_from([np.asarray, sparse.coo_array]))
def test_random_chains(matrix, form):
    check_against_dense(chain := MarkovChain(form(matrix)), matrix)
    if len(chain.closed_classes) == 1 and chain.is_aperiodic:
        steps, limit = chain.mixing_time(0.013), chain.stationary().to_numpy()
        before, after = (
            np.abs(np.linalg.matrix_power(matrix, n) - limit).sum(axis=1).max() / 2 for n in (max(steps - 1, 0), steps)
        )
        assert steps.exact and after <= 0.013 and (before > 0.013 or steps == 0)


@given(problems(), st.sampled_from([None, 0.85, 0.0]), st.sampled_from(["teleport", "uniform"]))
def test_a_graphs_chain_is_its_surfer(problem, damping, dangling):
    pages, links, weighted, seeds = problem
    links = (
        [(source, target, weight and 1 + weight % 3) for source, target, weight in links[:pages]]
        if weighted
        else links[:pages]
    )
    graph, teleport = (
        graph_of(pages, links, weighted),
        np.array([(seeds or {page: 1}).get(page, 0) for page in range(pages)]),
    )
    follow = transitions(pages, links, teleport if dangling == "teleport" else np.ones(pages)).astype(float)
    matrix = follow if damping is None else damping * follow + (1 - damping) * teleport / teleport.sum()
    check_against_dense(chain := MarkovChain(graph, damping=damping, seeds=seeds, dangling=dangling), matrix)
    if damping is not None:
        assert chain.stationary().to_dict() == graph.pagerank(damping, seeds=seeds, dangling=dangling).scores.to_dict()


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csr_array.toarray])
def test_elimination_across_rounds_and_panels_keeps_every_digit(form):
    matrix = sparse.block_diag([scattered(400, 1), scattered(300, 2)], "lil")
    matrix[0, 400], matrix[400, 0] = 1e-200, 3e-200
    chain = MarkovChain(form(matrix.tocsr()))
    assert chain.stationary().to_numpy() == pytest.approx(quantecon.gth_solve(matrix.toarray()), rel=1e-12, abs=0)
    matrix = scattered(700)
    expected = np.linalg.solve(np.eye(699) - matrix.toarray()[1:, 1:], np.ones(699))
    assert MarkovChain(form(matrix)).hitting_times(0).to_numpy()[1:] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("size", [150, 3000, 50_000])
@pytest.mark.parametrize("flip", [1, -1])
def test_a_long_queue_whose_far_end_underflows(size, flip):
    matrix = ladder(np.full(size - 1, 0.001), np.full(size - 1, 0.5))
    found = MarkovChain(matrix[::flip, ::flip]).stationary().to_numpy()[::flip]
    assert found[:100] == pytest.approx(0.998 * 0.002 ** np.arange(100), rel=1e-12, abs=0)


def test_two_wells_are_weighed_or_refused_and_never_guessed():
    def wells(side):
        uphill = np.r_[np.full(side, 1e-5), np.full(side, 0.4)]
        return ladder(uphill, uphill[::-1])

    for matrix in wells(90).toarray(), wells(1000):
        assert list(MarkovChain(matrix).stationary().iloc[[0, -1]]) == pytest.approx([0.5, 0.5], rel=1e-4)
    with pytest.raises(ConvergenceError, match="cannot follow"):
        MarkovChain(wells(20_000)).stationary()


def test_gamblers_ruin_on_a_long_path():
    size = 20_001
    chain = MarkovChain(ladder(np.r_[0, np.full(size - 2, 0.5)], np.r_[np.full(size - 2, 0.5), 0]))
    money = np.arange(size)
    assert chain.absorption_probabilities()[size - 1].to_numpy() == pytest.approx(money / (size - 1), rel=1e-10)
    assert chain.absorption_times().to_numpy() == pytest.approx(money * (size - 1 - money), rel=1e-10)
    assert sparse.issparse(chain.n_step(2)) and chain.n_step(2)[5, 7] == 0.25


@pytest.mark.parametrize("sides", [1, 2])
def test_a_large_chain_is_iterated_to_a_bound_that_holds(sides):
    """On a symmetric matrix of weights, the answer is each row's share of them."""
    weights = scattered(40_000)
    weights = (
        weights + weights.T if sides == 1 else sparse.block_array([[None, weights], [weights.T, None]], format="csr")
    )
    chain = MarkovChain(scaled(weights))
    found, exact = chain.stationary(), weights.sum(axis=1) / weights.sum()
    assert (found.attrs["method"], chain.period) == ("iteration", sides)
    assert np.abs(found - exact).sum() <= found.attrs["error_bound"] <= 1e-8 and found.attrs["residual"] < 1e-12
    if sides == 1:
        assert 1 + chain.matrix[[0]] @ chain.hitting_times(0).to_numpy() == pytest.approx(1 / exact[0], rel=1e-6)
        assert not chain.mixing_time().exact and "estimate" in str(chain.mixing_time())


def test_a_small_residual_is_not_taken_for_accuracy(monkeypatch):
    monkeypatch.setattr(elimination, "MAX_DENSE", 300)
    monkeypatch.setattr("crawlrank.graphs.markov.analysis.stationary.WORK", 1e8)
    matrix = sparse.block_diag([scattered(2500, 1), scattered(2500, 2)], "lil")
    matrix[0, 2500], matrix[2500, 0] = 1e-15, 9e-15
    with pytest.raises(ConvergenceError, match="can be proven"):
        MarkovChain(matrix).stationary()


def test_the_second_eigenvalue_of_a_large_chain():
    """Two mirrored halves that swap with chance 0.02 have the eigenvalue 0.96."""
    chain = MarkovChain(sparse.kron([[0.98, 0.02], [0.02, 0.98]], scattered(1500)))
    assert chain.second_eigenvalue() == pytest.approx(0.96, abs=1e-7)


def test_samples_are_seeded_and_follow_the_matrix():
    chain = MarkovChain(WEATHER, ["sun", "cloud", "rain"])
    path = chain.sample(300_000, seed=5, start="rain")
    assert path[0] == "rain" and (path == chain.sample(300_000, seed=5, start="rain")).all()
    assert (pd.crosstab(path[:-1], path[1:], normalize="index") - chain.matrix).abs().max(axis=None) < 0.006


def test_frames_are_aligned_by_label():
    frame = pd.DataFrame([[Fraction(1, 4), Fraction(3, 4)], [1, 0]], ["a", "b"], ["b", "a"])
    assert MarkovChain(frame).matrix.to_numpy().tolist() == [[0.75, 0.25], [0, 1]]
    assert MarkovChain(frame, ["b", "a"]).matrix.to_numpy().tolist() == [[1, 0], [0.25, 0.75]]
    assert list(MarkovChain(pd.DataFrame(WEATHER, columns=list("xyz"))).states) == list("xyz")
    assert MarkovChain(WEATHER, [(0, 0), (0, 1), (1, 1)], (0, 1)).hitting_times((0, 1)).iloc[1] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.transpose(WEATHER), "abc"), r"row 'a' sums to 1\.25, not 1\. Its columns do total 1"),
        ((sparse.csr_array([[1.0, 0], [0, 0]]),), "row 1 sums to 0"),
        (([[1.5, -0.5], [0, 1]],), "row 0 holds -0.5"),
        (([[1, 0], [np.nan, 1]],), "row 1 holds nan"),
        (([[0.5, 0.5]],), "square"),
        (([[1], [0, 1]],), "rows of one length"),
        ((WEATHER, "aab"), "two states are named 'a'"),
        ((WEATHER, None, [0.5, 0.1, 0.1]), "sums to 0.7"),
        ((WEATHER, ["sun", "cloud", "rain"], "sunn"), "Did you mean 'sun'"),
    ],
)
def test_bad_chains_are_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        MarkovChain(*arguments)
