"""Settings from a YAML file, overlaid by flags or arguments."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.locations import urls_in, without_secrets
from crawlrank.pipeline.messages.redact import remember_secrets
from crawlrank.pipeline.settings.run_settings import EngineSettings, MeasureSettings, RunSettings
from crawlrank.pipeline.settings.schedule import ScheduleSettings

_LOCATIONS = "inputs", "out", "nodes", "seeds", "join", "url_map", "warm_start", "baseline"
_SCHEDULE_LOCATIONS = "inputs", "out", "marker", "database"


def resolve(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> RunSettings:
    values, lines, _ = ({}, {}, None) if config is None else _read(config)
    if any(name in given for name in EngineSettings.model_fields):
        values = {name: value for name, value in values.items() if name not in EngineSettings.model_fields}

    def origin(name: str) -> str:
        return f"{config}, line {lines[name]}: " if name in lines and name not in given else ""

    settings = RunSettings.checked(values | dict(given), origin)
    if not settings.inputs:
        raise InputError(
            "there are no inputs: name a file, a folder or a glob, or give a config file that has 'inputs'"
        )
    for value in *settings.inputs, *(settings.join or ()), *settings.model_dump().values():
        if isinstance(value, str):
            remember_secrets(value)
    return settings


def read_schedule(config: str | os.PathLike[str]) -> ScheduleSettings:
    """The other settings are left unchecked, since checking some of them imports Arrow."""
    if (schedule := _read(config)[2]) is None:
        raise InputError(f"{config} has no 'schedule' section. The least it needs is 'schedule: {{out: runs/monthly}}'")
    return schedule


def read_measures(config: str | os.PathLike[str]) -> list[str]:
    """The measures that a config file asks for. As in `read_schedule`, its other settings are left unchecked."""
    values, lines, _ = _read(config)
    settings = MeasureSettings.checked(
        {"measures": values.get("measures")}, lambda name: f"{config}, line {lines[name]}: "
    )
    return list(settings.measures or ())


def _read(config: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, int], ScheduleSettings | None]:
    """The run's values, the line of each, and the schedule. Relative paths start from the file's folder."""
    from crawlrank.pipeline.settings.bounded_yaml import read_yaml

    if urls_in(os.fspath(config)):
        raise InputError(f"{without_secrets(os.fspath(config))}: a config must be a file on this machine, not a URL")
    path = Path(config)
    document, loaded = read_yaml(path)
    if document is None:
        return {}, {}, None
    if not isinstance(loaded, dict):
        raise InputError(f"{path}: a config file holds lines of the form 'setting: value'")

    values, lines = _section(path, document, loaded)
    for name, value in values.items():
        if isinstance(value, dict) and name != "schedule" and (hint := suggestion(name, ["schedule"])):
            raise InputError(f"{path}, line {lines[name]}: unknown section {shown(name)}.{hint}")
    schedule = None
    if "schedule" in values:
        node = next(node for key, node in document.value if key.value == "schedule")
        schedule = _schedule(path, node, values.pop("schedule"), lines["schedule"])
    return values | {name: _beside(path, values[name]) for name in _LOCATIONS if name in values}, lines, schedule


def _schedule(path: Path, node: Any, loaded: Any, line: int) -> ScheduleSettings:
    if not isinstance(loaded, dict):
        raise InputError(f"{path}, line {line}: schedule is a section: indent lines such as 'every: month' below it")
    values, lines = _section(path, node, loaded)
    schedule = ScheduleSettings.checked(values, lambda name: f"{path}, line {lines.get(name, line)}: ")
    return schedule.model_copy(update={name: _beside(path, getattr(schedule, name)) for name in _SCHEDULE_LOCATIONS})


def _section(path: Path, node: Any, loaded: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        name = without_secrets(str(key.value)).replace("-", "_")
        if name in lines:
            raise InputError(
                f"{path}, line {key.start_mark.line + 1}: {shown(name)} was set on line {lines[name]} already"
            )
        lines[name] = key.start_mark.line + 1
    values = {name: value for name, value in zip(lines, loaded.values(), strict=True) if value not in ("", "~", "null")}
    return values, lines


def _beside(config: Path, location: Any) -> Any:
    if isinstance(location, list):
        return [_beside(config, each) for each in location]
    if not isinstance(location, str) or "://" in location or location in ("", "-"):
        return location
    return str(config.parent / Path(location).expanduser())
