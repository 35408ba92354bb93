"""Where tasks run. Stages see only this interface."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.threaded

from crawlrank.graphs.threads import thread_count
from crawlrank.pipeline.settings import EngineSettings

_task = threading.local()


def stop_if_abandoned() -> None:
    """Long tasks call this between batches, so that a failed run ends soon."""
    if getattr(_task, "abandoned", None) and _task.abandoned.is_set():
        raise CancelledError


class InOrder:
    """Hands on outcomes in the order of their tasks, so that the error reported never depends on timing."""

    def __init__(self, each: Callable[[Any], None] | None) -> None:
        self.each = each
        self.results: list[Any] = []
        self.early: dict[int, Any] = {}

    def add(self, index: int, outcome: Any) -> None:
        self.early[index] = outcome
        while len(self.results) in self.early:
            outcome = self.early.pop(len(self.results))
            if isinstance(outcome, Exception):
                raise outcome
            self.results.append(outcome)
            if self.each:
                self.each(outcome)


class Engine:
    """Dask's threaded scheduler."""

    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self.pool, self.threads = pool, threads

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any], each: Callable[[Any], None] | None = None
    ) -> list[Any]:
        """The function's result for each item. `each` sees them in order, and may raise to stop the rest."""
        outcomes, abandoned, running = InOrder(each), threading.Event(), threading.Semaphore(self.threads)
        waiting = iter(enumerate(items))

        def task() -> tuple[int, Any]:
            # Dask starts independent tasks in an order of its own, so each takes whichever item is next.
            index, item = next(waiting)
            _task.abandoned = abandoned
            with running:
                try:
                    stop_if_abandoned()
                    return index, function(item)
                except Exception as error:
                    return index, error

        graph = {("task", index): (task,) for index in range(len(items))}
        finished = (None, None, None, lambda key, result, *_: outcomes.add(*result), None)
        try:
            dask.threaded.get(graph, list(graph), pool=self.pool, callbacks=[finished])
        finally:
            abandoned.set()
            for _ in range(self.threads):  # no task may still be writing when the caller cleans up
                running.acquire()
            running.release(self.threads)
        return outcomes.results

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run one task."""
        return self.map(partial(_apply, function), [arguments])[0]


@contextmanager
def started(settings: EngineSettings) -> Iterator[Engine]:
    threads = thread_count(settings.threads)
    with ThreadPoolExecutor(threads) as pool:
        yield Engine(pool, threads)


def _apply(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    return function(*arguments)
