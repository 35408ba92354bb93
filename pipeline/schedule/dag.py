"""A period's steps as an Airflow DAG.

Airflow parses the DAG file again and again, so the engine is imported only inside tasks.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from crawlrank.graphs.errors import CrawlrankError
from crawlrank.pipeline.messages.progress import Progress, log
from crawlrank.pipeline.runs.metadata import MEASURE_STAGES, Stage
from crawlrank.pipeline.schedule.retries import is_final
from crawlrank.pipeline.settings.config import read_measures, read_schedule
from crawlrank.pipeline.settings.periods import Period

try:
    from airflow.sdk import DAG, CronTriggerTimetable, PokeReturnValue, chain, get_current_context, task
    from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
except ImportError as error:
    raise CrawlrankError(
        f"the DAG needs the airflow extra ({error}). In crawlrank's folder, run: pip install '.[airflow]'"
    ) from None

if TYPE_CHECKING:
    from crawlrank.pipeline.schedule.steps import PeriodRun


def build_dag(config: str | os.PathLike[str]) -> Any:
    """The DAG that a config file's `schedule:` section describes."""
    config = Path(config).expanduser().absolute()
    schedule = read_schedule(config)
    measures = read_measures(config)
    stages = [each for each in Stage if each not in MEASURE_STAGES or each in measures]

    # Rescheduling frees the worker's slot between checks.
    @task.sensor(mode="reschedule", poke_interval=schedule.poll_seconds, timeout=schedule.timeout.total_seconds())
    def wait_for_dump() -> Any:
        dag_run = get_current_context()["dag_run"]
        with _fail_if_final():
            # A run that is triggered by hand may have no logical date.
            period = schedule.period_at(dag_run.logical_date or dag_run.run_after).name
            if reason := _period_run(config, period).reason_to_wait():
                log.info("Waiting, as %s", reason)
        return PokeReturnValue(is_done=reason is None, xcom_value=period)

    @task(multiple_outputs=False)
    def choose_previous(period: str) -> dict[str, str]:
        with _fail_if_final():
            previous = _period_run(config, period).previous()
        return {"period": period, "previous": previous.name if previous else ""}

    @task
    def stage(name: str, plan: dict[str, str]) -> None:
        with _fail_if_final():
            _period_run(config, plan["period"]).advance(Period.named(plan["previous"]), Stage(name), Progress())

    @task
    def write_database(plan: dict[str, str]) -> None:
        with _fail_if_final():
            written = _period_run(config, plan["period"]).write_database()
        if not written:
            raise AirflowSkipException("a newer period is published")

    start_date = None
    if schedule.catch_up_from is not None:
        start_date = datetime.combine(schedule.catch_up_from, time(), ZoneInfo(schedule.timezone))
    with DAG(
        schedule.name,
        description=f"Rank each {schedule.every}'s crawl",
        # Airflow may read a bare cron string as data intervals, whose logical date is one tick earlier.
        schedule=CronTriggerTimetable(schedule.ticks, timezone=schedule.timezone),
        start_date=start_date,
        catchup=start_date is not None,
        max_active_runs=1,  # so that each period can start from the one before
        default_args={"retries": schedule.retries, "retry_delay": schedule.retry_delay},
        tags=["crawlrank"],
    ) as dag:
        plan = choose_previous(wait_for_dump())
        tasks = [stage.override(task_id=each.value)(each.value, plan) for each in stages]
        if schedule.database:
            tasks.append(write_database(plan))
        chain(*tasks)
    return dag


def _period_run(config: Path, name: str) -> "PeriodRun":
    from crawlrank.pipeline.schedule.steps import PeriodRun

    if (period := Period.named(name)) is None:
        raise AirflowFailException("this run has no period. Clear wait_for_dump, and let it succeed")
    return PeriodRun(config, period)


@contextmanager
def _fail_if_final() -> Iterator[None]:
    """Tell Airflow not to retry an error that would only happen again."""
    try:
        yield
    except CrawlrankError as error:
        if is_final(error):
            raise AirflowFailException(str(error)) from None
        raise
