"""Harmonic centrality and HITS against igraph, on synthetic crawls in memory.

`python -m benchmarks.measures 0.05` takes graphs of a twentieth the size.
"""

import sys
import warnings
from functools import partial

import igraph
import numpy as np
from scipy.sparse import coo_array

import crawlrank
from benchmarks.crawlgen import crawl
from benchmarks.measure import alternate, heading, row

REPEATS = 3


def both_graphs(pages, weighted=False):
    sources, targets, _ = crawl(pages)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(sources)) if weighted else np.ones(len(sources))
    theirs = igraph.Graph(pages, np.column_stack([sources, targets]), directed=True)
    if weighted:
        theirs.es["weight"] = weights.tolist()
    return crawlrank.Graph.from_scipy(coo_array((weights, (sources, targets)), (pages, pages))), theirs


def race(ours, theirs):
    """The cells of both times and their ratio, and the two results. Our first call loads the kernels."""
    ours()
    (our_time, found), (their_time, expected) = alternate({"ours": ours, "theirs": theirs}, REPEATS).values()
    return [f"{their_time:.3f} s", f"{our_time:.3f} s", f"{their_time / our_time:.1f}x"], found, expected


def exact_harmonic(scale):
    heading("Exact harmonic centrality, by pages", "Links", "igraph", "crawlrank", "Ratio", "Largest difference")
    for pages in int(20_000 * scale), int(50_000 * scale):
        ours, theirs = both_graphs(pages)
        cells, found, expected = race(ours.harmonic, partial(theirs.harmonic_centrality, mode="in", normalized=False))
        row(f"{pages:,}", f"{theirs.ecount():,}", *cells, f"{abs(found.sort_index() - expected).max():.0e}")


def estimated_harmonic(scale):
    pages = int(100_000 * scale)
    graph, _ = both_graphs(pages)
    exact = graph.harmonic(method="exact")
    exact = exact[exact > 0]
    heading(f"Estimates on {pages:,} pages, by `error`", "Time", "Stated error", "Measured over 10 seeds")
    for error in 0.1, 0.05, 0.02:
        estimate = partial(graph.harmonic, method="estimate", error=error)
        errors = [estimate(seed=seed)[exact.index] / exact - 1 for seed in range(10)]
        ((seconds, found),) = alternate({"estimate": estimate}, REPEATS).values()
        row(error, f"{seconds:.3f} s", f"{found.attrs['error']:.1%}", f"{np.sqrt(np.mean(np.square(errors))):.1%}")


def igraph_hits(graph):
    weights = "weight" if graph.is_weighted() else None
    with warnings.catch_warnings(action="ignore"):  # of the many scores that are 0
        return graph.hub_score(weights), graph.authority_score(weights)


def hits(scale):
    heading("Hubs and authorities, by pages", "Links", "igraph", "crawlrank", "Ratio", "L1 difference")
    for pages, weighted in (int(100_000 * scale), False), (int(1e6 * scale), False), (int(1e6 * scale), True):
        ours, theirs = both_graphs(pages, weighted)
        cells, found, (_, authority) = race(ours.hits, partial(igraph_hits, theirs))
        difference = abs(found["authority"].sort_index() - np.divide(authority, sum(authority))).sum()
        row(f"{pages:,}{', weighted' if weighted else ''}", f"{theirs.ecount():,}", *cells, f"{difference:.0e}")


def measures(scale=1.0):
    exact_harmonic(scale)
    estimated_harmonic(scale)
    hits(scale)


if __name__ == "__main__":
    measures(*map(float, sys.argv[1:]))
