"""`crawlrank scheduled`: what the Airflow DAG does, for cron."""

from datetime import UTC, datetime

import click

from crawlrank.graphs.errors import InputError, shown
from crawlrank.pipeline.cli.output import show_summary


@click.command()
@click.option("--config", required=True, metavar="FILE", help="A YAML file of settings, with a 'schedule' section.")
@click.option("--date", metavar="DATE", help="Run as if on this date, such as 2026-01-31 or 2026-01-31T06:00.")
def scheduled(config: str, date: str | None) -> None:
    """Rank one period's dump, as the Airflow DAG does.

    Waits for the dump, starts from the last good period and checks the gates against it, publishes
    to the period's own folder, and writes the database if one is set.

    \b
    Examples:
      crawlrank scheduled --config config.yaml
      crawlrank scheduled --config config.yaml --date 2026-01-01
    """
    from crawlrank.pipeline.settings.config import read_schedule

    period = read_schedule(config).period_at(_parse_date(date))

    from crawlrank.pipeline.cli.display import displayed
    from crawlrank.pipeline.runs.saved_run import open_run
    from crawlrank.pipeline.schedule.standalone import run_period
    from crawlrank.pipeline.schedule.steps import PeriodRun

    run = PeriodRun(config, period)
    with displayed() as progress:
        run_period(run, progress)
    show_summary(open_run(run.settings.out))


def _parse_date(date: str | None) -> datetime:
    try:
        return datetime.now(UTC) if date is None else datetime.fromisoformat(date)
    except ValueError:
        raise InputError(f"--date cannot be {shown(date)}: it must be like 2026-01-31 or 2026-01-31T06:00") from None
