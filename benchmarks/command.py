"""The whole command against `peers.py`, and start-up."""

import os
from functools import partial

import pandas as pd

from benchmarks.measure import CRAWLS, HERE, OUT, alternate, crawlrank_run, heading, process, row
from benchmarks.peers import PEERS

EXAMPLE = HERE.parent / "examples/crawl.csv"


def command():
    """A peer that is over half as slow again as the best in a first round is not run again."""
    heading("Crawl", "`crawlrank run`", *PEERS, "Against the fastest", "L1 difference")
    for name in [name for name in CRAWLS if name != "1M, URLs"]:
        path = CRAWLS[name]()
        peers = {peer: partial(process, HERE / "peers.py", peer, path, OUT / "peer.parquet") for peer in PEERS}
        first = alternate(peers, 1)
        best = min(first, key=first.get)
        crawlrank_run(path)
        ranks, other = (
            pd.read_parquet(OUT / file).set_index("node")["rank"] for file in ("run/ranks.parquet", "peer.parquet")
        )
        close = {peer: run for peer, run in peers.items() if first[peer][0] < 1.5 * first[best][0]}
        ours, *theirs = ({"ours": None} | first | alternate({"ours": partial(crawlrank_run, path)} | close, 3)).values()
        cells = [f"{seconds:.2f} s, {memory:.1f} GB" for seconds, memory in (ours, *theirs)]
        row(name, *cells, f"{min(theirs)[0] / ours[0]:.2f}x", f"{(ranks - other).abs().sum():.0e}")


def startup():
    crawlrank_run(EXAMPLE)
    contenders = {
        "The example, compiling": partial(
            crawlrank_run, EXAMPLE, env=os.environ | {"NUMBA_CACHE_DIR": str(OUT / "cache")}
        ),
        "The example": partial(crawlrank_run, EXAMPLE),
        "`crawlrank --help`": partial(process, "-m", "crawlrank", "--help"),
        "`import crawlrank`": partial(process, "-c", "import crawlrank"),
    }
    heading("Start-up", "Time")
    for name, (seconds, _) in alternate(contenders, 3).items():
        row(name, f"{seconds:.2f} s")
