"""Progress on standard error: bars with the live residual on a terminal, and plain log lines elsewhere."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from crawlrank.graphs.iteration.local_blocks import Iteration
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.messages.progress import Progress, log

_NEVER_FULL = 0.01  # added to each total, since rich stops the clock of a bar that is full


class Bars(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self.bars = progress.Progress(
            progress.TextColumn("{task.description:<10}", markup=False),
            progress.BarColumn(24),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def begin(self, stage: str) -> None:
        super().begin(stage)
        self.bar = self.bars.add_task(stage, total=None, detail="")
        self.largest_residual = 0.0

    def step(self, doing: str, tasks: int) -> None:
        super().step(doing, tasks)
        self.bars.update(self.bar, total=tasks + _NEVER_FULL, completed=0, detail=doing)

    def advance(self, _result: object = None) -> None:
        self.bars.advance(self.bar)

    def iteration(self, iteration: Iteration, goal: float) -> None:
        """The bar shows how far the residual has fallen towards the goal, on a log scale."""
        self.largest_residual = max(self.largest_residual, iteration.residual, 2 * goal)
        share = math.log(self.largest_residual / max(iteration.residual, goal)) / math.log(self.largest_residual / goal)
        detail = f"iteration {iteration.iteration}, residual {iteration.residual:.2e}"
        self.bars.update(self.bar, total=1 + _NEVER_FULL, completed=share, detail=detail)

    def end(self, outcome: str, seconds: float | None) -> None:
        self.bars.remove_task(self.bar)
        super().end(outcome, seconds)

    def print_line(self, line: str) -> None:
        self.bars.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _LineHandler(logging.Handler):
    def __init__(self, print_line: Callable[[str], Any]) -> None:
        super().__init__()
        self.print_line = print_line

    def emit(self, record: logging.LogRecord) -> None:
        self.print_line(printable(record.getMessage()))


class _CompileNotice(event.Listener):
    """Tells the user once that numba is compiling."""

    was_shown = False

    def on_start(self, started: Any) -> None:
        if self.was_shown:
            return
        self.was_shown = True
        if started.data["dispatcher"].stats.cache_path is None:
            log.info("Compiling kernels. To keep them for later runs, set NUMBA_CACHE_DIR to a writable folder.")
        else:
            log.info("Compiling kernels. This can take a minute, and they are kept for later runs.")

    def on_end(self, _event: Any) -> None:
        pass


@contextmanager
def displayed() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        with logged():
            yield Progress()
        return
    bars = Bars()
    with bars.bars, logged(bars.print_line):
        yield bars


def _timed_line(line: str) -> None:
    print(time.strftime("%F %T"), line, file=sys.stderr)


@contextmanager
def logged(print_line: Callable[[str], Any] = _timed_line) -> Iterator[None]:
    """Print the log's lines while the block runs."""
    handler = _LineHandler(print_line)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # it logs Dask's pending tasks when a worker dies
    try:
        with event.install_listener("numba:compile", _CompileNotice()):
            yield
    finally:
        log.removeHandler(handler)
