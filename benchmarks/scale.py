"""Large runs: time by stage, memory and disk; workers against threads; and Spark GraphX."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import polars as pl

import crawlrank
from benchmarks.measure import HERE, OUT, WORK, alternate, crawlrank_run, heading, process, row, synthetic
from benchmarks.readers import made, write_archive
from crawlrank.pipeline.runs.metadata import MEASURE_STAGES, Stage

STAGES = [stage for stage in Stage if stage not in (Stage.GATES, *MEASURE_STAGES)]  # those that every run times


def big_crawl(millions, urls=False):
    folder = WORK / f"{millions}m{'-urls' * urls}"
    options = ["--millions", str(millions), *["--urls"] * urls]
    subprocess.run([sys.executable, "-m", "benchmarks.bigcrawl", folder, *options], check=True)
    return folder


def measured(*arguments):
    """A run's peak memory and disk in GB, and its summary."""
    before, least, done = shutil.disk_usage(OUT).free, [], threading.Event()

    def watch():
        while not done.wait(0.2):
            least.append(shutil.disk_usage(OUT).free)

    threading.Thread(target=watch, daemon=True).start()
    memory = crawlrank_run(*arguments)
    done.set()
    return memory, (before - min(least)) / 1e9, json.loads((OUT / "run/summary.json").read_text())


def show(contenders, repeats):
    heading("Run", "Links", "Pages", *map(str.capitalize, STAGES), "Total", "A link", "Memory", "Allowed", "Disk")
    for name, (seconds, (memory, disk, summary)) in alternate(contenders, repeats).items():
        links, pages = summary["links"], summary["nodes"]
        times = [f"{each:.1f} s" for each in (*(summary["seconds"][stage] for stage in STAGES), seconds)]
        sizes = [f"{each:.2f} GB" for each in (memory, 0.75 + 100e-9 * pages)]
        row(
            name,
            f"{links:,}",
            f"{pages:,}",
            *times,
            f"{seconds / links * 1e9:.0f} ns",
            *sizes,
            f"{disk:.1f} GB",
        )


def engines():
    show({f"2 {engine}": partial(measured, big_crawl(10), f"--{engine}", 2) for engine in ("threads", "workers")}, 3)


def urls():
    show({"URLs": partial(measured, big_crawl(10, urls=True))}, 1)


def billion():
    show({"2 threads": partial(measured, big_crawl(100))}, 1)


def shapes():
    """Graphs that strain the memory bound."""
    random, count = np.random.default_rng(0), 40_000_000

    def saved(name, links):
        return made(f"{name}.parquet", lambda path: pl.DataFrame(links()).write_parquet(path, row_group_size=100_000))

    def long_names():
        ends = pl.DataFrame({"source": np.arange(300_000), "target": random.permutation(300_000)})
        return ends.select(pl.format("https://a.example/{}/" + "x" * 4000, end).alias(end) for end in ends.columns)

    def acyclic():
        source = random.integers(0, 2_000_000, count)
        return {"source": source + random.integers(1, 5000, count), "target": source}

    files = {
        "Few pages, weighted": saved(
            "dense", lambda: {end: random.integers(1, 1000, count) for end in ("source", "target", "weight")}
        ),
        "No giant component": saved("acyclic", acyclic),
        "A hub with 20M in-links": saved(
            "hub", lambda: {"source": np.arange(count // 2), "target": np.zeros(count // 2, int)}
        ),
        "Names of 4 kB": saved("long", long_names),
    }
    show({name: partial(measured, path) for name, path in files.items()}, 1)


def archives():
    files = [made(f"crawl-{seed}.warc.gz", partial(write_archive, seed=seed)) for seed in range(8)]
    found = alternate({count: partial(measured, *files, "--workers", count) for count in (1, 2)}, 1)
    heading("Eight WARC files", "1 worker", "2 workers")
    row("Ingest", *(f"{summary['seconds']['ingest']:.1f} s" for _, (_, _, summary) in found.values()))


def spark():
    """GraphX proves no bound, so crawlrank is asked to prove the error that GraphX turned out to have."""
    path, steps = synthetic("3m.tsv", "--pages", 3_000_000), os.environ.get("GRAPHX_ITERATIONS", "90")
    theirs, memory = alternate({"": partial(process, HERE / "graphx.py", path, OUT / "graphx", steps)}, 1)[""]
    found = pl.read_csv(OUT / "graphx/part-*", has_header=False, new_columns=["node", "rank"])
    scores = found.with_columns(
        pl.col("node").str.strip_prefix("(").cast(int), pl.col("rank").str.strip_suffix(")").cast(float)
    )
    scores = scores.sort("node")["rank"].to_numpy()
    exact = crawlrank.run(path, out=OUT / "exact", tol=1e-13).ranks.sort_values("node")["rank"].to_numpy()
    error = np.abs(scores / scores.sum() - exact).sum()
    ours, our_memory = alternate({"": partial(crawlrank_run, path, "--tol", error)}, 3)[""]
    heading("Crawl", "L1 error", "`crawlrank run`", f"GraphX, {steps} iterations", "Ratio")
    row(
        "3M",
        f"{error:.0e}",
        f"{ours:.1f} s, {our_memory:.1f} GB",
        f"{theirs:.0f} s, {memory:.1f} GB",
        f"{theirs / ours:.0f}x",
    )
