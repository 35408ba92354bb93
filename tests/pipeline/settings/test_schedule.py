"""The `schedule:` section, and the periods that it defines."""

import re
from datetime import datetime
from pathlib import Path

import pytest

from crawlrank import InputError
from crawlrank.pipeline.settings.config import read_schedule, resolve
from crawlrank.pipeline.settings.periods import Period
from crawlrank.pipeline.settings.schedule import ScheduleSettings
from tests.oracles import ROOT


@pytest.mark.parametrize(
    ("settings", "moment", "name"),
    [
        ({}, "2026-01-31T23:30Z", "2026-01"),
        ({"timezone": "Europe/Paris"}, "2026-01-31T23:30Z", "2026-02"),
        ({"timezone": "America/New_York"}, "2026-02-01", "2026-02"),
        ({"lag": 2}, "2026-01-31", "2025-11"),
        ({"every": "week"}, "2024-12-31", "2025-W01"),
        ({"every": "week", "lag": 1}, "2021-01-04", "2020-W53"),
        ({"every": "day", "lag": 1}, "2024-03-01T12:00", "2024-02-29"),
        ({"every": "hour", "lag": 1}, "2026-01-01T00:59", "2025-12-31T23"),
    ],
)
def test_the_period_of_a_moment(settings, moment, name):
    period = ScheduleSettings(out="runs", **settings).period_at(datetime.fromisoformat(moment))
    assert period.name == name
    assert Period.named(name) == period


def test_a_date_in_the_future_is_refused():
    with pytest.raises(InputError, match="2926-01-01"):
        ScheduleSettings(out="runs").period_at(datetime(2926, 1, 1))


def test_other_folders_are_not_periods():
    assert not any(map(Period.named, ["latest", "2026-1", "2026-13", "2026-01.old", "2026", ""]))


def test_placeholders():
    assert Period.named("2026-W02").filled("50%/{start:%Y/%m/%d}/{period}.csv") == "50%/2026/01/05/2026-W02.csv"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evry: day", "line 4: unknown setting 'evry'. Did you mean 'every'"),
        ("every: year", "line 4: every cannot be 'year'"),
        ("out: again", "line 4: 'out' was set on line 3 already"),
        ("quiet: 5", "line 4: quiet cannot be '5': it must be a number with a unit"),
        ("poll: 0s", "line 4: poll cannot be '0s'"),
        ("cron: monthly", "line 4: cron cannot be 'monthly': it must have five fields"),
        ("timezone: Europe/Pariss", "no such time zone. Did you mean 'Europe/Paris'"),
        ("inputs: dumps/{month}", "line 4: inputs cannot be 'dumps/{month}': the placeholders are"),
        ("database: db/{period}", "line 4: database cannot be 'db/{period}': all periods share it"),
        ("quiet: 2d", "line 2: quiet is longer than timeout"),
        ("database_key: url", "line 2: database_key is set, but database is not"),
        ("database: x\n  database_prefix: cr_", "database_prefix needs 'database_action: write'"),
        ("database: bolt://127.0.0.1", "For a server, set 'database_action: write'"),
    ],
)
def test_bad_keys(here, line, message):
    Path("config.yaml").write_text(f"inputs: x\nschedule:\n  out: runs\n  {line}\n")
    with pytest.raises(InputError, match=rf"^config\.yaml, .*{re.escape(message)}"):
        read_schedule("config.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs: x", "has no 'schedule' section"),
        ("schedule: monthly", "line 1: schedule is a section"),
        ("schedule:\n  every: day", "line 1: the schedule needs 'out'"),
        ("schedule:\n  ot: runs", "line 2: unknown setting 'ot'. Did you mean 'out'"),
        ("schedul:\n  out: runs", r"line 1: unknown section 'schedul'. Did you mean 'schedule'\?"),
    ],
)
def test_bad_sections(here, text, message):
    Path("config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_schedule("config.yaml")


def test_paths_start_beside_the_file_and_a_plain_run_keeps_its_own(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("inputs: a\nout: b\nschedule:\n  inputs: c/{period}\n  out: s3://d\n  marker: e\n  database: f\n")
    schedule, plain = read_schedule(config), resolve(config, {})
    assert (schedule.inputs, schedule.out) == ([f"{tmp_path}/c/{{period}}"], "s3://d")
    assert (schedule.marker, schedule.database) == (f"{tmp_path}/e", f"{tmp_path}/f")
    assert (plain.inputs, plain.out) == ([f"{tmp_path}/a"], f"{tmp_path}/b")


def test_a_marker_replaces_the_quiet_time_by_default():
    assert ScheduleSettings(out="runs").quiet and not ScheduleSettings(out="runs", marker="_SUCCESS").quiet


def test_every_key_is_documented():
    page = (ROOT / "docs/airflow.md").read_text()
    assert [name for name in ScheduleSettings.model_fields if f"`{name}`" not in page] == []
