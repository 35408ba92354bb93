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
        for each in self.get_params(ctx):
            if record := isinstance(each, click.Option) and each.get_help_record(ctx):
                title = next((title for title, group in GROUPS.items() if each.name in group.model_fields), "Options")
                sections[title].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def flags_of(settings: type[Settings], but: Collection[str] = ()) -> Callable[[Any], Any]:
    """Add a flag for each setting. Values stay text: the settings validate them, for flags and files alike."""

    def decorate(command: Any) -> Any:
        for name, field in reversed(settings.model_fields.items()):
            if name not in but:
                command = flag(name, field)(command)
        return command

    return decorate


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


def flag(setting: str, field: FieldInfo) -> Callable[[Any], Any]:
    name = setting.replace("_", "-")
    kinds = [field.annotation, *get_args(field.annotation)]
    if bool in kinds:
        return click.option(f"--{name}/--no-{name}", default=None, help=field.description)
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    extra = field.json_schema_extra
    metavar = str(extra["metavar"]) if isinstance(extra, dict) else "|".join(choices) or ("N" if int in kinds else "X")
    listed = f" One of: {', '.join(choices)}." if choices and extra else ""
    default = "" if field.default in (None, "") else f"  [default: {field.default}]"
    return click.option(f"--{name}", metavar=metavar, help=f"{field.description}{listed}{default}")
