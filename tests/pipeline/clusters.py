"""Real processes on loopback: Dask schedulers and workers, and runs that a test can watch and kill."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.oracles import IMPORT_PATH


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class DaskCluster:
    def __init__(self, folder, environment):
        self.folder, self.environment, self.workers = Path(folder), os.environ | environment, []

    def start(self, *arguments):
        """Each process has its own working folder, as on a machine of its own."""
        home = self.folder / f"process-{len(self.workers)}-{arguments[0]}"
        home.mkdir(parents=True)
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return psutil.Popen(command, cwd=home, env=self.environment | {"TMPDIR": str(home)}, stderr=subprocess.DEVNULL)

    def add_worker(self, threads=1):
        self.workers.append(
            self.start("worker", self.address, "--nthreads", str(threads), "--no-nanny", "--memory-limit", "0")
        )


@contextmanager
def dask_cluster(folder, threads=(1, 1), protocol="tcp", **environment):
    cluster, info = DaskCluster(folder, environment), Path(folder, "scheduler.json")
    cluster.scheduler = cluster.start("scheduler", "--port", "0", "--protocol", protocol, "--scheduler-file", info)
    try:
        cluster.address = json.loads(
            until(lambda: info.exists() and info.read_text().endswith("}") and info.read_text())
        )["address"]
        for count in threads:
            cluster.add_worker(count)
        yield cluster
    finally:
        for process in [*cluster.workers, cluster.scheduler]:
            if process.poll() is None:
                process.kill()
            process.wait()


class Running:
    """`crawlrank run` as a process that halts where it is told to, until it is released."""

    def __init__(self, halt_at, *arguments):
        command = [sys.executable, "-m", "tests.pipeline.halting", halt_at, "run", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = psutil.Popen(command, text=True, env=os.environ | {"PYTHONPATH": IMPORT_PATH}, **pipes)
        assert self.process.stdout.readline() == "halted\n", self.process.stderr.read()
        self.children = self.process.children(recursive=True)

    def release(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    def finish(self):
        """The exit status and the log, once no process of the run is left."""
        log = self.process.communicate(timeout=300)[1]
        until(lambda: all(map(is_gone, self.children)))
        assert "Traceback" not in log, log
        return self.process.returncode, log
