"""Progress on standard error: bars with the live residual on a terminal, and plain log lines elsewhere."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from crawlrank.graphs.rank.solve import Iteration
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.messages.progress import Progress, log


class Bars(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        stage, detail = (
            progress.TextColumn(text, markup=False) for text in ("{task.description:<10}", "{task.fields[detail]}")
        )
        columns = stage, progress.BarColumn(24), progress.TimeElapsedColumn(), detail
        self.bars = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def begin(self, stage: str) -> None:
        super().begin(stage)
        self.bar, self.first_residual = self.bars.add_task(stage, total=None, detail=""), 0.0

    def step(self, doing: str, tasks: int) -> None:
        super().step(doing, tasks)
        self.bars.update(self.bar, total=tasks + 0.01, completed=0, detail=doing)

    def advance(self, _result: object = None) -> None:
        self.bars.advance(self.bar)

    def iteration(self, iteration: Iteration, goal: float) -> None:
        self.first_residual = max(self.first_residual, iteration.residual, 2 * goal)
        share = math.log(self.first_residual / max(iteration.residual, goal)) / math.log(self.first_residual / goal)
        detail = f"iteration {iteration.iteration}, residual {iteration.residual:.2e}"
        self.bars.update(self.bar, total=1.01, completed=share, detail=detail)

    def end(self, outcome: str, seconds: float | None) -> None:
        self.bars.remove_task(self.bar)
        super().end(outcome, seconds)

    def say(self, line: str) -> None:
        self.bars.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Lines(logging.Handler):
    def __init__(self, say: Callable[[str], Any]) -> None:
        super().__init__()
        self.say = say

    def emit(self, record: logging.LogRecord) -> None:
        self.say(printable(record.getMessage()))


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if self.said:
            return
        self.said = True
        if started.data["dispatcher"].stats.cache_path is None:
            log.info("Compiling kernels. To keep them for later runs, set NUMBA_CACHE_DIR to a writable folder.")
        else:
            log.info("Compiling kernels. This takes a few seconds, and they are kept for later runs.")

    def on_end(self, _event: Any) -> None:
        pass


@contextmanager
def displayed() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        with logged():
            yield Progress()
        return
    bars = Bars()
    with bars.bars, logged(bars.say):
        yield bars


def _timed_line(line: str) -> None:
    print(time.strftime("%F %T"), line, file=sys.stderr)


@contextmanager
def logged(say: Callable[[str], Any] = _timed_line) -> Iterator[None]:
    log.addHandler(handler := _Lines(say))
    log.setLevel(logging.INFO)
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # Dask leaves it loose ends when a worker dies
    try:
        with event.install_listener("numba:compile", _CompileNotice()):
            yield
    finally:
        log.removeHandler(handler)
