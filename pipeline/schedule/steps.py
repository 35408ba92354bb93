"""The steps of one period's run. Each may be repeated, and each may run in a process of its own."""

import os
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import CrawlrankError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.messages.progress import Progress, log
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.runs.metadata import Stage
from crawlrank.pipeline.schedule.arrival import reason_to_wait
from crawlrank.pipeline.schedule.period_folder import PeriodFolder
from crawlrank.pipeline.settings.config import read_schedule, resolve
from crawlrank.pipeline.settings.periods import Period
from crawlrank.pipeline.stages.runner import advance

_DATABASE_SETTINGS = "node", "link", "key", "prefix", "overwrite"  # in the schedule, each starts with database_


class PeriodRun:
    def __init__(self, config: str | os.PathLike[str], period: Period) -> None:
        config = Path(config).absolute()
        self.period = period
        self.schedule = read_schedule(config)
        self.periods = PeriodFolder(self.schedule.out)
        overrides: dict[str, Any] = {"out": self.periods.folder(period)}
        if self.schedule.inputs:
            overrides["inputs"] = [period.filled(pattern) for pattern in self.schedule.inputs]
        self.settings = resolve(config, overrides)

    @storage_errors()
    def reason_to_wait(self) -> str | None:
        """Why the dump is not yet complete, or None if it is."""
        marker = None if self.schedule.marker is None else self.period.filled(self.schedule.marker)
        quiet = self.schedule.quiet.total_seconds()
        records = self.periods.work / "dumps"
        reason = reason_to_wait(self.settings.inputs, marker, quiet, records, f"{self.period.name}.json")
        if reason is None:
            return None
        return f"the dump for {self.period.name} is not complete: {reason}"

    @storage_errors()
    def previous(self) -> Period | None:
        """The last good run. Ask once: a backfill may publish a nearer one while this run is under way."""
        previous = self.periods.newest(before=self.period)
        log.info(
            "Ranking %s. The last good period before it: %s.", self.period.name, previous.name if previous else "none"
        )
        return previous

    @storage_errors()
    def advance(self, previous: Period | None, until: Stage, progress: Progress) -> None:
        """Go as far as a stage, starting from the previous period's scores and gated against it."""
        # Any stage reads the dump afresh if that has changed, so one that is being delivered again must be caught.
        if reason := self.reason_to_wait():
            raise CrawlrankError(f"{reason}. It has changed since this run began")
        settings = self.settings
        if previous:
            folder = self.periods.folder(previous)
            settings = settings.model_copy(update={"warm_start": folder, "baseline": folder})
        advance(settings, progress, until)
        if until == Stage.PUBLISH:
            self.periods.point_at_newest()

    @storage_errors()
    def write_database(self) -> bool:
        """Write this period to the database, if it is the newest one published. Return whether it was written."""
        schedule = self.schedule
        if schedule.database is None:
            return False
        from crawlrank.pipeline.databases import api  # only a schedule with a database pays for the import

        # The lock spans the check and the write, so a period published meanwhile writes after this one.
        with self.periods.lock("database"):
            if self.periods.newest() != self.period:
                log.info("%s is not the newest published period, so the database is left as it is.", self.period.name)
                return False
            settings = {name: getattr(schedule, f"database_{name}") for name in _DATABASE_SETTINGS}
            given = {name: value for name, value in settings.items() if value is not None}
            action = api.load if schedule.database_action == "load" else api.write
            action(self.periods.folder(self.period), schedule.database, **given)
        log.info("Wrote %s to %s.", self.period.name, without_secrets(schedule.database))
        return True
