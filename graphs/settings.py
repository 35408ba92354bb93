"""What all groups of settings share. Each setting is defined once, as a flag, a config key and a Python argument."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.locations import without_secrets

_Group = TypeVar("_Group", bound="Settings")


class Settings(BaseModel):
    """A group of settings, validated once where they enter."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: Callable[[str], str] = lambda _: "") -> Self:
        """The settings, or an `InputError` that names the first bad one, after its `origin`."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if fault["type"] == "extra_forbidden":
            reason = f"unknown setting {shown(name)}.{suggestion(name, cls.model_fields)}"
        elif name:
            reason = f"{name} cannot be {shown(_safe_to_show(fault['input']))}: {reason}"
        raise InputError(origin(name) + reason)

    def subset(self, group: type[_Group]) -> _Group:
        """Only the settings of one group. Any that are not among these take their defaults."""
        values = {name: value for name, value in self if name in group.model_fields}
        return cast(_Group, group.model_construct(**values))


def _safe_to_show(value: Any) -> Any:
    """A bad value may be a URL with a password in it, or hold one."""
    if isinstance(value, str | bytes | os.PathLike):
        text = os.fsdecode(value)
        public = without_secrets(text)
        return value if public == text else public
    if isinstance(value, Mapping):
        return {_safe_to_show(key): _safe_to_show(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_safe_to_show(item) for item in value]
    return value


class ThreadSettings(Settings):
    """How many cores work."""

    threads: int | None = Field(None, ge=1, le=1024, description="Threads to use. By default, one for each core.")
