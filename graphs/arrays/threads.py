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

    The calling thread works too. Each thread starts on the same items in every call, which may still be in its
    cache, and then takes what others have left. The threads end when this object does.
    """

    def __init__(self, wanted: int | None) -> None:
        self.count = thread_count(wanted)
        self.pool = ThreadPoolExecutor(self.count)

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = [None] * len(items)
        count = min(self.count, len(items))
        queues = [deque(range(first, len(items), count)) for first in range(count)]

        def work(own: int) -> None:
            try:
                for queue in queues[own:] + queues[:own]:
                    while (index := _next_index(queue)) is not None:
                        results[index] = function(items[index])
            finally:
                for queue in queues:  # after a failure, leave nothing for the other threads
                    queue.clear()

        others = [self.pool.submit(work, own) for own in range(1, count)]
        work(0)
        for other in others:
            other.result()
        return results


def _next_index(queue: deque[int]) -> int | None:
    try:
        return queue.popleft()
    except IndexError:  # another thread could empty it between a test and the call
        return None
