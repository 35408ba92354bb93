"""Tell which kind of file this is, and read it."""

import re
from collections import Counter

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.readers.chain import ChainFile
from crawlrank.pipeline.readers.chain.cells import NUMBER, Line, Numbers, split_lines
from crawlrank.pipeline.readers.chain.matrices import read_matrix, read_transitions
from crawlrank.pipeline.readers.chain.sequences import read_events, read_sequences
from crawlrank.pipeline.readers.lists.small_lists import found
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import read_whole
from crawlrank.pipeline.readers.text.separators import TITLE_ROWS
from crawlrank.pipeline.settings.run_settings import ChainFileSettings

_ROLES = {
    "source": "source|from|src|from_?state",
    "target": "target|to|dst|destination|to_?state|next",
    "probability": r"p|(\w+_)?prob(ability)?|chance|percent|share",
    "count": "count|n|weight|frequency",
    "sequence": "(sequence|seq|session|user|customer|case|subject|visit)?(_?id)?",
    "time": r"(\w+_)?(time(stamp)?|date(time)?)|t|step|day|month|period",
    "state": "state|status|event|page|symbol",
}


def read_chain_file(location: str, settings: ChainFileSettings) -> ChainFile:
    with found(location) as (files, spool):
        if len(files := [each for file in files for each in unpacked(file, None, spool)]) != 1:
            raise InputError(f"{without_secrets(location)}: a chain is read from one file, not {len(files)}")
        file = files[0]
        text = read_whole(file, "utf-8" if file.is_sheet else settings.encoding).decode()
    if not text.strip():
        raise file.error("it is empty")
    if settings.kind in ("words", "letters"):
        symbols = text.split() if settings.kind == "words" else list(" ".join(text.split()))
        return ChainFile(f"one sequence of {len(symbols):,} {settings.kind}", sequences=symbols)
    if settings.kind == "states":
        return read_sequences([Line(0, [line.strip()]) for line in text.splitlines() if line.strip()])
    separator, lines = split_lines(file, text)
    width = max(Counter(len(line.cells) for line in lines).most_common(), key=lambda pair: pair[::-1])[0]
    titles = next((at for at, line in enumerate(lines[:TITLE_ROWS]) if len(line.cells) > 1), 0)
    table = lines[titles:] if width > 1 else lines
    roles = _roles(file, table[0], settings)
    kind = settings.kind if settings.kind != "auto" else _kind(file, table, roles, separator)
    numbers = Numbers(file, separator, settings.normalize)
    if kind == "matrix":
        return read_matrix(file, table, numbers)
    if kind == "transitions":
        return read_transitions(file, table, roles, numbers)
    return read_events(file, table, roles, settings) if kind == "events" else read_sequences(lines)


def _roles(file: InputFile, header: Line, settings: ChainFileSettings) -> dict[str, int]:
    headings = [cell.lower().replace(" ", "_") for cell in header.cells]
    roles = {
        role: at
        for role, pattern in _ROLES.items()
        for at, name in reversed(list(enumerate(headings)))
        if name and re.fullmatch(pattern, name)
    }
    for role in "sequence", "time", "state":
        if (name := getattr(settings, role)) is not None:
            if (wanted := name.lower().replace(" ", "_")) not in headings:
                raise file.error(f"there is no column {shown(name)}, among {shown(header.cells)}", header.number)
            roles = {other: at for other, at in roles.items() if at != headings.index(wanted)} | {
                role: headings.index(wanted)
            }
    return roles


def _kind(file: InputFile, table: list[Line], roles: dict[str, int], separator: str) -> str:
    cells = [cell for line in table[len(table) > 1 :][:50] for cell in line.cells[len(line.cells) > 1 :]]
    is_numeric = 4 * sum(not cell or bool(NUMBER.fullmatch(cell)) for cell in cells) >= 3 * len(cells)
    width = max(len(line.cells) for line in table)
    if "source" in roles and "target" in roles:
        return "transitions"
    if is_numeric and abs(len(table) - width) <= 1 and not {"state", "time"} <= set(roles):
        return "matrix"
    if "state" in roles and (separator != " " or width == 1 or "time" in roles):
        return "events"
    has_fractions = is_numeric and any(set(cell) & set(".,/%") for cell in cells)
    if has_fractions and width > 1:
        return "matrix"
    is_lone_first = sum(line.cells[0] == table[0].cells[0] for line in table) == 1
    if separator == " " and not (width == 1 and is_lone_first and (file.is_sheet or ".csv" in file.name.lower())):
        return "lines"
    raise file.error(
        f"cannot tell what a table that starts {shown(table[0].cells[:5])} holds. For events, name their column with "
        "--state; or give --kind matrix, transitions, lines or words",
        table[0].number,
    )
