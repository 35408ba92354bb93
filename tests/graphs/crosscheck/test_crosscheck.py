"""The cross-check must pass right results, and fail each kind of wrong one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlrank import CheckError, Graph
from crawlrank.graphs.crosscheck.sample import draw_sample
from crawlrank.graphs.crosscheck.verdict import judge
from tests.graphs.rank.test_pagerank import graph_of, problems
from tests.oracles import random_links


class Case:
    def __init__(self, graph, seeds=None, **options):
        self.ranking = graph.pagerank(seeds=seeds, **options)
        solution = self.ranking._solution
        block_graph = graph._block_graph
        self.structure, self.jumps, self.scores = block_graph.structure, solution.jumps, solution.scores
        self.sample = draw_sample(block_graph.blocks, block_graph.outflow, self.structure, solution.ranked)

    def judge(self, scores=None, **changes):
        scores = self.scores if scores is None else scores
        return judge(self.sample, self.structure._replace(**changes), scores, self.jumps, self.ranking.error_bound, str)

    def changed(self, field, index, value):
        array = getattr(self.structure, field).copy()
        array[index] = value
        return {field: array}


@pytest.fixture(scope="module", params=[300, 80_000], ids=["whole", "sampled"])
def case(request):
    pages = request.param
    ring = pd.DataFrame(
        {"source": pages + np.array([0, 1, 2, -7]), "target": pages + np.array([1, 2, 0, 0]), "weight": 1.0}
    )
    return Case(Graph.from_edges(pd.concat([random_links(pages, 6 * pages, weighted=True), ring]), nodes=range(pages)))


def test_right_results_pass(case):
    verdict = case.judge()
    assert verdict.whole_graph == (len(case.scores) < 1000)
    assert verdict.difference < 1e-9
    assert verdict.whole_components > 0


@given(
    problems(),
    st.sampled_from([0, 0.5, 0.85, 0.99]),
    st.sampled_from(["teleport", "uniform"]),
    st.sampled_from([None, 1, 4]),
)
def test_no_false_alarm(problem, damping, dangling, iterations):
    pages, links, weighted, seeds = problem
    assert (
        Case(graph_of(pages, links, weighted), seeds, damping=damping, dangling=dangling, iterations=iterations)
        .judge()
        .passed
    )


@pytest.mark.parametrize(
    "options", [{"tol": 1e-13}, {"damping": 0.99}, {"seeds": [3], "dangling": "uniform"}, {"seeds": [3]}]
)
def test_no_false_alarm_on_a_sample(options):
    assert not Case(Graph.from_edges(random_links(40_000, 200_000)), **options).judge().whole_graph


@pytest.mark.parametrize("pick", [np.argmax, np.argmin])
def test_a_corrupted_score_is_caught(case, pick):
    scores, page = case.scores.copy(), case.sample.pages[pick(case.scores[case.sample.pages])]
    scores[page] *= 1.05
    with pytest.raises(CheckError, match=f"page '{page}': sampled scores differ"):
        case.judge(scores / scores.sum())


def test_scores_that_do_not_total_one_are_caught(case):
    with pytest.raises(CheckError):
        case.judge(case.scores * 1.000001)


@pytest.mark.parametrize("period", [1, 2, 6])
def test_a_corrupted_period_is_caught(case, period):
    with pytest.raises(CheckError, match=f"the period 3, not {period}"):
        case.judge(**case.changed("period", case.structure.period == 3, period))


@pytest.mark.parametrize(
    ("field", "pages", "value", "message"),
    [
        ("component", -1, 0, "strong component has the wrong pages"),
        ("component", slice(-3, None), 0, "strong component has the wrong pages"),
        ("weak_component", -1, 1, "weak component has the wrong pages"),
        ("out_degree", -1, 0, "1 out-links, not 0"),
    ],
)
def test_a_corrupted_page_is_caught(case, field, pages, value, message):
    with pytest.raises(CheckError, match=message):
        case.judge(**case.changed(field, pages, value))


def test_a_trap_marked_open_is_caught(case):
    with pytest.raises(CheckError, match="closedness"):
        case.judge(**case.changed("closed", case.structure.period == 3, False))
