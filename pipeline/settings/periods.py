"""Calendar periods, and their names, which are ISO 8601's."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

Unit = Literal["month", "week", "day", "hour"]

PLACEHOLDER = re.compile(r"\{(?:period|start:([^{}]+))\}")
_NAMES: dict[Unit, str] = {"month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d", "hour": "%Y-%m-%dT%H"}


class Period(NamedTuple):
    """Periods compare by their start, so their order outlives a change of unit."""

    start: datetime  # on the schedule's own clock, with no zone
    unit: Unit

    @classmethod
    def holding(cls, moment: datetime, unit: Unit) -> "Period":
        day = datetime(moment.year, moment.month, moment.day)
        starts = {"month": day.replace(day=1), "week": day - timedelta(day.weekday()), "day": day}
        return cls(starts.get(unit, day.replace(hour=moment.hour)), unit)

    @classmethod
    def named(cls, name: str) -> "Period | None":
        for unit, form in _NAMES.items():
            with suppress(ValueError):
                # A week is parsed only together with a weekday.
                period = cls(datetime.strptime(f"{name} 1", f"{form} %u"), unit)
                if period.name == name:
                    return period
        return None

    @property
    def name(self) -> str:
        return self.start.strftime(_NAMES[self.unit])

    def earlier(self) -> "Period":
        return self.holding(self.start - timedelta(hours=1), self.unit)

    def filled(self, template: str) -> str:
        """The text with `{period}` and each `{start:%Y/%m}` spelled out."""
        return PLACEHOLDER.sub(lambda found: self.start.strftime(found[1]) if found[1] else self.name, template)
