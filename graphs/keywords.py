"""Show the settings that a function takes as `**settings`, each with its type, default and meaning.

They are read from the settings' own definitions, for `help()` and for a notebook's completion. Editors and type
checkers run no code, so for them `make keywords` writes the same definitions out as typed dictionaries.
"""

import inspect
import re
import textwrap
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from crawlrank.graphs.settings import Settings

_Function = TypeVar("_Function", bound=Callable[..., Any])


def takes_settings(*groups: type[Settings]) -> Callable[[_Function], _Function]:
    """Put the groups' settings in place of `**settings`: in the signature, and in the docstring's parameters."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        fields = {name: field for group in groups for name, field in group.model_fields.items()}
        fields = {name: field for name, field in fields.items() if name not in signature.parameters}
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
            for name, field in fields.items()
        ]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        entries = "\n".join(_entry(name, field) for name, field in fields.items())
        function.__doc__ = re.sub(
            r"(?m)^( *)\*\*settings$", lambda line: textwrap.indent(entries, line[1]), function.__doc__ or ""
        )
        return function

    return decorate


def type_text(annotation: Any) -> str:
    """A setting's type as Python source."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        return type_text(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(type_text, arguments))
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin is list:
        return f"list[{type_text(arguments[0])}]"
    if origin is dict:
        return f"dict[{', '.join(map(type_text, arguments))}]"
    return "None" if annotation is NoneType else annotation.__name__


def _entry(name: str, field: FieldInfo) -> str:
    kind = re.sub(r"Literal\[(.*)\]", r"{\1}", type_text(field.annotation).removesuffix(" | None"))
    default = "optional" if field.default is None else f"default {field.default!r}"
    return f"{name} : {kind}, {default}\n    {field.description}"
