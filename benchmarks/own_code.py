"""What each hand-written piece gains over a whole run, against the library or the default that it replaces."""

import subprocess
import sys
from functools import partial

from benchmarks.measure import CRAWLS, HERE, OUT, alternate, heading, row, seconds_text, synthetic

PIECES = (
    "hash_table",
    "csv_kernel",
    "collect_less_often",
    "hide_matplotlib",
    "prepare_run",
)


def run_without(piece, crawl):
    command = [sys.executable, HERE / "without.py", piece, "run", crawl, "--out", OUT / "run"]
    subprocess.run(command, check=True, capture_output=True)


def own_code():
    crawls = {
        "The example": (HERE.parent / "examples/crawl.csv", 7),
        "500k": (synthetic("500k.tsv", "--pages", 500_000), 5),
        "1M, URLs": (CRAWLS["1M, URLs"](), 3),
    }
    timings = []
    for crawl, repeats in crawls.values():
        run_without("nothing", crawl)  # to compile the kernels, and to bring the file into the cache
        contenders = {piece: partial(run_without, piece, crawl) for piece in ("nothing", *PIECES)}
        timings.append({piece: seconds for piece, (seconds, _) in alternate(contenders, repeats).items()})
    heading("Without", *crawls)
    row("Nothing", *(seconds_text(each["nothing"]) for each in timings))
    for piece in PIECES:
        row(f"`{piece}`", *(f"{each[piece] / each['nothing'] - 1:+.0%}" for each in timings))
