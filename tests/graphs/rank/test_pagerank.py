import igraph
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank import ConvergenceError, Graph, InputError
from tests.oracles import dense_pagerank, random_links, transitions

MILLION = 1_000_000


def graph_of(pages, links, weighted=True, **options):
    frame = pd.DataFrame(links, columns=["source", "target", "weight"]).astype(
        {"source": int, "target": int, "weight": float}
    )
    return Graph.from_edges(frame, weight=None if weighted else False, nodes=range(pages), **options)


def error(ranking, exact):
    return float(np.abs(ranking.scores.sort_index().to_numpy() - exact).sum())


@st.composite
def problems(draw):
    pages = draw(st.integers(1, 25))
    page, weighted = st.integers(0, pages - 1), draw(st.booleans())
    weight = st.one_of(st.just(0.0), st.floats(1e-6, 1e6)) if weighted else st.just(1.0)
    seeds = draw(st.none() | st.dictionaries(page, st.floats(1e-3, 1e3), min_size=1))
    return pages, draw(st.lists(st.tuples(page, page, weight), max_size=80)), weighted, seeds


@settings(max_examples=500)
@given(
    problems(),
    st.sampled_from([0, 0.85, 0.99]) | st.floats(0, 0.99),
    st.sampled_from([1e-2, 1e-6, 1e-9, 1e-11]),
    st.sampled_from(["teleport", "uniform"]),
    st.sampled_from(["accelerated", "power"]),
)
def test_the_bound_holds_against_a_dense_solve(problem, damping, tol, dangling, method):
    pages, links, weighted, seeds = problem
    ranking = graph_of(pages, links, weighted).pagerank(damping, tol, seeds, dangling=dangling, method=method)
    assert error(ranking, dense_pagerank(pages, links, damping, seeds, dangling)) <= ranking.error_bound <= tol
    assert not np.signbit(ranking.scores).any()
    assert list(ranking.residuals["iteration"]) == list(range(1, ranking.iterations + 1))


@given(problems(), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_graph_settings_mean_what_they_say(problem, collapse, drop, undirected, reverse):
    pages, rows, weighted, _ = problem
    links = [(t, s, w) if reverse else (s, t, w) for s, t, w in rows if not (drop and s == t)]
    links += [(t, s, w) for s, t, w in links if undirected and s != t]
    if collapse:
        links = list({link[:2]: link for link in sorted(links)}.values())
    options = {"repeats": "collapse" if collapse else "count", "self_links": "drop" if drop else "keep"}
    ranking = graph_of(pages, rows, weighted, undirected=undirected, reverse=reverse, **options).pagerank()
    assert error(ranking, dense_pagerank(pages, links)) <= ranking.error_bound


@given(problems(), st.integers(1, 6))
def test_a_fixed_number_of_iterations_is_textbook_power_iteration(problem, steps):
    pages, links, weighted, _ = problem
    chain, expected, changes = transitions(pages, links, 1), np.full(pages, 1 / pages), []
    for _ in range(steps):
        previous, expected = expected, 0.85 * expected @ chain + 0.15 / pages
        changes.append(float(np.abs(expected - previous).sum()))
    ranking = graph_of(pages, links, weighted).pagerank(iterations=steps)
    assert error(ranking, expected) < 1e-14
    assert list(ranking.residuals["residual"]) == pytest.approx(changes, abs=1e-14)
    assert error(ranking, dense_pagerank(pages, links)) <= ranking.error_bound


@pytest.mark.parametrize("damping", [0.85, 0.99])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_path_of_a_million_pages(damping, backwards):
    steps = np.arange(MILLION - 1)
    ranking = Graph.from_edges({"source": steps, "target": steps + 1}, reverse=backwards).pagerank(damping)
    exact = 1 - damping ** np.arange(1, MILLION + 1)
    assert error(ranking, (exact / exact.sum())[:: -1 if backwards else 1]) <= ranking.error_bound <= 1e-9


@pytest.mark.parametrize("damping", [0.85, 0.99])
def test_a_cycle_of_a_million_pages_from_one_seed(damping):
    pages = np.arange(MILLION)
    ranking = Graph.from_edges({"source": np.roll(pages, -1), "target": pages}).pagerank(damping, seeds=[MILLION - 1])
    assert error(ranking, (1 - damping) * damping ** pages[::-1]) <= ranking.error_bound <= 1e-9


@pytest.mark.parametrize("method", ["accelerated", "power"])
def test_a_huge_star_is_within_a_tight_bound_and_its_leaves_tie(method):
    leaves, damping = 3 * MILLION, 0.85
    links = {"source": np.arange(1, leaves + 1), "target": np.zeros(leaves, int)}
    ranking = Graph.from_edges(links, undirected=True).pagerank(tol=1e-13, method=method)
    hub = (damping + (1 - damping) / (leaves + 1)) / (1 + damping)
    assert error(ranking, np.r_[hub, np.full(leaves, (1 - hub) / leaves)]) <= ranking.error_bound <= 1e-13
    assert ranking.scores.nunique() == 2
    assert ranking.scores.index.is_monotonic_increasing


def test_many_small_traps():
    firsts, damping = np.arange(0, 300_000, 3), 0.99
    links = {"source": np.r_[firsts, firsts + 1, firsts + 2], "target": np.r_[firsts + 1, firsts + 2, firsts + 1]}
    ranking = Graph.from_edges(links).pagerank(damping)
    one = dense_pagerank(3, [(0, 1, 1), (1, 2, 1), (2, 1, 1)], damping)
    assert error(ranking, np.tile(one, len(firsts)) / len(firsts)) <= ranking.error_bound <= 1e-9


@pytest.mark.parametrize("weighted", [False, True])
def test_several_blocks_agree_with_igraph_and_acceleration_pays(weighted):
    frame = random_links(100_000, 600_000, weighted=weighted)
    peer = igraph.Graph(100_000, frame[["source", "target"]].to_numpy().tolist(), directed=True)
    weights = frame["weight"].tolist() if weighted else None
    graph = Graph.from_edges(frame, nodes=range(100_000))
    fast, plain = graph.pagerank(), graph.pagerank(method="power")
    assert error(fast, peer.pagerank(weights=weights)) < 1e-9
    assert fast.iterations < 0.7 * plain.iterations
    seeds = [5, 40_000, 99_999]
    assert error(graph.pagerank(seeds=seeds), peer.personalized_pagerank(reset_vertices=seeds, weights=weights)) < 1e-9
    uniform = [graph.pagerank(seeds=seeds, dangling="uniform", method=method) for method in ("accelerated", "power")]
    assert (uniform[0].scores - uniform[1].scores).abs().sum() < 2e-9
    assert uniform[0].iterations < 0.7 * uniform[1].iterations


@pytest.mark.parametrize("method", ["accelerated", "power"])
def test_row_order_and_threads_leave_the_bits_alone(method):
    frame = random_links(70_000, 500_000, weighted=True)
    first = Graph.from_edges(frame, threads=1).pagerank(method=method)
    second = Graph.from_edges(frame.sample(frac=1, random_state=1), threads=2).pagerank(method=method)
    assert first.scores.equals(second.scores)
    assert first.error_bound == second.error_bound


def test_pages_with_the_same_in_links_tie_across_blocks():
    frame = random_links(70_000, 300_000).query("target not in (7, 69_000)")
    sources = np.random.default_rng(0).integers(0, 70_000, 500)
    twins = pd.DataFrame({"source": np.tile(sources, 2), "target": np.repeat([7, 69_000], 500)})
    scores = Graph.from_edges(pd.concat([frame, twins])).pagerank().scores
    assert scores[7] == scores[69_000]


@pytest.mark.parametrize("scale", [1e308, 5e-324])
def test_weights_at_the_ends_of_the_float_range(scale):
    links = [(0, 1, 1), (0, 1, 1), (0, 2, 1), (1, 0, 1), (2, 0, 1)]
    ranking = graph_of(3, [(s, t, scale) for s, t, _ in links]).pagerank(seeds={0: scale, 1: scale})
    assert error(ranking, dense_pagerank(3, links, seeds={0: 1, 1: 1})) <= ranking.error_bound


@pytest.mark.parametrize("method", ["accelerated", "power"])
def test_running_out_of_iterations_is_an_error(method):
    with pytest.raises(ConvergenceError, match="no convergence in 3 iterations"):
        Graph.from_edges(random_links(500, 3000)).pagerank(max_iterations=3, method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tol": 1e-16}, "rounding floor"),
        ({"damping": 1}, "MarkovChain"),
        ({"damping": float("nan")}, "damping cannot be nan"),
        ({"metod": "power"}, "Did you mean 'method'"),
        ({"seeds": [0, 9]}, "the seed 9 is not a page"),
        ({"seeds": {0: -1}}, "negative"),
        ({"seeds": {0: 0}}, "every seed weighs 0"),
        ({"seeds": []}, "no seeds"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        graph_of(2, [(0, 1, 1)]).pagerank(**options)
