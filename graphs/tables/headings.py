"""Which columns hold the link: by the user's choice, or by their headings."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from crawlrank.graphs.errors import shown, suggestion
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings import InputSettings

_EXTRAS = "(?:id|url|uri|node|page|host|domain|name|vertex|address|link|linked)*"
_NAME_THEM = "Name them with --source and --target"
_WORDS = {
    "source": "source|src|from|origin|referr?er|parent|prev|citing|start|node1|id1|foundon|foundat|inlink|backlink",
    "target": "target|destination|dest|dst|tgt|to|child|curr|cited|end|node2|id2",
}


class LinkColumns(NamedTuple):
    source: int
    target: int
    weight: int | None

    def facts(self, headings: Sequence[str] | None) -> dict[str, Any]:
        """For the summary: each column by its heading, or by its number from 1."""
        columns = {
            role: None if column is None else (headings[column] if headings else "") or column + 1
            for role, column in self._asdict().items()
        }
        return {"header": headings is not None, "columns": columns}


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def candidates(role: str, headings: Sequence[str]) -> list[int]:
    """The columns whose headings say `role`. `source` beats `source_host`."""
    words = [plain(heading) if "://" not in heading else "" for heading in headings]
    pattern = f"{_EXTRAS}(?:{_WORDS[role]}){_EXTRAS}"
    found = [column for column, word in enumerate(words) if len(word) < 40 and re.fullmatch(pattern, word)]
    bare = [words[column] for column in found if re.fullmatch(_WORDS[role], words[column])]
    return [column for column in found if words[column] in bare or not any(word in words[column] for word in bare)]


def has_known_pair(headings: Sequence[str]) -> bool:
    return bool(candidates("source", headings) and candidates("target", headings))


def named(choice: str, headings: Sequence[str]) -> list[int]:
    exact = [column for column, heading in enumerate(headings) if heading == choice]
    return exact or [column for column, heading in enumerate(headings) if heading.casefold() == choice.casefold()]


def choose(
    file: InputFile, headings: Sequence[str] | None, kinds: Sequence[str], settings: InputSettings
) -> LinkColumns:
    """`kinds` says what each column holds, such as numbers, URLs or words."""
    source, target = (_chosen(file, role, getattr(settings, role), headings, len(kinds)) for role in _WORDS)
    weight = None
    if settings.weight is not None and (settings.weight != "none" or named("none", headings or [])):
        weight = _chosen(file, "weight", settings.weight, headings, len(kinds))
    elif settings.weight is None and headings:
        weights = [column for column, heading in enumerate(headings) if plain(heading) == "weight"]
        weight = _only(file, "weight", [column for column in weights if column not in (source, target)], headings)

    if headings:
        free = {role: [c for c in candidates(role, headings) if c not in (source, target, weight)] for role in _WORDS}
        source = _only(file, "source", free["source"], headings) if source is None else source
        target = _only(file, "target", free["target"], headings) if target is None else target
        by_heading = [kinds[column] for column in (source, target) if column is not None]
        if by_heading == ["word"] * 2 and kinds.count("URL") == 2 and not (settings.source or settings.target):
            raise file.error(f"{_unclear(headings, kinds)}: the known pair, or the two of URLs. {_NAME_THEM}")
    if source is None or target is None:
        rest = [c for c, kind in enumerate(kinds) if c not in (source, target, weight) and kind != "sign"]
        rest = [column for column in rest if not headings or headings[column]]
        open_roles = (source is None) + (target is None)
        if headings and len(rest) > open_roles:
            rest = _likeliest(rest, kinds) if open_roles == 2 else []
        elif not headings and open_roles == 1 and {source, target} - {None, 0, 1}:
            rest = []
        if len(rest) < open_roles:
            raise file.error(f"{_unclear(headings, kinds)}. {_NAME_THEM}")
        source = rest.pop(0) if source is None else source
        target = rest.pop(0) if target is None else target
    if len({source, target, weight}) < 3:
        raise file.error("--source, --target and --weight must name different columns")
    return LinkColumns(source, target, weight)


def _unclear(headings: Sequence[str] | None, kinds: Sequence[str]) -> str:
    columns = f"the columns {shown(list(headings))}" if headings else f"its {len(kinds)} columns"
    return f"cannot tell which two of {columns} are the link"


def _likeliest(columns: list[int], kinds: Sequence[str]) -> list[int]:
    """The only two columns of URLs, or else the first two, if no other holds what they hold."""
    urls = [column for column in columns if kinds[column] == "URL"]
    alike = urls or [column for column in columns if kinds[column] == kinds[columns[0]]]
    return alike if len(alike) == 2 and (urls or alike == columns[:2]) else []


def _chosen(file: InputFile, role: str, choice: str | None, headings: Sequence[str] | None, width: int) -> int | None:
    if choice is None:
        return None
    if headings and (found := named(choice, headings)):
        return _only(file, role, found, headings)
    if re.fullmatch("[0-9]{1,9}", choice) and 1 <= int(choice) <= width:
        return int(choice) - 1
    known = f"Its columns are {shown(list(headings))}" if headings else "It has no header, and its columns are numbered"
    raise file.error(
        f"--{role} {shown(choice)} names no column. {known}, 1 to {width}.{suggestion(choice, headings or [])}"
    )


def _only(file: InputFile, role: str, columns: list[int], headings: Sequence[str]) -> int | None:
    if len(columns) > 1:
        listed = " or ".join(f"{shown(headings[column])} (column {column + 1})" for column in columns)
        raise file.error(f"the {role} could be {listed}. Name one with --{role}")
    return columns[0] if columns else None
