"""The solver against igraph's, the whole command against `peers.py`, and start-up."""

import os
from functools import partial

import igraph
import numpy as np
import polars as pl

import crawlrank
from benchmarks.measure import HERE, OUT, alternate, crawlrank_run, crawls, heading, process, row
from benchmarks.peers import PEERS

EXAMPLE = HERE.parent / "examples/crawl.csv"


def solver():
    heading("Crawl", "`Graph.pagerank`", "igraph", "Ratio", "Iterations", "L1 difference")
    for name, path in crawls().items():
        if "URLs" in name:
            continue
        links = pl.read_csv(path, separator="\t", has_header=False, new_columns=["source", "target"])
        ours, (pages, ends) = (
            crawlrank.Graph.from_edges(links),
            np.unique(links.to_numpy().T.ravel(), return_inverse=True),
        )
        theirs = igraph.Graph(
            len(pages), zip(ends[: len(links)].data, ends[len(links) :].data, strict=True), directed=True
        )
        ours.pagerank()
        found = alternate(
            {"ours": partial(ours.pagerank, tol=1e-10), "igraph": theirs.pagerank}, 15 if len(pages) < 1e6 else 3
        )
        (our_time, ranking), (their_time, scores) = found.values()
        difference = np.abs(ranking.scores.sort_index().to_numpy() - scores).sum()
        row(
            name,
            f"{our_time:.3f} s",
            f"{their_time:.3f} s",
            f"{their_time / our_time:.1f}x",
            ranking.iterations,
            f"{difference:.0e}",
        )


def command():
    heading("Crawl", "`crawlrank run`", *PEERS, "Against the fastest")
    for name, path in crawls().items():
        if "shuffled" in name:
            continue
        peers = {peer: partial(process, HERE / "peers.py", peer, path, OUT / "peer.parquet") for peer in PEERS}
        crawlrank_run(path)
        ours, *theirs = alternate({"ours": partial(crawlrank_run, path)} | peers, 3).values()
        cells = [f"{seconds:.1f} s, {memory:.1f} GB" for seconds, memory in (ours, *theirs)]
        row(name, *cells, f"{min(theirs)[0] / ours[0]:.1f}x")


def startup():
    crawlrank_run(EXAMPLE)
    contenders = {
        "The example, compiling": partial(
            crawlrank_run, EXAMPLE, env=os.environ | {"NUMBA_CACHE_DIR": str(OUT / "cache")}
        ),
        "The example": partial(crawlrank_run, EXAMPLE),
        "`crawlrank --help`": partial(process, "-m", "crawlrank", "--help"),
    }
    heading("Start-up", "Time")
    for name, (seconds, _) in alternate(contenders, 3).items():
        row(name, f"{seconds:.2f} s")
