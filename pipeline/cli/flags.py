"""Flags made from the settings' definitions, and help that shows them in their groups."""

from collections.abc import Callable, Collection
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from crawlrank.graphs.settings import Settings
from crawlrank.pipeline.settings.run_settings import GROUPS


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []} | {title: [] for title in GROUPS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[_section_of(parameter.name)].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _section_of(setting: str | None) -> str:
    return next((title for title, group in GROUPS.items() if setting in group.model_fields), "Options")


def flags_of(settings: type[Settings], but: Collection[str] = ()) -> Callable[[Any], Any]:
    """Add a flag for each setting. Values stay text: the settings validate them, for flags and files alike."""

    def decorate(command: Any) -> Any:
        for name, field in reversed(settings.model_fields.items()):
            if name not in but:
                command = flag(name, field)(command)
        return command

    return decorate


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that the user gave. Click fills in None or () for the others."""
    return {name: value for name, value in flags.items() if value not in (None, ())}


def flag(setting: str, field: FieldInfo) -> Callable[[Any], Any]:
    name = setting.replace("_", "-")
    kinds = [field.annotation, *get_args(field.annotation)]
    if bool in kinds:
        return click.option(f"--{name}/--no-{name}", default=None, help=field.description)
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    description = str(field.description)
    if isinstance(field.json_schema_extra, dict):
        metavar = str(field.json_schema_extra["metavar"])
        if choices:
            description += f" One of: {', '.join(choices)}."
    elif choices:
        metavar = "|".join(choices)
    else:
        metavar = "N" if int in kinds else "X"
    if field.default not in (None, ""):
        description += f"  [default: {field.default}]"
    is_repeatable = any(get_origin(kind) in (list, dict) for kind in kinds)
    return click.option(f"--{name}", metavar=metavar, help=description, multiple=is_repeatable)
