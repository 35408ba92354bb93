"""The examples in the docstrings of the answers that users are handed."""

import doctest

import pytest

import crawlrank
from crawlrank.graphs.questions import answer, depth, explain
from crawlrank.graphs.questions.change import compare, what_if
from crawlrank.graphs.questions.flow import sections


@pytest.mark.parametrize(
    "module", [answer, compare, depth, explain, sections, what_if], ids=lambda module: module.__name__
)
def test_the_examples_run(module):
    result = doctest.testmod(module, extraglobs={"crawlrank": crawlrank})
    assert result.attempted and not result.failed
