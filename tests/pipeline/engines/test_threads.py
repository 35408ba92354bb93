"""The default engine, as Dask's own diagnostics see it."""

import subprocess
import sys

import dask.utils
from dask.diagnostics import Profiler

import crawlrank
from crawlrank.pipeline.engines.threads import on_threads
from crawlrank.pipeline.storage.scratch import ScratchAllocator
from tests.oracles import ROOT


def test_dask_is_given_each_item_as_a_task_and_starts_them_in_order():
    items = [f"item {number}" for number in range(120)]
    started = []
    with on_threads(1, ScratchAllocator()) as engine, Profiler() as profiler:
        engine.map("ingest", started.append, items)
    assert started == items
    assert sorted(result.task.args for result in profiler.results) == sorted((item,) for item in items)


def test_tasks_are_named_for_their_stage(here):
    with Profiler() as profiler:
        crawlrank.run(ROOT / "examples/crawl.csv", "out", threads=2)
    names = {dask.utils.key_split(result.key) for result in profiler.results}
    assert names == {"ingest", "partition", "structure", "rank", "crosscheck", "publish"}


def test_the_callers_own_igraph_errors_are_still_exceptions_after_a_run(here):
    program = f"""
import crawlrank, pytest
crawlrank.run({str(ROOT / "examples/crawl.csv")!r}, "out")
import igraph
with pytest.raises(igraph.InternalError):
    igraph.Graph(2).neighbors(5)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
