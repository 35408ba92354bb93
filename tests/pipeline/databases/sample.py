"""One graph for every kind of database: parallel links, weights, a loop, an isolated node, and deleted nodes."""

import networkx as nx
import pytest

NAMES = ["gone", "a", "b'\"; DROP", "c", "also gone", "d", "alone", "007"]
LINKS = [
    (1, 2, 1.0),
    (1, 2, 2.5),
    (1, 3, 1.0),
    (2, 1, 1.0),
    (3, 5, 4.0),
    (3, 7, 0.5),
    (5, 5, 1.0),
    (0, 1, 9.0),
    (3, 4, 9.0),
]
DELETED = ["gone", "also gone"]


def expected(weight="weight", extra=(), **options):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(NAMES)
    graph.add_weighted_edges_from([*((NAMES[s], NAMES[t], w) for s, t, w in LINKS), *extra])
    graph.remove_nodes_from(DELETED)
    return pytest.approx(nx.pagerank(graph, weight=weight, tol=1e-14, max_iter=999, **options), abs=1e-9)


def fill(run):
    """With a function that runs Cypher."""
    for name in NAMES:
        run("CREATE (:Page {url: $name})", name=name)
    for source, target, weight in LINKS:
        match = "MATCH (a:Page {url: $a}), (b:Page {url: $b})"
        run(f"{match} CREATE (a)-[:Link {{weight: $w}}]->(b)", a=NAMES[source], b=NAMES[target], w=weight)
    run("MATCH (n:Page) WHERE n.url IN $names DETACH DELETE n", names=DELETED)
