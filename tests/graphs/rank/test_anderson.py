import numpy as np
import pytest

from crawlrank.graphs.rank.anderson import DEPTH, Anderson


def test_the_coefficients_are_those_of_least_squares():
    changes, history, mixing = np.random.default_rng(0).normal(size=(11, 50)), np.zeros((DEPTH, 50)), Anderson()
    for count, change in enumerate(changes):
        coefficients = mixing.update(1.0, change @ change, (history @ change).tolist())
        history[count % DEPTH] = change
        recent = np.arange(count, max(count - DEPTH, 0), -1)
        expected = np.zeros(DEPTH)
        expected[recent % DEPTH] = np.linalg.lstsq((changes[recent] - changes[recent - 1]).T, change)[0]
        assert coefficients == pytest.approx(expected, abs=1e-9)


def test_a_change_that_repeats_gives_no_mixing():
    mixing = Anderson()
    assert not np.any([mixing.update(1.0, 4.0, [4.0] * DEPTH) for _ in range(6)])
