"""Dask's threaded scheduler."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import dask.threaded

from crawlrank.graphs.threads import thread_count
from crawlrank.pipeline.engines.base import Engine, Holders, InOrder, Makers, outcome_of
from crawlrank.pipeline.scratch import Scratch

_task = threading.local()


def stop_if_abandoned() -> None:
    """Long tasks call this between batches, so that a failed run ends soon."""
    if getattr(_task, "abandoned", None) and _task.abandoned.is_set():
        raise CancelledError


class ThreadEngine(Engine):
    def __init__(self, pool: ThreadPoolExecutor, threads: int, scratch: Scratch) -> None:
        self.pool, self.threads, self.scratch = pool, threads, scratch

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any], each: Callable[[Any], None] | None = None
    ) -> list[Any]:
        outcomes, abandoned, running = InOrder(each), threading.Event(), threading.Semaphore(self.threads)
        waiting = iter(range(len(items)))

        def task() -> tuple[int, Any]:
            # Dask starts independent tasks in an order of its own, so each takes whichever item is next.
            index, _task.abandoned = next(waiting), abandoned
            with running:
                return index, None if abandoned.is_set() else outcome_of(function, items[index])

        graph = {("task", index): (task,) for index in range(len(items))}
        finished = (None, None, None, lambda key, result, *_: outcomes.add(*result), None)
        try:
            dask.threaded.get(graph, list(graph), pool=self.pool, callbacks=[finished])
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
    def holding(self, makers: Makers) -> Iterator[Holders]:
        held = [make() for make in makers([self.threads])]
        yield lambda function: [function(each) for each in held]
        held.clear()


@contextmanager
def on_threads(wanted: int | None, scratch: Scratch) -> Iterator[Engine]:
    pool = ThreadPoolExecutor(thread_count(wanted))
    try:
        yield ThreadEngine(pool, thread_count(wanted), scratch)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
