"""What stages may ask of an engine. A task may run twice, so it must write the same files each time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from crawlrank.pipeline.engines.memory import release_freed_memory
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.storage.scratch import ScratchAllocator

Holders = Callable[[Callable[[Any], Any]], list[Any]]
"""Applies a function to the object that each process holds, and returns the results."""

Makers = Callable[[list[int]], Sequence[Callable[[], Any]]]
"""Given the threads of each process, says how to make an object for each of the first few."""


class WorkerLost(Exception):
    """A process has died, and with it the object that it held."""


class Engine(ABC):
    threads: int  # in all
    scratch: ScratchAllocator  # as tasks are to use it

    @abstractmethod
    def map(
        self,
        stage: str,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        each: Callable[[Any], None] | None = None,
    ) -> list[Any]:
        """The function's result for each item, from tasks that are named for the `stage`.

        `each` sees the results in order, and may raise to stop the rest.
        """

    @abstractmethod
    def holding(self, stage: str, makers: Makers) -> AbstractContextManager[Holders]:
        """Have each process make an object, and keep it for the calls that follow."""

    def call(self, stage: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run one task."""
        return self.map(stage, _called, [partial(function, *arguments)])[0]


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


def outcome_of(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result, or else the exception."""
    try:
        with storage_errors():
            return function(*arguments)
    except Exception as error:
        return error


def _called(function: Callable[[], Any]) -> Any:
    release_freed_memory()  # a lone task makes a few large arrays, which cannot reuse the small pieces of earlier tasks
    return function()
