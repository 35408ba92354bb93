import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from crawlrank import InputError, MarkovChain
from tests.graphs.markov.test_chain import WEATHER

texts = st.lists(st.lists(st.sampled_from("abc"), max_size=12), min_size=1, max_size=5)


@given(texts, st.integers(1, 3), st.sampled_from([0, 0.5]))
def test_a_fit_is_the_counts_and_its_probabilities_total_1(sequences, order, smoothing):
    assume(max(map(len, sequences)) > order)
    model = MarkovChain.fit(sequences, order, smoothing, states="abc")
    runs = Counter(tuple(each[at : at + order + 1]) for each in sequences for at in range(len(each) - order))
    for source, target, count, chance in model.transitions.itertuples(index=False):
        total = sum(runs[*source, symbol] for symbol in "abc")
        assert (count, chance) == (runs[*source, target], pytest.approx((count + smoothing) / (total + 3 * smoothing)))
    assert model.transitions["count"].sum() == runs.total()
    if smoothing:
        assert sum(math.exp(model.log_probability(each)) for each in product("abc", repeat=4)) == pytest.approx(1)
    elif order > 1:
        assert set(model.states) == {
            tuple(each[at : at + order]) for each in sequences for at in range(len(each) - order + 1)
        }
        assert all(
            (model.matrix.iloc[model.states.get_loc(run[:-1]), model.states.get_loc(run[1:])] > 0) for run in runs
        )


def test_markovs_own_count_of_onegin(data):
    """A text with his published numbers of vowels, consonants and pairs."""
    known = json.loads((data / "markov/references.json").read_text())["onegin"]
    changes = known["vowels"] - known["VV"]
    chain = MarkovChain.fit("V" * known["VV"] + "VC" * changes + "C" * (known["consonants"] - changes))
    found = chain.matrix.loc["V", "V"], chain.matrix.loc["C", "V"], chain.stationary()["V"]
    assert found == pytest.approx((known["p_V_after_V"], known["p_V_after_C"], known["p_vowel"]), abs=5e-4)


def test_events_are_put_in_order_and_never_joined_across_sequences():
    events = pd.DataFrame({"user": [2, 1, 1, 2, 1], "at": ["10", "10", "9", "9", "11"], "page": list("ybaxc")})
    for chain in MarkovChain.fit(events), MarkovChain.fit(events.assign(z=0), sequence="user", time="at", state="page"):
        assert chain.transitions[["source", "target"]].sum(axis=1).tolist() == ["ab", "bc", "xy"]
        assert chain.never_left == chain.absorbing_states == ["c", "y"] and chain.initial["x"] == 0.5
    for broken, message in [
        (events.assign(at=1), "order is unknown"),
        (events.assign(at="Monday"), "neither a number nor"),
        (events.assign(page=None), "a state is missing"),
        (events.assign(z=0), "name the columns"),
    ]:
        with pytest.raises(InputError, match=message):
            MarkovChain.fit(broken)


def test_smoothing_a_large_vocabulary_stays_sparse():
    chain = MarkovChain.fit(np.arange(200_000) % 50_000, smoothing=0.001)
    assert chain.is_primitive and chain.stationary().to_numpy() == pytest.approx(2e-5, rel=0.05)
    assert chain.distribution(1, 0)[[1, 2]].tolist() == pytest.approx([4.001 / 54, 0.001 / 54])


@pytest.mark.parametrize("smoothing", [0, 30])
def test_an_n_gram_model_samples_what_it_predicts(smoothing):
    model = MarkovChain.fit("aabcaabbacabccaab" * 20, 2, smoothing)
    again = MarkovChain.fit(model.sample(200_000, seed=0, start="ab"), 2)
    assert all((again.predict(context) - model.predict(context)).abs().max() < 0.02 for context in again.states)


def test_an_n_gram_sample_opens_anew_at_a_dead_end():
    assert "".join(MarkovChain.fit("abcd", 2).sample(10, seed=0)) == "abcdabcdab"


def test_drift_is_a_contingency_test_for_each_state():
    shifted = [[0.6, 0.35, 0.05], *WEATHER[1:]]
    before, same, after = (
        MarkovChain(matrix).sample(5000, seed) for seed, matrix in enumerate((WEATHER, WEATHER, shifted))
    )
    found = MarkovChain.drift(before, after)
    tables = [[np.bincount(path[1:][path[:-1] == state]) for path in (before, after)] for state in range(3)]
    assert (found.statistic, found.df) == (pytest.approx(sum(chi2_contingency(table).statistic for table in tables)), 6)
    assert found.p_value < 1e-6 < 0.01 < MarkovChain.drift(before, same).p_value
    assert found.states.index[0] == 0 and found.reliable and not MarkovChain.drift(before[:20], after[:20]).reliable


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_true_order_has_the_lowest_bic(order):
    path = (np.random.default_rng(order).random(5000) < 0.2).astype(int)
    for step in range(order, len(path)) if order else ():
        path[step] ^= path[step - order]
    table = MarkovChain.compare_orders(path)
    assert table["bic"].idxmin() == order and list(table["parameters"]) == [1, 2, 4, 8]
    assert table["log_likelihood"][3] == pytest.approx(MarkovChain.fit(path, 3).log_probability(path, given_start=True))


def test_sequences_and_times_may_stand_in_the_index_or_in_groups():
    events = pd.DataFrame({"user": [1, 2, 1, 2], "when": [1, 1, 2, 2], "state": list("acbd")})
    indexed = events.set_index(["user", "when"])
    for data in indexed, indexed["state"], events.groupby("user")["state"], {1: "ab", 2: "cd"}:
        assert MarkovChain.fit(data).transitions[["source", "target"]].sum(axis=1).tolist() == ["ab", "cd"]
    newest_first = pd.DataFrame({"state": ["b", "a"]}, pd.to_datetime(["2026-01-02", "2026-01-01"]))
    assert MarkovChain.fit(newest_first).never_left == MarkovChain.fit(newest_first["state"]).never_left == ["b"]


def test_states_that_are_only_partly_a_frames_labels_are_refused():
    frame = pd.DataFrame([[0.9, 0.1], [0.5, 0.5]], ["sun", "cloud"], ["sun", "cloud"])
    with pytest.raises(InputError, match="'cloudy' is not a state"):
        MarkovChain(frame, ["cloudy", "sun"])
    assert MarkovChain(frame, ["x", "y"]).matrix.loc["x", "x"] == 0.9
