"""Killed workers and runs, signals, full disks, damaged files and rival runs, with real processes."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import ROOT, command
from tests.pipeline.clusters import Running, dask_cluster, until

EXAMPLE = ROOT / "examples/crawl.csv"


def results(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def kill_when_busy(running, workers):
    """Release the run, and kill the first worker that starts on the step that it was halted at."""
    time.sleep(0.3)
    idle = {worker: worker.cpu_times().user for worker in workers}
    running.release()
    with suppress(AssertionError):
        workers = until(lambda: [worker for worker in workers if worker.cpu_times().user > idle[worker]], 2)
    workers[0].kill()


@pytest.mark.parametrize(
    ("step", "method"),
    [
        *(
            (step, "accelerated")
            for step in ("reading", "routing links", "finding components", "laying out blocks", "4")
        ),
        *((step, "power") for step in ("4", "asking NetworkX", "writing tables")),
    ],
)
def test_a_worker_killed_in_any_stage(dump, here, step, method):
    running = Running(step, dump.path, "--out", "out", "--workers", 2, "--method", method)
    kill_when_busy(running, running.children)
    status, log = running.finish()
    assert status == 0, log
    assert step != "4" or "resuming from the checkpoint" in log
    dump.assert_same_bits(crawlrank.open_run("out"), method=method)


def test_a_cluster_that_loses_a_worker_for_good_and_then_its_scheduler(dump, here):
    with dask_cluster(here) as cluster:
        until(lambda: all(len(worker.net_connections()) > 2 for worker in cluster.workers))
        running = Running("4", dump.path, "--out", "out", "--scheduler", cluster.address)
        cluster.workers[0].kill()
        status, log = running.finish()
        assert status == 0, log
        assert "A worker was lost" in log
        running = Running("4", dump.path, "--out", "out", "--scheduler", cluster.address, "--damping", 0.5)
        cluster.scheduler.kill()
        status, log = running.finish()
    assert (status, "the scheduler was lost" in log) == (1, True)
    dump.assert_same_bits(crawlrank.open_run("out"))


@pytest.mark.parametrize(
    ("step", "engine", "method", "reused"),
    [
        ("looking at the files", "--threads", "accelerated", []),
        ("building blocks", "--threads", "accelerated", ["ingest"]),
        ("7", "--workers", "accelerated", ["ingest", "partition", "structure"]),
        ("7", "--threads", "power", ["ingest", "partition", "structure"]),
        ("writing tables", "--threads", "accelerated", ["ingest", "partition", "structure", "rank"]),
    ],
)
def test_a_killed_run_resumes_with_the_same_bits(dump, here, step, engine, method, reused):
    running = Running(step, dump.path, "--out", "out", engine, 2, "--method", method)
    running.process.kill()
    running.finish()
    again = command("run", dump.path, "--out", "out", "--method", method)
    assert ("resuming from the checkpoint after iteration 6" in again.stderr) == (step == "7")
    assert crawlrank.open_run("out").summary["reused"] == reused
    dump.assert_same_bits(crawlrank.open_run("out"), method=method)


def test_a_run_killed_at_arbitrary_moments(dump, here):
    crawlrank.run(EXAMPLE, out="out")
    for delay in 0.03, 0.11, 0.23, 0.37, 0.52, 0.68, 0.85:
        running = Running("ingest" if delay < 0.1 else "partition", dump.path, "--out", "out")
        running.release()
        time.sleep(delay)
        with suppress(Exception):
            running.process.kill()
        running.finish()
        run = crawlrank.open_run("out")
        assert len(run.ranks) == run.summary["nodes"]
    dump.assert_same_bits(crawlrank.run(dump.path, out="out"))


@pytest.mark.parametrize(
    ("sent", "engine"), [(signal.SIGINT, "--threads"), (signal.SIGINT, "--workers"), (signal.SIGTERM, "--workers")]
)
def test_signals(dump, here, sent, engine):
    crawlrank.run(EXAMPLE, out="out")
    before, running = results(), Running("2", dump.path, "--out", "out", engine, 2, "--iterations", 100_000)
    running.release()
    time.sleep(0.2)
    running.process.send_signal(sent)
    status, log = running.finish()
    assert status == 1
    assert log.splitlines()[-1].startswith("Error: interrupted")
    assert results() == before


@pytest.mark.parametrize("engine", ["--threads", "--workers"])
def test_a_full_disk(dump, here, engine):
    """A small file system where one can be mounted, and otherwise a limit on the size of files."""
    Path("disk").mkdir()
    mounted = (
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", "disk"], capture_output=True).returncode == 0
    )
    try:
        crawlrank.run(EXAMPLE, out="disk/out")
        before, limit = (
            results("disk/out"),
            None if mounted else lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2),
        )
        done = command("run", dump.path, "--out", "disk/out", engine, 2, preexec_fn=limit)
        assert done.returncode == 1
        assert "Free some room" in done.stderr.splitlines()[-1]
        assert "Traceback" not in done.stderr
        assert results("disk/out") == before
    finally:
        if mounted:
            subprocess.run(["umount", "-l", "disk"], check=True)


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_every_damaged_work_file_is_made_again(here, caplog, damage):
    expected = crawlrank.run(EXAMPLE, out="whole").ranks
    stored = [path.relative_to("whole") for path in Path("whole").glob("*/**/*") if path.suffix in (".arrow", ".json")]
    assert len(stored) > 10
    for name in stored:
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("whole", "out")
        path, content = Path("out", name), bytearray(Path("out", name).read_bytes())
        content[len(content) // 2] ^= 1
        path.unlink() if damage == "remove" else path.write_bytes(content if damage == "flip" else content[:20])
        if "ingest" in name.parts:
            shutil.rmtree("out/graph")
        caplog.clear()
        assert crawlrank.run(EXAMPLE, out="out").ranks.equals(expected)
        assert "is damaged or missing" in caplog.text or (damage, name.name) == ("remove", "done.json")


@pytest.mark.parametrize("name", ["ranks.parquet", "scores.arrow", "graph/*/names-00000.arrow"])
def test_damaged_results_are_never_read_as_good(here, name):
    crawlrank.run(EXAMPLE, out="out")
    path = next(Path("out").glob(name))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        _ = crawlrank.open_run("out").ranks
        crawlrank.run(EXAMPLE, out="next", warm_start="out")
    crawlrank.run(EXAMPLE, out="out")
    assert crawlrank.run(EXAMPLE, out="next", warm_start="out").summary["nodes"] == len(crawlrank.open_run("out").ranks)


def test_a_damaged_checkpoint_is_not_trusted(dump, here):
    running = Running("7", dump.path, "--out", "out")
    running.process.kill()
    running.finish()
    with next(Path("out").glob(".crawlrank/rank/*/checkpoints/*.arrow")).open("r+b") as file:
        file.seek(5000)
        file.write(b"damage")
    assert "the checkpoint is damaged" in command("run", dump.path, "--out", "out").stderr
    dump.assert_same_bits(crawlrank.open_run("out"))


def test_a_second_run_is_refused(here):
    first = Running("rank", EXAMPLE, "--out", "out")
    second = command("run", EXAMPLE, "--out", "out", "--damping", 0.5)
    assert (second.returncode, "another run is writing to out" in second.stderr) == (2, True)
    assert first.finish()[0] == 0
    assert crawlrank.open_run("out").summary["settings"]["damping"] == 0.85


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({}, ["ingest", "partition", "structure", "rank"]),
        ({"threads": 1}, ["ingest", "partition", "structure", "rank"]),
        ({"damping": 0.5}, ["ingest", "partition", "structure"]),
        ({"seeds": "seeds.txt"}, ["ingest", "partition", "structure"]),
        ({"reverse": True}, ["ingest"]),
        ({"level": "host"}, ["ingest"]),
        ({"source": 2, "target": 1}, []),
    ],
)
def test_a_change_redoes_exactly_the_stages_that_it_affects(here, change, reused):
    Path("seeds.txt").write_text("https://orchard.example/")
    crawlrank.run(EXAMPLE, out="out")
    run = crawlrank.run(EXAMPLE, out="out", **change)
    assert run.summary["reused"] == reused
    assert run.ranks.equals(crawlrank.run(EXAMPLE, out="fresh", **change).ranks)


def test_an_edit_that_keeps_size_and_date_is_noticed(rank):
    rank("1 2\n")
    status = Path("links.txt").stat()
    Path("links.txt").write_text("1 3\n")
    os.utime("links.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert set(crawlrank.run("links.txt", out="out").ranks["node"]) == {1, 3}


def test_work_files_hold_no_pickles_and_can_be_removed(here):
    expected = crawlrank.run(EXAMPLE, out="out").ranks
    for path in (path for path in Path("out").glob("*/**/*") if path.is_file() and path.name != "lock"):
        assert json.loads(path.read_text()) if path.suffix == ".json" else pa.ipc.open_file(path).read_all()
    shutil.rmtree("out/.crawlrank")
    assert crawlrank.open_run("out").ranks.equals(expected)
    assert crawlrank.run(EXAMPLE, out="out", damping=0.5).summary["reused"] == ["ingest", "partition", "structure"]


@pytest.mark.parametrize("name", ["manifest.json", "summary.json"])
def test_a_newer_format_is_refused(here, name):
    crawlrank.run(EXAMPLE, out="out")
    Path("out", name).write_text(json.dumps(json.loads(Path("out", name).read_text()) | {"format_version": 4}))
    before = results()
    for attempt in ({"out": "out"}, {"out": "other", "warm_start": "out"}, None):
        with pytest.raises(InputError, match=r"format_version 4.*Upgrade"):
            crawlrank.run(EXAMPLE, **attempt) if attempt else crawlrank.open_run("out")
    assert results() == before
