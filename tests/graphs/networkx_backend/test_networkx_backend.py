"""The backend against NetworkX: by NetworkX's own tests, and with NetworkX as the oracle."""

import copy
import inspect
import json
import math
import os
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from crawlrank import Graph, InputError
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.model.networkx_edges import edges_of
from crawlrank.graphs.networkx_backend import converted, info, interface
from tests.graphs.crosscheck.test_crosscheck import Case
from tests.oracles import IMPORT_PATH

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

FUNCTIONS = list(info()["functions"])
STRUCTURE = [name for name in FUNCTIONS if name not in ("pagerank", "hits", "harmonic_centrality")]
KINDS = [nx.DiGraph, nx.MultiDiGraph, nx.Graph, nx.MultiGraph]
LABELS = [int, str, lambda n: n - 3, lambda n: n << 70, lambda n: [n, str(n), (n, None), frozenset([n])][n % 4]]
VIEWS = [
    lambda graph: graph,
    lambda graph: graph.subgraph(list(graph)[::3]),
    lambda graph: graph.edge_subgraph(list(graph.edges)[::2]),
    lambda graph: nx.restricted_view(graph, list(graph)[:1], list(graph.edges)[::3]),
    lambda graph: graph.reverse(copy=False) if graph.is_directed() else graph,
    lambda graph: graph.to_undirected(as_view=True) if graph.is_directed() else graph.to_directed(as_view=True),
]
CHAIN = [(0, 1), (1, 2), (2, 0), (2, 3), (0, 2)]


def random_graph(chance):
    """Of any kind, with loops, parallel edges, isolated nodes, and weights that may be absent or 0."""
    graph, nodes = chance.choice(KINDS)(), list(map(chance.choice(LABELS), range(chance.randint(1, 14))))
    graph.add_nodes_from(chance.sample(nodes, len(nodes)))
    weights = chance.choice([[{}], [{}, {"weight": 0}, {"weight": 2.5, "cost": 7}, {"weight": 1e-3}, {"cost": 0}]])
    for _ in range(chance.randint(0, 3 * len(nodes))):
        graph.add_edge(*chance.choices(nodes, k=2), **chance.choice(weights))
    return chance.choice(VIEWS)(graph) if chance.random() < 0.5 else graph


def random_options(chance, graph):
    options = {
        "alpha": chance.choice([0, 0.3, 0.85, 0.85, 0.99]),
        "weight": chance.choice(["weight", "weight", "cost", None]),
    }
    for name in "personalization", "dangling", "nstart":
        if len(graph) and chance.random() < 0.5:
            some = chance.sample(list(graph), chance.randint(1, len(graph)))
            options[name] = {node: chance.choice([0, 1, 0.3]) for node in some} | {some[0]: 2, "no node": 5}
    return options


def exact(graph, alpha=0.85, nstart=None, **options):
    """The stationary distribution of NetworkX's Google matrix, by elimination."""
    system = nx.google_matrix(graph, alpha, **options).T - np.eye(len(graph)) + 1
    return dict(zip(graph, np.linalg.solve(system, np.ones(len(graph))), strict=True))


def distance(scores, other):
    assert list(scores) == list(other)
    return math.fsum(abs(scores[node] - other[node]) for node in scores)


def outcome(name, graph, backend, **options):
    """What a function returns, or the type and the arguments of what it raises."""
    try:
        result = getattr(nx, name)(graph, backend=backend, **options)
        return list(result) if inspect.isgenerator(result) else result
    except nx.NetworkXException as error:
        return type(error), str(error)


def ours(graph, **options):
    return nx.pagerank(graph, backend="crawlrank", **options)


def test_networkx_passes_its_own_tests_through_the_backend(here):
    modules = "link_analysis.tests.test_pagerank", "tests.test_dag"
    modules += "components.tests.test_strongly_connected", "components.tests.test_weakly_connected"
    modules += "link_analysis.tests.test_hits", "centrality.tests.test_harmonic_centrality"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "tests.graphs.networkx_backend.networkx_calls",
    ]
    done = subprocess.run(
        [*command, "--pyargs", *(f"networkx.algorithms.{module}" for module in modules)],
        env=os.environ
        | {"NETWORKX_TEST_BACKEND": "crawlrank", "NETWORKX_FALLBACK_TO_NX": "True", "PYTHONPATH": IMPORT_PATH},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # With the fallback they also pass where the backend is never reached.
    calls = json.loads((here / "calls.json").read_text())
    assert set(calls["answered"]) == set(FUNCTIONS)
    assert calls["declined"] == {"harmonic_centrality": 1}  # its test of weighted distances


def test_importing_networkx_registers_the_backend_and_loads_nothing_heavy(here):
    script = (
        "import sys, networkx; assert 'crawlrank' in networkx.pagerank.backends;"
        "print(*{'numpy', 'numba', 'pandas', 'pyarrow', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_the_listed_functions_are_those_offered_and_have_networkx_signatures():
    assert set(FUNCTIONS) == set(dir(interface)) & set(nx.utils.backends._registered_algorithms)
    for name in FUNCTIONS:
        found, expected = (
            [(each.name, each.default) for each in inspect.signature(getattr(home, name)).parameters.values()]
            for home in (interface, nx)
        )
        assert found == expected[:-2]  # less `backend` and its options


def test_scores_are_within_the_aim():
    chance = random.Random(0)
    for _ in range(400):
        graph = random_graph(chance)
        options, tol = random_options(chance, graph), chance.choice([1e-2, 1e-6, 1e-13])
        scores = ours(graph, tol=tol, max_iter=9999, **options)
        assert {type(score) for score in scores.values()} <= {float}
        assert distance(scores, exact(graph, **options) if graph else {}) <= min(len(graph) * tol, 1e-9) + 5e-13


def test_it_fails_to_converge_only_where_networkx_does():
    chance, failures = random.Random(1), 0
    for _ in range(700):
        graph = random_graph(chance)
        options = random_options(chance, graph)
        options["alpha"] = chance.choice([options["alpha"], 0.85, 1 - 1e-6, 1 - 2**-53])
        limits = {"max_iter": chance.choice([0, 1, 2, 3, 5, 10, 40]), "tol": chance.choice([1e-2, 1e-4, 1e-12])}
        found = outcome("pagerank", graph, "crawlrank", **options, **limits)
        if not isinstance(found, dict):
            assert found == outcome("pagerank", graph, "networkx", **options, **limits)
            failures += 1
        elif graph:  # NetworkX's test, taken once more from our answer
            step = options | limits | {"nstart": found, "max_iter": 1}
            assert distance(nx.pagerank(graph, **step), found) < len(graph) * limits["tol"]
            assert min(found.values()) >= 0 and sum(found.values()) == pytest.approx(1, abs=1e-9)
    assert 100 < failures < 500


def test_structure_equals_networkx_in_order_type_and_exception():
    chance = random.Random(2)
    cycles = [nx.cycle_graph(size, nx.DiGraph) for size in range(5)]
    for graph in [*cycles, nx.empty_graph(1, nx.DiGraph), nx.Graph(), *(random_graph(chance) for _ in range(400))]:
        if chance.random() < 0.5:
            ours(graph, max_iter=999)  # NetworkX then hands over the conversion that it cached for the weights
        for name in STRUCTURE:
            found, expected = (outcome(name, graph, backend) for backend in ("crawlrank", "networkx"))
            assert (found, type(found)) == (expected, type(expected)), name


def test_a_graph_of_several_blocks():
    size, chance = BLOCK + 5000, np.random.default_rng(0)
    graph = nx.DiGraph(chance.integers(size, size=(2 * size, 2)).tolist())
    options = {"personalization": dict.fromkeys(range(0, size, 7), 1), "dangling": {1: 1, size - 1: 3}}
    assert len(graph) > BLOCK
    assert distance(ours(graph, **options), nx.pagerank(graph, tol=1e-16, max_iter=999, **options)) <= 1e-9
    for name in STRUCTURE:
        assert outcome(name, graph, "crawlrank") == outcome(name, graph, "networkx")


@pytest.mark.parametrize("tol", [0, 1e-300])
def test_a_tol_below_the_rounding_floor_aims_at_the_floor(tol):
    graph = nx.DiGraph(CHAIN)
    assert distance(ours(graph, tol=tol), exact(graph)) < 1e-13


def test_nstart_saves_iterations():
    graph = nx.DiGraph(CHAIN)
    with pytest.raises(nx.PowerIterationFailedConvergence):
        ours(graph, max_iter=2)
    assert distance(ours(graph, max_iter=2, nstart=exact(graph)), exact(graph)) < 1e-12


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("zeros", [{}, {0: 0}, {"no node": 1}])
@pytest.mark.parametrize("backend", ["crawlrank", "networkx"])
def test_distributions_that_total_zero_raise_as_in_networkx(zeros, backend):
    with pytest.raises(ZeroDivisionError):
        nx.pagerank(nx.DiGraph(CHAIN), personalization=zeros, backend=backend)
    for name in "nstart", "dangling":
        with pytest.raises(nx.PowerIterationFailedConvergence):
            nx.pagerank(nx.DiGraph(CHAIN), backend=backend, **{name: zeros})


@pytest.mark.parametrize("value", [Fraction(1, 3), np.float32(2), True, "2.5", 1e300])
@pytest.mark.parametrize("key", ["weight", 0, ("a", 1), len])
def test_weights_are_read_as_networkx_reads_them(value, key):
    graph = nx.DiGraph([*CHAIN, (2, 1, {key: value})])
    assert distance(ours(graph, weight=key), nx.pagerank(graph, weight=key, tol=1e-14, max_iter=999)) <= 1e-9


@pytest.mark.parametrize(
    ("value", "options", "reason"),
    [
        *((value, {}, "edge weights") for value in (-1, math.nan, math.inf, None, "heavy", 1j, 10**400)),
        *((1, {"alpha": alpha}, "alpha") for alpha in (1, 1.5, -0.1, math.nan)),
        *((1, {name: {0: 2, 1: -1}}, name) for name in ("personalization", "nstart", "dangling")),
        (1, {"personalization": {0: math.nan}}, "personalization"),
        (1, {"tol": math.nan}, "tol"),
        (1, {"weight": False}, "weight"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_it_declines_what_is_no_damped_surfer(value, options, reason):
    graph = nx.DiGraph([*CHAIN, (2, 1, {"weight": value})])
    with pytest.raises(NotImplementedError) as caught:
        ours(graph, **options)
    assert reason in str(caught.value.__cause__)
    assert distance(ours(graph, weight=None), exact(graph, weight=None)) <= 1e-9  # the cache is none the worse


@pytest.fixture
def conversions(monkeypatch):
    """Gives the backend priority, and lists the graphs that it reads."""
    read = []
    monkeypatch.setattr(converted, "edges_of", lambda graph, weight: read.append(graph) or edges_of(graph, weight))
    monkeypatch.setattr(nx.config.backend_priority, "algos", ["crawlrank"])
    return read


def test_by_priority_networkx_takes_what_is_declined_or_small(conversions):
    small, large = nx.DiGraph(CHAIN), nx.path_graph(interface.FEW_NODES, nx.DiGraph)
    assert nx.pagerank(small, 1) == nx.pagerank(small, 1, backend="networkx")
    assert nx.is_weakly_connected(G=small) and nx.is_weakly_connected(large)
    assert conversions == [large]
    nx.pagerank(small)
    assert conversions == [large, small]


def test_a_graph_is_read_once_until_it_changes(conversions):
    graph = nx.DiGraph(CHAIN)
    assert ours(graph) == ours(graph) and not nx.is_strongly_connected(graph, backend="crawlrank")
    assert len(conversions) == 1
    graph.add_edge(3, 0, weight=2)
    assert distance(ours(graph), exact(graph)) <= 1e-9 and len(conversions) == 2


def test_a_view_follows_the_graph_beneath_it():
    graph = nx.DiGraph(CHAIN)
    view = graph.reverse(copy=False)
    ours(view)
    graph.add_edge(3, 4)
    assert distance(ours(view), exact(view)) <= 1e-9


def test_a_copied_graph_leaves_the_conversion_behind():
    graph = nx.DiGraph(CHAIN)
    scores = ours(graph)
    assert b"networkx_backend" not in pickle.dumps(graph)
    for copied in pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph):
        assert nx.is_weakly_connected(copied, backend="crawlrank") and ours(copied) == scores


def test_the_cross_check_never_uses_the_backend(conversions, monkeypatch):
    monkeypatch.setattr(interface, "FEW_NODES", 0)
    assert Case(Graph.from_networkx(nx.DiGraph(CHAIN))).judge().passed
    assert conversions == []


def test_edges_are_those_of_the_edge_view():
    chance = random.Random(3)
    for graph in (random_graph(chance) for _ in range(400)):
        nodes, sources, targets, weights = edges_of(graph, "weight")
        found = zip(sources, targets, weights or [1] * len(sources), strict=True)
        assert [(nodes[u], nodes[v], weight) for u, v, weight in found] == list(graph.edges(data="weight", default=1))


def test_from_networkx_names_a_bad_weight_and_an_unknown_attribute():
    graph = nx.DiGraph([("a", "b"), ("b", "c", {"weight": -2})])
    with pytest.raises(InputError, match=r"from 'b' to 'c'.*negative"):
        Graph.from_networkx(graph)
    with pytest.raises(InputError, match="no edge has the attribute 'cost'"):
        Graph.from_networkx(graph, "cost")
