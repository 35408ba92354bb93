"""A `distributed` cluster: the user's, or one of our own on loopback."""

import asyncio
import logging
import queue
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import dask
import distributed

from crawlrank.graphs.arrays.threads import thread_count
from crawlrank.graphs.errors import Busy, CrawlrankError, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.engines.base import Engine, Holders, InOrder, Makers, WorkerLost, outcome_of
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.messages.redact import remember_secrets, without_known_secrets
from crawlrank.pipeline.storage.fingerprints import code_version
from crawlrank.pipeline.storage.scratch import ScratchAllocator
from crawlrank.pipeline.storage.store import Store

POLL_SECONDS = 0.5
WORKER_WAIT_SECONDS = 300
RESTARTS = 10


class _Failure(NamedTuple):
    """Dask's own failure to run a task. What a task raises comes back as its outcome."""

    error: BaseException

    def explained(self, pinned: bool) -> Exception:
        if pinned:
            return WorkerLost()
        if isinstance(self.error, distributed.KilledWorker):
            return CrawlrankError("a task killed each worker that ran it. They may be short of memory")
        return CrawlrankError(without_known_secrets(f"the cluster could not run a task: {self.error!r}"))


class ClusterEngine(Engine):
    def __init__(
        self, client: Any, scratch: ScratchAllocator, keep_alive: Callable[[], None] = lambda: None, expected: int = 1
    ) -> None:
        """`keep_alive` is called whenever the cluster is slow to answer, to keep it at its `expected` size."""
        self.client = client
        self.scratch = scratch
        self.keep_alive = keep_alive
        self.expected = expected
        self.threads = sum(self.workers().values())

    def workers(self) -> dict[str, int]:
        """Wait for the expected workers, and return the threads of each."""
        started = time.monotonic()
        warned = False
        while True:
            self.keep_alive()
            try:
                workers = self.client.nthreads() if self.client.status == "running" else None
            except (OSError, CancelledError):
                workers = None
            if workers is None:
                raise _scheduler_lost()
            if len(workers) >= self.expected:
                return dict(sorted(workers.items()))
            if time.monotonic() - started > WORKER_WAIT_SECONDS:
                raise CrawlrankError(f"the cluster has lacked workers for {WORKER_WAIT_SECONDS} s")
            if time.monotonic() - started > 10 and not warned:
                warned = True
                log.warning("Waiting up to %d s for workers to join the cluster.", WORKER_WAIT_SECONDS)
            time.sleep(0.05)

    def map(
        self,
        stage: str,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        each: Callable[[Any], None] | None = None,
    ) -> list[Any]:
        # Dask would search plain arguments for keys, so each call is wrapped whole.
        futures = [
            self._submit(stage, partial(outcome_of, function, item), priority=-index)
            for index, item in enumerate(items)
        ]
        return self._collect(futures, each, set())

    @contextmanager
    def holding(self, stage: str, makers: Makers) -> Iterator[Holders]:
        """Each object is a future's value, so it goes when the client does. Calls are pinned to its worker."""
        workers = self.workers()
        made = makers(list(workers.values()))
        held = {
            worker: self._submit(stage, partial(outcome_of, make), workers=[worker])
            for worker, make in zip(workers, made, strict=False)
        }

        def call(function: Callable[[Any], Any]) -> list[Any]:
            futures = [
                self._submit(stage, partial(_with_held, function), future, workers=[worker])
                for worker, future in held.items()
            ]
            return self._collect(futures, None, set(held))

        try:
            yield call
        finally:
            self._cancel(list(held.values()))

    def _submit(self, stage: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self.client.status != "running":
            raise _scheduler_lost()
        return self.client.submit(function, *arguments, key=f"{stage}-{uuid.uuid4().hex}", **options)

    def _collect(self, futures: list[Any], each: Callable[[Any], None] | None, needed: set[str]) -> list[Any]:
        """Wait for the futures. Raise `WorkerLost` if one of the `needed` workers leaves meanwhile."""
        outcomes = InOrder(each)
        finished = queue.SimpleQueue[tuple[int, Any]]()

        async def fetch(index: int) -> None:
            try:
                finished.put((index, await futures[index]))
            except (Exception, asyncio.CancelledError) as error:
                finished.put((index, _Failure(error)))

        for index in range(len(futures)):
            self.client.loop.add_callback(fetch, index)
        try:
            while len(outcomes.results) < len(futures):
                try:
                    index, outcome = finished.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    self._check(needed)
                    continue
                if isinstance(outcome, _Failure):
                    self._check(needed)
                    raise outcome.explained(pinned=bool(needed))
                outcomes.add(index, outcome)
        except BaseException:
            self._cancel(futures)
            raise
        return outcomes.results

    def _check(self, needed: set[str]) -> None:
        if not needed <= set(self.workers()):
            raise WorkerLost

    def _cancel(self, futures: list[Any]) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(futures)


@contextmanager
def on_cluster(client: Any, address: str | None, shared: Store) -> Iterator[Engine]:
    """The user's cluster. A client that we open takes its TLS settings from Dask's own configuration."""
    with ExitStack() as stack:
        if client is None:
            stack.enter_context(distributed.utils.silence_logging_cmgr(logging.CRITICAL))  # we report what matters
            try:
                with ThreadPoolExecutor(1) as aside:  # a notebook's own event loop is running on this thread
                    aside.submit(asyncio.run, _greet(address)).result()
                client = stack.enter_context(distributed.Client(address, set_as_default=False))
            except (OSError, ValueError, TypeError, RuntimeError, MemoryError) as error:
                url = str(address) if "://" in str(address) else f"tcp://{address}"  # as Dask reads it
                remember_secrets(url)
                reason = without_known_secrets(str(error)) or "no answer"
                raise Busy(f"cannot connect to the scheduler {without_secrets(url)}: {reason}") from None
        engine = ClusterEngine(client, ScratchAllocator())
        _check_workers(client, shared)
        yield engine


@contextmanager
def on_own_workers(count: int, scratch: ScratchAllocator) -> Iterator[Engine]:
    """Workers are plain subprocesses: they need no `__main__` guard in the caller, and end when it does."""
    processes: list[subprocess.Popen[bytes]] = []

    def keep_alive() -> None:
        while (alive := sum(process.poll() is None for process in processes)) < count:
            if len(processes) - alive > RESTARTS + count:
                raise CrawlrankError("the workers keep dying. The machine may be short of memory")
            arguments = local.scheduler_address, str(max(thread_count(None) // count, 1)), scratch.folder or ""
            command = [sys.executable, "-m", "crawlrank.pipeline.engines.worker", *arguments]
            processes.append(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": logging.CRITICAL}
    web = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "http_prefix": "/"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs=web, **options) as local:
        try:
            keep_alive()
            with distributed.Client(local, set_as_default=False) as client:
                yield ClusterEngine(client, scratch, keep_alive, count)
        finally:
            for process in processes:
                process.kill()
                process.communicate()


async def _greet(address: str | None) -> None:
    """Dask's own timeout does not cover the handshake, so a port that is another program's would hang it."""
    seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    greeting = distributed.comm.connect(address, **distributed.Security().get_connection_args("client"))
    await (await asyncio.wait_for(greeting, seconds + 1)).close()


def _check_workers(client: Any, shared: Store) -> None:
    shared.save_json("probe", True)
    for worker, found in client.run(partial(outcome_of, _inspect, shared), on_error="return").items():
        if isinstance(found, ImportError | AttributeError):
            raise InputError(f"the worker {worker} needs this version of crawlrank installed ({found})")
        if isinstance(found, CrawlrankError | PermissionError):
            raise InputError(f"on the worker {worker}: {found}")
        if isinstance(found, Exception):
            continue  # it has just left, or will report this when it is given a task
        if found[0] != code_version():
            raise InputError(f"the worker {worker} has another version of crawlrank")
        if not found[1]:
            raise InputError(f"the worker {worker} cannot see the run's folder. It must be a shared path, or on S3")


def _inspect(shared: Store) -> tuple[str, bool]:
    return code_version(), shared.exists("probe")


def _with_held(function: Callable[[Any], Any], held: Any) -> Any:
    return held if isinstance(held, Exception) else outcome_of(function, held)


def _scheduler_lost() -> CrawlrankError:
    return CrawlrankError(
        "the scheduler was lost. Earlier results are whole, and the same command carries on from here"
    )
