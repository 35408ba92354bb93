"""Graphs in memory: the solver, the way from a DataFrame, the structure, threads, and memory bandwidth."""

import multiprocessing
import os
import time
from functools import partial

import igraph
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import crawlrank
from benchmarks.measure import alternate, heading, row, seconds_text
from benchmarks.shapes import SHAPES
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.rank.sweep import FEWEST_SWEEPS

PATIENCE = 180  # seconds for one graph's race. At damping 0.99, igraph's solver now and then never ends.


def _shapes(least_links=0, names=None):
    for name in names or _names():
        if len((shape := SHAPES[name]()).links) >= least_links:
            yield name, shape, 3 if len(shape.links) > 4e6 else 7 if len(shape.links) > 5e5 else 31


def _names():
    """CRAWLRANK_SHAPES may name some, between semicolons."""
    return list(filter(None, os.environ.get("CRAWLRANK_SHAPES", ";".join(SHAPES)).split(";")))


def _numbered(links):
    """The quickest way to names and consecutive numbers that a pandas user has."""
    source, target = links["source"], links["target"]
    if source.dtype.kind == "i":
        seen = np.zeros(max(source.max(), target.max()) + 1, bool)
        seen[source] = seen[target] = True
        number = np.cumsum(seen, dtype=np.int32) - 1
        return pd.Index(np.flatnonzero(seen)), number[source], number[target]
    codes, names = pd.factorize(pd.concat([source, target]))
    return names, *np.split(codes.astype(np.int32), 2)


def _igraph(names, source, target):
    return igraph.Graph(len(names), zip(source.data, target.data, strict=True), directed=True)


def _igraph_ranks(graph, names, shape, weights):
    reset = shape.seeds and names.get_indexer(shape.seeds).tolist()
    return graph.personalized_pagerank(damping=shape.damping, reset_vertices=reset, weights=weights)


def _weights(shape):
    return shape.links["weight"].tolist() if "weight" in shape.links else None


def solver():
    heading("Graph", "Links", "`Graph.pagerank`", "igraph", "Ratio", "Iterations", "L1 difference")
    for name in _names():
        race = multiprocessing.get_context("spawn").Process(target=_race_solvers, args=[name])
        race.start()
        race.join(PATIENCE)
        if race.is_alive():
            race.kill()
            row(name, f"Stopped after {PATIENCE} s", *[""] * 5)


def _race_solvers(wanted):
    for name, shape, repeats in _shapes(1e6, [wanted]):
        ours, (names, *ends) = crawlrank.Graph.from_edges(shape.links), _numbered(shape.links)
        contenders = {
            "ours": partial(ours.pagerank, shape.damping, 1e-10, shape.seeds),
            "igraph": partial(_igraph_ranks, _igraph(names, *ends), names, shape, _weights(shape)),
        }
        contenders["ours"]()
        (our_time, ranking), (their_time, scores) = alternate(contenders, repeats).values()
        difference = (ranking.scores - pd.Series(scores, names)).abs().sum()
        times = seconds_text(our_time), seconds_text(their_time), f"{their_time / our_time:.1f}x"
        row(name, f"{len(shape.links):,}", *times, ranking.iterations, f"{difference:.0e}")


def _by_scipy(shape):
    names, source, target = _numbered(shape.links)
    size, damping = len(names), shape.damping
    weights = shape.links["weight"].to_numpy() if "weight" in shape.links else None
    shares = damping * (1 if weights is None else weights) / np.bincount(source, weights, size)[source]
    matrix, jump = csr_array((shares, (target, source)), (size, size)), 1 / size
    if shape.seeds:
        jump = names.isin(shape.seeds) / len(shape.seeds)
    rank, step = np.full(size, 1 / size), 1.0
    while step > 1e-9 * (1 - damping) / damping:
        new = matrix @ rank
        new += (1 - new.sum()) * jump
        step, rank = np.abs(new - rank).sum(), new
    return pd.Series(rank, names).sort_values(ascending=False)


def _by_igraph(shape):
    names, *ends = _numbered(shape.links)
    return pd.Series(_igraph_ranks(_igraph(names, *ends), names, shape, _weights(shape)), names).sort_values(
        ascending=False
    )


def _by_networkit(shape):
    import networkit as nk

    names, *ends = _numbered(shape.links)
    ends, weighted = tuple(each.astype(np.uint64) for each in ends), "weight" in shape.links
    graph = nk.GraphFromCoo(
        (shape.links["weight"].to_numpy(copy=True), ends) if weighted else ends, len(names), weighted, True
    )
    sinks = nk.centrality.SinkHandling.DistributeSinks
    ranker = nk.centrality.PageRank(
        graph, shape.damping, 1e-9 * (1 - shape.damping) / shape.damping, distributeSinks=sinks
    )
    ranker.norm = nk.centrality.Norm.L1_NORM
    return pd.Series(ranker.run().scores(), names).sort_values(ascending=False)


def frames():
    """A peer that is over twice as slow as the best in a first round is not run again."""
    heading("Graph", "Links", "crawlrank", "SciPy", "igraph", "NetworKit", "Against the fastest", "L1 difference")
    for name, shape, repeats in _shapes():
        # NetworKit takes no seeds, and igraph may never end at damping 0.99.
        able = {_by_scipy: True, _by_igraph: shape.damping < 0.99, _by_networkit: not shape.seeds}
        peers = {peer: partial(peer, shape) for peer in able if able[peer]}
        ours = {
            "ours": lambda shape=shape: crawlrank.pagerank(shape.links, damping=shape.damping, seeds=shape.seeds).scores
        }
        first = alternate(ours | peers, 1)
        best = min(first[peer][0] for peer in peers)
        found = first | alternate(
            ours | {peer: run for peer, run in peers.items() if first[peer][0] < 2 * best + 0.1}, repeats
        )
        (our_time, scores), *theirs = found.values()
        times = [seconds_text(found[each][0]) if each in found else "" for each in (*ours, *able)]
        difference = max((scores - other).abs().sum() for _, other in theirs)
        row(
            name,
            f"{len(shape.links):,}",
            *times,
            f"{min(seconds for seconds, _ in theirs) / our_time:.1f}x",
            f"{difference:.0e}",
        )


def structure():
    heading("Graph", "`Graph.structure`", "igraph: building, strong and weak components", "Ratio")
    for name, shape, repeats in _shapes(1e6):
        graph, numbered = crawlrank.Graph.from_edges(shape.links), _numbered(shape.links)

        def ours(graph=graph):
            vars(graph._block_graph).pop("anatomy", None)  # or only the first call would work
            return graph.structure().summary["strong_components"]

        def theirs(numbered=numbered):
            built = _igraph(*numbered)
            return len(built.connected_components("weak")) and len(built.connected_components("strong"))

        ours()
        (our_time, count), (their_time, their_count) = alternate({"ours": ours, "igraph": theirs}, repeats).values()
        assert count == their_count
        row(name, seconds_text(our_time), seconds_text(their_time), f"{their_time / our_time:.1f}x")


def threads():
    """Bytes are those of the arrays that an iteration reads or writes, each counted once: a block stays in cache."""
    graph = crawlrank.Graph.from_edges(SHAPES["3M"]().links)
    found = alternate({count: partial(graph.pagerank, tol=1e-10, threads=count) for count in (1, 2)}, 9)
    layouts = graph._block_graph.layouts.values()
    links = sum(each.inner_slots.nbytes + each.outer_gaps.nbytes + each.outer_slots.nbytes for each in layouts)
    gathered = sum(64 * len(np.unique(each.outer_gaps.cumsum() // 8)) for each in layouts)
    moved = links + gathered + 110 * sum(len(each.rows) for each in layouts)  # flow, gain and history, in both phases
    heading(
        "Threads",
        "The 3M solve",
        "Speed-up",
        f"Moved by an iteration of {FEWEST_SWEEPS} sweeps",
        "Moved a second",
        "Memory bandwidth",
    )
    for count, (seconds, ranking) in found.items():
        rate = moved / ranking.residuals["seconds"][:-2].median()
        figures = f"{moved / 1e6:.0f} MB", f"{rate / 1e9:.1f} GB", f"{_bandwidth(count) / 1e9:.1f} GB"
        row(count, seconds_text(seconds), f"{found[1][0] / seconds:.2f}x", *figures)


def _bandwidth(count):
    """STREAM's add, in place, over 1.6 GB: the best of five."""
    pairs, run, best = np.ones((count, 2, 100_000_000 // count)), Threads(count), np.inf
    for _ in range(5):
        started = time.perf_counter()
        run(lambda pair: np.add(pair[0], pair[1], out=pair[0]), pairs)
        best = min(best, time.perf_counter() - started)
    return 1.5 * pairs.nbytes / best
