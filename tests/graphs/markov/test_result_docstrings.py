"""The examples of the result classes, which are not names of the package and so escape tests/test_docstrings.py."""

import doctest

import numpy as np
import pytest

import crawlrank
from crawlrank.graphs.markov.chain import FittedChain, NGramModel
from crawlrank.graphs.markov.fitting.inference import Drift
from crawlrank.graphs.markov.metropolis import Samples


@pytest.mark.parametrize("result", [FittedChain, NGramModel, Drift, Samples])
def test_the_examples_run(result):
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(result, globs={"crawlrank": crawlrank, "np": np}):
        runner.run(test)
    assert runner.tries and not runner.failures
