"""Medians of alternating runs, of functions and of whole processes."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil

HERE = Path(__file__).parent
WORK = Path(os.environ.get("CRAWLRANK_BENCH", HERE / "data"))
OUT = WORK / "out"
SEED = int(os.environ.get("CRAWLRANK_SEED", 0))


def synthetic(name, *options):
    """A crawl from `crawlgen.py`, made on first use."""
    path, options = WORK / f"{SEED}-{name}", ("--seed", SEED, *options)
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [sys.executable, HERE / "crawlgen.py", WORK / "draft", *map(str, options)], check=True, capture_output=True
        )
        (WORK / "draft").rename(path)
    return path


def public_crawl():
    return Path(os.environ.get("CRAWLRANK_DATA", "absent"), "cnr-2000/edges.tsv.gz")


CRAWLS = ({"cnr-2000": public_crawl} if public_crawl().exists() else {}) | {
    "3M": partial(synthetic, "3m.tsv", "--pages", 3_000_000),
    "3M, shuffled": partial(synthetic, "3m-shuffled.tsv", "--pages", 3_000_000, "--shuffle"),
    "3M, URLs": partial(synthetic, "3m-urls.tsv", "--pages", 3_000_000, "--urls"),
    "1M, URLs": partial(synthetic, "1m-urls.tsv", "--pages", 1_000_000, "--urls"),
}


def alternate(contenders, repeats):
    """For each function, the median of its seconds and its last result."""
    seconds, results = {name: [] for name in contenders}, {}
    for _ in range(repeats):
        for name, function in contenders.items():
            shutil.rmtree(OUT, ignore_errors=True)  # so that no run reuses another's work
            OUT.mkdir(parents=True)
            started = time.perf_counter()
            results[name] = function()
            seconds[name].append(time.perf_counter() - started)
    return {name: (statistics.median(seconds[name]), results[name]) for name in contenders}


def process(*arguments, **options):
    """Run Python. Return the peak of its and its children's memory in GB, less mapped files."""
    child = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    peak, family, ticks = 0, [child], 0
    while child.poll() is None:
        try:
            family = family if (ticks := ticks + 1) % 50 else [child, *child.children(recursive=True)]
            peak = max(peak, sum((memory := each.memory_info()).rss - memory.shared for each in family))
        except psutil.Error:
            family = [child]
        time.sleep(0.02)
    if child.returncode:
        raise RuntimeError(f"{arguments} ended with status {child.returncode}")
    return peak / 1e9


def crawlrank_run(*arguments, **options):
    return process("-m", "crawlrank", "run", *arguments, "--out", OUT / "run", **options)


def seconds_text(seconds):
    return f"{1000 * seconds:#.3g}".rstrip(".") + " ms" if seconds < 0.1 else f"{seconds:.2f} s"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
