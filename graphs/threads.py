"""Run a function over items on threads, for graphs held in memory."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Applies a function to each item, in any order and on any thread, and returns the results in order."""


def thread_count(wanted: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    return wanted or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@contextmanager
def threaded_map(threads: int | None) -> Iterator[Map]:
    """A `Map` that is cheap enough to call hundreds of times in a solve of 50 ms.

    The calling thread works too, and all threads draw items from one queue.
    """
    count = thread_count(threads)

    def run(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))

        def work() -> None:
            for index in waiting:
                results[index] = function(items[index])

        helpers = [pool.submit(work) for _ in range(min(count, len(items)) - 1)]
        work()
        for helper in helpers:
            helper.result()
        return results

    with ThreadPoolExecutor(count) as pool:
        yield run
