"""Write the settings out as typed dictionaries, from which editors complete `**settings`. Run by `make keywords`."""

from pathlib import Path

from crawlrank.graphs.api.settings import BuildSettings, SolveSettings, TableSettings
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.keywords import type_text
from crawlrank.graphs.settings import Settings
from crawlrank.pipeline.settings.run_settings import (
    DatabaseRankSettings,
    DatabaseSettings,
    LoadSettings,
    RunSettings,
    WriteSettings,
)

ROOT = Path(__file__).parents[1]
# By file and class: the groups of settings, and those of them that the function names as parameters of its own.
KEYWORDS: dict[str, dict[str, tuple[list[type[Settings]], list[str]]]] = {
    "graphs/api/keywords.py": {
        "BuildKeywords": ([BuildSettings], []),
        "TableKeywords": ([TableSettings], []),
        "SolveKeywords": ([SolveSettings], ["damping", "tol"]),
        "PagerankKeywords": ([SolveSettings, TableSettings], []),
    },
    "pipeline/settings/keywords.py": {
        "RunKeywords": ([RunSettings], ["inputs", "out"]),
        "DatabaseRankKeywords": ([DatabaseRankSettings], []),
        "WriteKeywords": ([WriteSettings], []),
        "LoadKeywords": ([LoadSettings], []),
        "PluginKeywords": ([DatabaseSettings, LinkSettings, SolveSettings], []),
    },
}
# By setting or by metavar. The settings turn these into text, so callers may pass more than their types say.
WIDER = {
    "FILE": " | PathLike[str]",
    "RUN": " | PathLike[str]",
    "COL": " | int",
    "ADDRESS": " | object",
    "sheet": " | int",
    "join": " | str | PathLike[str] | list[PathLike[str]]",
    "position_weights": " | str",
    "separator": " | str",
}


def source_of(path: str) -> str:
    classes = []
    for name, (groups, own) in KEYWORDS[path].items():
        fields = {key: field for group in groups for key, field in group.model_fields.items() if key not in own}
        lines = [f"class {name}(TypedDict, total=False):"]
        for key, field in fields.items():
            extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
            kind = type_text(field.annotation)
            optional = " | None" if kind.endswith(" | None") else ""
            wider = WIDER.get(key) or WIDER.get(str(extra.get("metavar")), "")
            lines.append(f"    {key}: {kind.removesuffix(optional)}{wider}{optional}")
        classes.append("\n".join(lines).replace("'", '"') + "\n")
    body = "\n\n".join(classes)
    imports = "from os import PathLike\n" if "PathLike" in body else ""
    docstring = '"""Written by `make keywords` from the settings\' definitions, for editors. Do not edit."""'
    return f"{docstring}\n\n{imports}from typing import Literal, TypedDict\n\n\n{body}"


if __name__ == "__main__":
    for path in KEYWORDS:
        (ROOT / path).write_text(source_of(path))
