"""Run a function over items on threads, for graphs held in memory."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Applies a function to each item, in any order and on any thread, and returns the results in order."""


def thread_count(wanted: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    return wanted or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Threads:
    """A `Map` that is cheap enough to call hundreds of times in a solve of 50 ms.

    The calling thread works too, and all threads draw items from one queue. They end when this object does.
    """

    def __init__(self, wanted: int | None) -> None:
        self.count = thread_count(wanted)
        self.pool = ThreadPoolExecutor(self.count)

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))

        def work() -> None:
            try:
                for index in waiting:
                    results[index] = function(items[index])
            finally:
                deque(waiting, 0)  # after a failure, leave nothing for the other threads

        helpers = [self.pool.submit(work) for _ in range(min(self.count, len(items)) - 1)]
        work()
        for helper in helpers:
            helper.result()
        return results
