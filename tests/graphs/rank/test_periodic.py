"""On a periodic graph, rounding keeps the scores oscillating. Every tol above the floor must still be reached."""

import json

import numpy as np
import pytest

from crawlrank import ConvergenceError
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.rank.solve import SolverState, solve
from tests.graphs.crosscheck.test_crosscheck import Case
from tests.graphs.rank.test_pagerank import error, graph_of
from tests.oracles import dense_pagerank

METHODS = ["accelerated", "power"]


def cycle(pages):
    return graph_of(pages, [(page, (page + 1) % pages, 1) for page in range(pages)], weighted=False)


def cycle_scores(pages, damping):
    """With page 0 as the seed."""
    powers = np.longdouble(damping) ** np.arange(pages)
    return powers / powers.sum()


def just_above_floor(damping):
    return 1.0001 * 40 * 2.0**-53 / (1 - damping)


def test_a_cycle_of_seven_reaches_the_default_tol():
    ranking = cycle(7).pagerank(0.9999, seeds=[0])
    assert error(ranking, cycle_scores(7, 0.9999)) <= ranking.error_bound <= 1e-9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_layered_graphs_reach_the_floor(seed, method):
    random = np.random.default_rng(seed)
    period, width = random.integers(2, 12), random.integers(1, 4)
    pages = int(period * width)
    links = [
        (source, target, random.lognormal())
        for source in range(pages)
        for target in range(pages)
        if target // width == (source // width + 1) % period
    ]
    seeds = {int(page): random.lognormal() for page in random.integers(0, pages, 2)}
    damping = float(random.choice([0.85, 0.98, 0.995]))
    tol = just_above_floor(damping)
    case = Case(graph_of(pages, links), seeds, damping=damping, tol=tol, method=method)
    assert error(case.ranking, dense_pagerank(pages, links, damping, seeds)) <= case.ranking.error_bound <= tol
    assert case.judge().difference < 1e-8


@pytest.mark.parametrize("damping", [0.85, 0.99])
def test_the_cross_check_passes_a_star_whose_hub_networkx_sums_roughly(damping):
    star = graph_of(1000, [(0, leaf, 1) for leaf in range(1, 1000)], weighted=False, undirected=True)
    case = Case(star, [0], damping=damping)
    exact = np.r_[1, np.full(999, damping / 999)] / (1 + damping)
    assert error(case.ranking, exact) <= case.ranking.error_bound
    assert case.judge().allowed < 1e-7


@pytest.mark.parametrize("steps", [1, 40, 1000])
def test_the_last_iteration_allowed_proves_nothing_false(steps):
    true_error = error(cycle(7).pagerank(0.99, seeds=[0], iterations=steps), cycle_scores(7, 0.99))
    with pytest.raises(ConvergenceError):
        cycle(7).pagerank(0.99, 0.99 * true_error, [0], method="power", max_iterations=steps)


@pytest.mark.parametrize("method", METHODS)
def test_a_solve_that_is_resumed_while_it_oscillates_keeps_its_bits(method):
    settings = RankSettings(damping=0.999, tol=just_above_floor(0.999), method=method)
    seed = Seeds.from_weights(np.array([0]), np.array([1.0]))
    jumps = JumpModel.from_settings(settings, 7, seed)
    whole, resumed = (cycle(7)._block_graph.local_blocks(jumps, threads=1) for _ in range(2))
    last = len(solve(resumed, settings).iterations)
    checkpoints = []

    def save(state):
        if len(state.iterations) == last - 100:
            checkpoints.append((json.dumps(state.saved(), allow_nan=False), whole.states[0].scores.copy()))

    expected = solve(whole, settings, save)
    assert expected.iterations[-1].residual > settings.tol * (1 - settings.damping)  # it never settled
    [(saved, scores)] = checkpoints
    resumed.states[0].restore({"scores": scores})
    found = solve(resumed, settings, state=SolverState.restored(json.loads(saved)))
    assert (len(found.iterations), found.error_bound) == (last, expected.error_bound)
    assert resumed.scores().tobytes() == whole.scores().tobytes()
