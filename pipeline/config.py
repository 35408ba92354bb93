"""Settings from a YAML file, overlaid by flags or arguments."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import InputError, shown
from crawlrank.pipeline.settings import EngineSettings, RunSettings

_LOCATIONS = "inputs", "out", "nodes", "seeds", "warm_start", "baseline"


def resolve(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> RunSettings:
    values, lines = ({}, {}) if config is None else _read(Path(config))
    if any(name in given for name in EngineSettings.model_fields):
        values = {name: value for name, value in values.items() if name not in EngineSettings.model_fields}

    def origin(name: str) -> str:
        return f"{config}, line {lines[name]}: " if name in lines and name not in given else ""

    settings = RunSettings.checked(values | dict(given), origin)
    if not settings.inputs:
        raise InputError(
            "there are no inputs: name a file, a folder or a glob, or give a config file that has 'inputs'"
        )
    return settings


def _read(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    """The file's values and the line of each. Relative paths start from the file's folder."""
    import yaml

    try:
        text = path.read_bytes()
        # Values stay text, as flags do: YAML's own rules would make a date of 2026-01-02, and 8 of 010.
        document, loaded = yaml.compose(text, yaml.BaseLoader), yaml.load(text, yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML in UTF-8: {str(error).splitlines()[0]}") from None
    if document is None or loaded is None:
        return {}, {}
    if not isinstance(loaded, dict):
        raise InputError(f"{path}: a config file holds lines of the form 'setting: value'")

    lines: dict[str, int] = {}
    for key, _ in document.value:
        name = str(key.value).replace("-", "_")
        if name in lines:
            raise InputError(
                f"{path}, line {key.start_mark.line + 1}: {shown(name)} was set on line {lines[name]} already"
            )
        lines[name] = key.start_mark.line + 1
    values = {str(key).replace("-", "_"): value for key, value in loaded.items() if value not in ("", "~", "null")}
    return values | {name: _beside(path, values[name]) for name in _LOCATIONS if name in values}, lines


def _beside(config: Path, location: Any) -> Any:
    if isinstance(location, list):
        return [_beside(config, each) for each in location]
    if not isinstance(location, str) or "://" in location or location in ("", "-"):
        return location
    return str(config.parent / Path(location).expanduser())
