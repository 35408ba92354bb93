"""Ranking cnr-2000 in a database, against Kuzu's built-in `page_rank`. The two libraries run in separate processes."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import WORK, heading, public_crawl, row

HERE = WORK / "databases"


def databases():
    import crawlrank

    shutil.rmtree(HERE, ignore_errors=True)
    path = public_crawl()
    run = crawlrank.run(path, out=HERE / "run", tol=1e-12)
    np.save(HERE / "exact.npy", run.ranks.sort_values("node")["rank"])
    started = time.perf_counter()
    crawlrank.db.load(run, HERE / "ladybug")
    loading = time.perf_counter() - started
    kuzu = json.loads(subprocess.run([sys.executable, "-m", __name__, path], check=True, capture_output=True).stdout)

    import ladybug

    tol = min(kuzu["error"], 1e-9)
    with ladybug.Database(HERE / "ladybug") as database, ladybug.Connection(database) as connection:
        reading, _ = _median(lambda: crawlrank.db.rank(connection, tol=tol, write=False).scores)
        writing, _ = _median(lambda: crawlrank.db.rank(connection, tol=tol))
        plugging, _ = _median(lambda: crawlrank.db.plug_in(connection, tol=tol))
        asking, _ = _median(lambda: connection.execute("MATCH (p:Page) RETURN sum(pagerank(p.id))").get_all())
    heading("Work on cnr-2000", "Time", "Kuzu takes")
    row(
        f"Kuzu's `page_rank`, {kuzu['iterations']} iterations, error {kuzu['error']:.0e}",
        f"{kuzu['seconds']:.2f} s",
        "",
    )
    row(f"`db.rank(write=False)`, error at most {tol:.0e}", f"{reading:.2f} s", f"{kuzu['seconds'] / reading:.1f}x")
    row(
        "`db.rank`, with structure, cross-check and write-back", f"{writing:.2f} s", f"{kuzu['seconds'] / writing:.1f}x"
    )
    row("`db.plug_in`", f"{plugging:.2f} s", "")
    row("`pagerank()` in Cypher, on every node", f"{asking:.2f} s", "")
    row("`db.load`, once", f"{loading:.2f} s", "")
    shutil.rmtree(HERE)


def _median(function, repeats=3):
    seconds, result = [], function()
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def _kuzu(path):
    """The fewest iterations, in tens, that reach 1e-9. Kuzu loses dangling pages' rank, so its scores are rescaled."""
    import kuzu

    exact, connection = np.load(HERE / "exact.npy"), kuzu.Connection(kuzu.Database(HERE / "kuzu"))
    shutil.copy(path, links := HERE / "links.csv.gz")
    connection.execute("CREATE NODE TABLE Page(id INT64 PRIMARY KEY); CREATE REL TABLE Link(FROM Page TO Page)")
    connection.execute(f"COPY Page FROM (UNWIND range(0, {len(exact) - 1}) AS id RETURN id)")
    connection.execute(f"COPY Link FROM '{links}' (delim='\t', header=false)")
    connection.execute("CALL project_graph('crawl', ['Page'], ['Link'])")

    def error():
        call = f"CALL page_rank('crawl', maxIterations := {iterations}, tolerance := 1e-30) RETURN node.id, rank"
        pages, ranks = (column.to_numpy() for column in connection.execute(call).get_as_arrow(1 << 20).columns)
        return float(np.abs(ranks / ranks.sum() - exact[pages]).sum())

    for iterations in range(100, 160, 10):  # noqa: B007 - `error` reads it
        if error() <= 1e-9:
            break
    seconds, reached = _median(error)
    return {"seconds": seconds, "error": reached, "iterations": iterations}


if __name__ == "__main__":
    print(json.dumps(_kuzu(Path(sys.argv[1]))))
