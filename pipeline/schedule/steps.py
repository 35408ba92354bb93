"""The steps of one period's run. Each may be repeated, and each may run in a process of its own."""

import os
from pathlib import Path

from crawlrank.graphs.errors import CrawlrankError
from crawlrank.pipeline.messages.progress import Progress, log
from crawlrank.pipeline.messages.redact import redacted, storage_errors
from crawlrank.pipeline.runs.metadata import Stage
from crawlrank.pipeline.schedule.arrival import awaited
from crawlrank.pipeline.schedule.history import History
from crawlrank.pipeline.settings.config import read_schedule, resolve
from crawlrank.pipeline.settings.periods import Period
from crawlrank.pipeline.stages.runner import advance


class PeriodRun:
    def __init__(self, config: str | os.PathLike[str], period: Period) -> None:
        config = Path(config).absolute()
        self.period, self.schedule = period, read_schedule(config)
        self.history = History(self.schedule.out)
        inputs = {"inputs": list(map(period.filled, self.schedule.inputs))} if self.schedule.inputs else {}
        self.settings = resolve(config, inputs | {"out": self.history.folder(period)})

    @storage_errors()
    def awaited(self) -> str | None:
        """Why the dump is not yet complete, or None if it is."""
        marker = self.schedule.marker and self.period.filled(self.schedule.marker)
        quiet = self.schedule.quiet.total_seconds()
        reason = awaited(self.settings.inputs, marker, quiet, self.history.work / "dumps", f"{self.period.name}.json")
        return reason and f"the dump for {self.period.name} is not complete: {reason}"

    @storage_errors()
    def previous(self) -> Period | None:
        """The last good run. Ask once: a backfill may publish a nearer one while this run is under way."""
        previous = self.history.newest(before=self.period)
        log.info(
            "Ranking %s. The last good period before it: %s.", self.period.name, previous.name if previous else "none"
        )
        return previous

    @storage_errors()
    def advance(self, previous: Period | None, until: Stage, progress: Progress) -> None:
        """Go as far as a stage, starting from the previous period's scores and gated against it."""
        # Any stage reads the dump afresh if that has changed, so one that is being delivered again must be caught.
        if reason := self.awaited():
            raise CrawlrankError(f"{reason}. It has changed since this run began")
        earlier = dict.fromkeys(("warm_start", "baseline"), self.history.folder(previous)) if previous else {}
        advance(self.settings.model_copy(update=earlier), progress, until)
        if until == Stage.PUBLISH:
            self.history.point_at_newest()

    @storage_errors()
    def write_database(self) -> bool:
        """Whether it was written. Only the newest published period is."""
        schedule, folder = self.schedule, self.history.folder(self.period)
        if schedule.database is None:
            return False
        # The turn spans the check and the write, so a period published meanwhile writes after this one.
        with self.history.in_turn("database"):
            if self.history.newest() != self.period:
                log.info("%s is not the newest published period, so the database is left as it is.", self.period.name)
                return False
            flags = {
                name: getattr(schedule, f"database_{name}") for name in ("node", "link", "key", "prefix", "overwrite")
            }
            from crawlrank.pipeline.databases import api as databases

            action = databases.load if schedule.database_action == "load" else databases.write
            action(folder, schedule.database, **{name: value for name, value in flags.items() if value is not None})
        log.info("Wrote %s to %s.", self.period.name, redacted(schedule.database))
        return True
