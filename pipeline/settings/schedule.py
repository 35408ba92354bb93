"""The `schedule:` section of a config file."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from crawlrank.graphs.errors import InputError, suggestion
from crawlrank.graphs.settings import Settings
from crawlrank.pipeline.settings.periods import PLACEHOLDER, Period, Unit
from crawlrank.pipeline.settings.run_settings import Location

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_FIRST_MINUTES = {"month": "0 0 1 * *", "week": "0 0 * * 1", "day": "0 0 * * *", "hour": "0 * * * *"}


def _duration(text: Any) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", "0s" if text == "0" else str(text))):
        raise ValueError("it must be a number with a unit, such as 30s, 5m, 12h or 2d")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])


def _template(location: str) -> str:
    if location == "-":
        raise ValueError("a scheduled run has no standard input")
    if re.search("[{}]", PLACEHOLDER.sub("", location)):
        raise ValueError("the placeholders are {period} and {start:FORMAT}, such as {start:%Y/%m}")
    return location


Duration = Annotated[timedelta, BeforeValidator(_duration)]
Template = Annotated[Location, AfterValidator(_template)]


class ScheduleSettings(Settings):
    """When a period is ranked, where its dump appears, and where its results go."""

    name: str = Field("crawlrank", pattern=r"^[A-Za-z0-9_.-]{1,200}$")
    every: Unit = "month"
    cron: str | None = None
    timezone: str = "UTC"
    lag: int = Field(0, ge=0, le=1000)
    catch_up_from: date | None = None

    inputs: Annotated[list[Template], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)] = Field([])
    marker: Template | None = None
    quiet: Duration = timedelta(minutes=5)
    poll: Duration = timedelta(minutes=1)
    timeout: Duration = timedelta(days=1)

    out: Location = ""  # required, but asked for last, so that a misspelling of it is named first
    retries: int = Field(2, ge=0, le=100)
    retry_delay: Duration = timedelta(minutes=5)

    database: Location | None = None
    database_action: Literal["load", "write"] = "load"
    database_overwrite: bool = False
    database_node: str | None = None
    database_key: str | None = None
    database_link: str | None = None
    database_prefix: str | None = None

    @property
    def ticks(self) -> str:
        return self.cron or _FIRST_MINUTES[self.every]

    @property
    def poll_seconds(self) -> float:
        return min(self.poll, self.quiet or self.poll).total_seconds()

    def period_at(self, moment: datetime) -> Period:
        """The period that a run at this moment ranks. A moment with no zone is on the schedule's clock."""
        zone = ZoneInfo(self.timezone)
        # A mistyped year would stay the newest period for good. A day's grace allows for a clock in another zone.
        if not datetime(1970, 1, 2) <= moment.replace(tzinfo=None) <= _utc_now() + timedelta(days=1):
            raise InputError(f"the date must lie between 1970 and today, and {moment.date()} does not")
        period = Period.holding(moment.astimezone(zone) if moment.tzinfo else moment, self.every)
        for _ in range(self.lag):
            period = period.earlier()
        return period

    @model_validator(mode="before")
    @classmethod
    def _marker_suffices(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"quiet": "0s"} | values if "marker" in values else values

    @field_validator("cron")
    @classmethod
    def _five_fields(cls, cron: str) -> str:
        if not re.fullmatch(r"([\w*/,#?-]+ +){4}[\w*/,#?-]+", cron):
            raise ValueError("it must have five fields, such as '0 6 2 * *' for 06:00 on the 2nd")
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"there is no such time zone.{suggestion(name, available_timezones())}") from None
        return name

    @field_validator("poll")
    @classmethod
    def _pauses(cls, poll: timedelta) -> timedelta:
        if not poll:
            raise ValueError("it must be longer than 0")
        return poll

    @field_validator("out", "database")
    @classmethod
    def _same_for_all_periods(cls, location: str) -> str:
        if PLACEHOLDER.search(location):
            raise ValueError("all periods share it, so it takes no placeholder")
        return location

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.out:
            raise ValueError("the schedule needs 'out', the folder that holds a folder for each period")
        if self.quiet > self.timeout:
            raise ValueError("quiet is longer than timeout, so no dump would be complete in time")
        actions = {"database_link": "load", "database_prefix": "write"}
        for name in sorted(name for name in self.model_fields_set if name.startswith("database_")):
            if self.database is None:
                raise ValueError(f"{name} is set, but database is not")
            if actions.get(name, self.database_action) != self.database_action:
                raise ValueError(f"{name} needs 'database_action: {actions[name]}'")
        if self.database and "://" in self.database and self.database_action == "load":
            raise ValueError("only a Ladybug file can be loaded. For a server, set 'database_action: write'")
        return self


def _utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
