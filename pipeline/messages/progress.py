"""How a run reports its progress."""

import logging
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crawlrank.graphs.iteration.local_blocks import Iteration

log = logging.getLogger("crawlrank")
QUIET_SECONDS = 10  # the least time between two lines about one stage


class Progress:
    """Writes plain lines to the log `crawlrank`. On a terminal, the command line uses a subclass that draws bars."""

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.last_line_time = time.monotonic()

    def step(self, doing: str, tasks: int) -> None:
        """A part of the stage starts, made of this many tasks."""
        self.doing = doing
        self.tasks = tasks
        self.done = 0

    def advance(self, _result: object = None) -> None:
        self.done += 1
        self._log_throttled(f"{self.doing}, {self.done} of {self.tasks}")

    def iteration(self, iteration: "Iteration", goal: float) -> None:
        """`goal` is the residual at which the iteration will stop."""
        self._log_throttled(f"iteration {iteration.iteration}, residual {iteration.residual:.2e}")

    def end(self, outcome: str, seconds: float | None) -> None:
        """`seconds` is None when an earlier run's work was used."""
        log.info("%s: %s (%s)", self.stage, outcome, "reused" if seconds is None else f"{seconds:.2f} s")

    def _log_throttled(self, line: str) -> None:
        if time.monotonic() - self.last_line_time >= QUIET_SECONDS:
            self.last_line_time = time.monotonic()
            log.info("%s: %s", self.stage, line)
