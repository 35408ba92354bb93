"""Dask's threaded scheduler."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.threaded
from dask.callbacks import Callback
from dask.task_spec import Task

from crawlrank.graphs.arrays.threads import thread_count
from crawlrank.pipeline.engines.base import Engine, Holders, InOrder, Makers, outcome_of
from crawlrank.pipeline.storage.scratch import ScratchAllocator

_task = threading.local()


def stop_if_abandoned() -> None:
    """Long tasks call this between batches, so that a failed run ends soon."""
    if getattr(_task, "abandoned", None) and _task.abandoned.is_set():
        raise CancelledError


def _unless_abandoned(
    abandoned: threading.Event, running: threading.Semaphore, function: Callable[[Any], Any], item: Any
) -> Any:
    _task.abandoned = abandoned
    with running:
        return None if abandoned.is_set() else outcome_of(function, item)


class ThreadEngine(Engine):
    def __init__(self, pool: ThreadPoolExecutor, threads: int, scratch: ScratchAllocator) -> None:
        self.pool = pool
        self.threads = threads
        self.scratch = scratch

    def map(
        self,
        stage: str,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        each: Callable[[Any], None] | None = None,
    ) -> list[Any]:
        outcomes = InOrder(each)
        abandoned = threading.Event()
        running = threading.Semaphore(self.threads)
        guarded = partial(_unless_abandoned, abandoned, running, function)
        # Dask starts independent tasks from the greatest key down. Keys count down, so that files are read in order.
        keys = [f"{stage}-{len(items) - index:07}" for index in range(len(items))]
        index_of = {key: index for index, key in enumerate(keys)}
        tasks = {key: Task(key, guarded, item) for key, item in zip(keys, items, strict=True)}
        finished = Callback(posttask=lambda key, outcome, *_: outcomes.add(index_of[key], outcome))
        try:
            # Those that are active are the program's own, such as Dask's profiler.
            dask.threaded.get(tasks, keys, pool=self.pool, callbacks=[finished._callback, *Callback.active])
        except Exception:  # but an interrupt waits for nothing
            abandoned.set()
            for _ in range(self.threads):  # no task may still be writing when the caller cleans up
                running.acquire()
            running.release(self.threads)
            raise
        finally:
            abandoned.set()
        return outcomes.results

    @contextmanager
    def holding(self, stage: str, makers: Makers) -> Iterator[Holders]:
        held = [make() for make in makers([self.threads])]
        yield lambda function: [function(each) for each in held]
        held.clear()


@contextmanager
def on_threads(wanted: int | None, scratch: ScratchAllocator) -> Iterator[Engine]:
    pool = ThreadPoolExecutor(thread_count(wanted))
    try:
        yield ThreadEngine(pool, thread_count(wanted), scratch)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
