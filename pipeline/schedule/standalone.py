"""A period's steps in one process, with the waiting and the retries that Airflow would supply."""

import time
from collections.abc import Callable
from typing import TypeVar

from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.messages.progress import Progress, log
from crawlrank.pipeline.messages.redact import without_known_secrets
from crawlrank.pipeline.runs.metadata import Stage
from crawlrank.pipeline.schedule.retries import is_final
from crawlrank.pipeline.schedule.steps import PeriodRun
from crawlrank.pipeline.settings.schedule import ScheduleSettings

Result = TypeVar("Result")


def run_period(run: PeriodRun, progress: Progress) -> None:
    _wait_for_dump(run)
    previous = _retried(run.previous, run.schedule)
    _retried(lambda: run.advance(previous, Stage.PUBLISH, progress), run.schedule)
    _retried(run.write_database, run.schedule)


def _wait_for_dump(run: PeriodRun) -> None:
    deadline = time.monotonic() + run.schedule.timeout.total_seconds()
    last_reason = None
    while reason := _retried(run.reason_to_wait, run.schedule):
        if time.monotonic() > deadline:
            raise InputError(f"the schedule's timeout has passed, and {reason}")
        if reason != last_reason:
            log.info("Waiting, as %s", reason)
            last_reason = reason
        time.sleep(max(min(run.schedule.poll_seconds, deadline - time.monotonic()), 0))


def _retried(step: Callable[[], Result], schedule: ScheduleSettings) -> Result:
    for _ in range(schedule.retries):
        try:
            return step()
        except Exception as error:
            if is_final(error):
                raise
            log.warning(
                "Trying again in %g s: %s", schedule.retry_delay.total_seconds(), without_known_secrets(str(error))
            )
        time.sleep(schedule.retry_delay.total_seconds())
    return step()
