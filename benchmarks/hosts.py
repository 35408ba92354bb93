"""Host graphs in Common Crawl's shape: whole runs by size, and beside webgraph-cli."""

import json
import os
import shlex
import subprocess
import sys
from functools import partial

import numpy as np

import crawlrank
from benchmarks.measure import HERE, OUT, SEED, WORK, alternate, crawlrank_run, heading, process, row
from benchmarks.scale import STAGES, measured

SCALES = os.environ.get("HOST_SCALES", "0.04 0.1").split()  # 1 is the whole graph
PEER_SCALE = "0.008"
REPEATS = int(os.environ.get("PEER_REPEATS", 3))
LOG_REGISTERS = 9  # of webgraph's counters, whose relative error is 1.04 / sqrt(registers)


def host_graph(scale):
    folder = WORK / f"{SEED}-hosts-{scale}"
    if not folder.exists():
        options = ["--scale", scale, "--seed", str(SEED)]
        subprocess.run([sys.executable, HERE / "hostgraph.py", WORK / "draft-hosts", *options], check=True)
        (WORK / "draft-hosts").rename(folder)
    return folder


def hosts():
    sizes = "Memory", "Allowed", "Peak disk, a link", "`graph/`, a link"
    heading("Hosts", "Links", *map(str.capitalize, STAGES), "Total", "A link", "Iterations", *sizes)
    for scale in SCALES:
        ((seconds, (memory, disk, summary)),) = alternate({"": partial(measured, host_graph(scale))}, 1).values()
        links, pages = summary["links"], summary["nodes"]
        stored = sum(file.stat().st_size for file in (OUT / "run/graph").rglob("*.arrow"))
        row(
            f"{pages:,}",
            f"{links:,}",
            *(f"{each:.0f} s" for each in (*(summary["seconds"][stage] for stage in STAGES), seconds)),
            f"{seconds / links * 1e9:.0f} ns",
            summary["iterations"],
            *(f"{each:.2f} GB" for each in (memory, 0.75 + 40e-9 * pages)),
            *(f"{each / links:.1f} B" for each in (disk * 1e9, stored)),
        )


def _shell(*commands):
    for command in commands:
        subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, capture_output=True)


def _build(folder, pages, graph, is_transposed):
    """WebGraph ranks a graph from its transpose, which has the same strong components."""
    columns = "--source-column 1 --target-column 0" if is_transposed else ""
    _shell(
        f"{sys.executable} -m isal.igzip -dc < <(cat {shlex.quote(str(folder))}/edges/*) "
        f"| webgraph from arcs --num-nodes {pages} {columns} {graph}",
        f"webgraph build ef {graph}",
        f"webgraph build dcf {graph}",
    )


def _by_id(run, column):
    """The generator's ids are in the order of the reversed names."""
    ranks = run.ranks
    ids = ranks["node"].str.extract(r"h(\d)\.site-(\d+)").astype(int) @ [1, 8]
    return ranks[column].to_numpy()[np.argsort(ids.to_numpy())]


def webgraph():
    """Needs webgraph-cli's programs on the PATH: RUSTFLAGS="-C target-cpu=native" cargo install webgraph-cli."""
    folder = host_graph(PEER_SCALE)
    kept = WORK / "webgraph"
    kept.mkdir(exist_ok=True)
    error = 1.04 / 2 ** (LOG_REGISTERS / 2)
    run = crawlrank.run(folder, out=kept / "run", tol=1e-13)
    pages = run.summary["nodes"]
    forward, transposed, ranks, harmonic = (shlex.quote(str(kept / name)) for name in ("graph", "t", "ranks", "h"))
    # Its threshold is a bound on the L1 error too. Results are written as binary numbers, which is its fastest way.
    solve = f"webgraph-rank pagerank {transposed} --threshold 1e-9 --fmt java --output {ranks}"
    balls = f"webgraph-dist hyperball {transposed} {forward} --hll8 -m {LOG_REGISTERS} --fmt java --harmonic {harmonic}"

    def their_run():
        _build(folder, pages, transposed, is_transposed=True)
        _shell(solve, f"webgraph-sccs {transposed} {shlex.quote(str(kept / 'components'))} --fmt java")

    def our_run():
        crawlrank_run(folder)
        return json.loads((OUT / "run/summary.json").read_text())["seconds"]["rank"]

    whole = alternate({"ours": our_run, "theirs": their_run}, REPEATS)
    (their_solve, _), *_ = alternate({"theirs": partial(_shell, solve)}, REPEATS).values()
    _build(folder, pages, forward, is_transposed=False)
    question = "-m", "crawlrank", "harmonic", kept / "run", "--error", error
    estimates = alternate({"ours": partial(process, *question), "theirs": partial(_shell, balls)}, 1)

    heading(f"{run.summary['links']:,} links", "crawlrank", "webgraph-cli", "Ratio")
    for work, ours, theirs in (
        ("From the text files to ranks and strong components", whole["ours"][0], whole["theirs"][0]),
        ("The solve alone, from the stored graph", whole["ours"][1], their_solve),
        (f"Harmonic centrality, to {error:.1%}", estimates["ours"][0], estimates["theirs"][0]),
    ):
        row(work, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x")
    their_error = np.abs(np.fromfile(kept / "ranks", ">f8") - _by_id(run, "rank")).sum()
    print(f"\nThe L1 error of webgraph's ranks is {their_error:.0e}.")
