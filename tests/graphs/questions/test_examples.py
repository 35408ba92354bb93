"""The examples in the docstrings of the answers that users are handed."""

import doctest

import pytest

import crawlrank
from crawlrank.graphs.questions import answer
from crawlrank.graphs.questions.change import compare
from crawlrank.graphs.questions import depth
from crawlrank.graphs.questions import explain
from crawlrank.graphs.questions.flow import sections
from crawlrank.graphs.questions.change import what_if


@pytest.mark.parametrize(
    "module", [answer, compare, depth, explain, sections, what_if], ids=lambda module: module.__name__
)
def test_the_examples_run(module):
    result = doctest.testmod(module, extraglobs={"crawlrank": crawlrank})
    assert result.attempted and not result.failed
