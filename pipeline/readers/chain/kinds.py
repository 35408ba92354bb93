"""Tell which kind of file this is, and read it."""

import re
from collections import Counter

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.readers.chain import ChainFile
from crawlrank.pipeline.readers.chain.cells import NUMBER, Line, Numbers, but_first, split_lines
from crawlrank.pipeline.readers.chain.matrices import read_matrix, read_transitions
from crawlrank.pipeline.readers.chain.sequences import read_events, read_sequences
from crawlrank.pipeline.readers.lists.small_lists import spooled_files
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
    file, text = _read_one_file(location, settings)
    if not text.strip():
        raise file.error("it is empty")
    if settings.kind in ("words", "letters"):
        symbols = text.split() if settings.kind == "words" else list(" ".join(text.split()))
        return ChainFile(f"one sequence of {len(symbols):,} {settings.kind}", sequences=symbols)
    if settings.kind == "states":
        return read_sequences([Line(0, [line.strip()]) for line in text.splitlines() if line.strip()])

    separator, lines = split_lines(file, text)
    table = _without_titles(lines)
    roles = _roles(file, table[0], settings)
    kind = _guess_kind(file, table, roles, separator) if settings.kind == "auto" else settings.kind
    numbers = Numbers(file, separator, settings.normalize)
    if kind == "matrix":
        return read_matrix(file, table, numbers)
    if kind == "transitions":
        return read_transitions(file, table, roles, numbers)
    if kind == "events":
        return read_events(file, table, roles, settings)
    return read_sequences(lines)


def _read_one_file(location: str, settings: ChainFileSettings) -> tuple[InputFile, str]:
    with spooled_files(location) as (containers, spool):
        files = [file for container in containers for file in unpacked(container, None, spool)]
        if len(files) != 1:
            raise InputError(f"{without_secrets(location)}: a chain is read from one file, not {len(files)}")
        file = files[0]
        return file, read_whole(file, "utf-8" if file.is_sheet else settings.encoding).decode()


def _without_titles(lines: list[Line]) -> list[Line]:
    """Lines of one cell are titles, if they stand above a table of several columns."""
    lines_by_width = Counter(len(line.cells) for line in lines)
    usual_width = max(lines_by_width, key=lambda width: (lines_by_width[width], width))
    if usual_width > 1:
        for place, line in enumerate(lines[:TITLE_ROWS]):
            if len(line.cells) > 1:
                return lines[place:]
    return lines


def _roles(file: InputFile, header: Line, settings: ChainFileSettings) -> dict[str, int]:
    """The column of each role: the one that a setting names, or else the first whose heading fits."""
    headings = [cell.lower().replace(" ", "_") for cell in header.cells]
    roles: dict[str, int] = {}
    for role, pattern in _ROLES.items():
        for column, heading in enumerate(headings):
            if heading and re.fullmatch(pattern, heading):
                roles.setdefault(role, column)
    for role in "sequence", "time", "state":
        name = getattr(settings, role)
        if name is None:
            continue
        heading = name.lower().replace(" ", "_")
        if heading not in headings:
            raise file.error(f"there is no column {shown(name)}, among {shown(header.cells)}", header.number)
        named = headings.index(heading)
        roles = {other: column for other, column in roles.items() if column != named}
        roles[role] = named
    return roles


def _guess_kind(file: InputFile, table: list[Line], roles: dict[str, int], separator: str) -> str:
    # The first row and the first column may hold names, so the other cells tell whether it is a table of numbers.
    cells = [cell for line in but_first(table)[:50] for cell in but_first(line.cells)]
    numeric_cells = sum(not cell or bool(NUMBER.fullmatch(cell)) for cell in cells)
    is_numeric = numeric_cells >= 0.75 * len(cells)
    width = max(len(line.cells) for line in table)
    is_square = abs(len(table) - width) <= 1
    if "source" in roles and "target" in roles:
        return "transitions"
    if is_numeric and is_square and not ("state" in roles and "time" in roles):
        return "matrix"
    if "state" in roles and (separator != " " or width == 1 or "time" in roles):
        return "events"
    has_fractions = is_numeric and any(set(cell) & set(".,/%") for cell in cells)
    if has_fractions and width > 1:
        return "matrix"
    # In a spreadsheet of one column, a first cell that never recurs may be a heading, and no state.
    first_never_recurs = sum(line.cells[0] == table[0].cells[0] for line in table) == 1
    is_spreadsheet = file.is_sheet or ".csv" in file.name.lower()
    if separator == " " and not (width == 1 and first_never_recurs and is_spreadsheet):
        return "lines"
    raise file.error(
        f"cannot tell what a table that starts {shown(table[0].cells[:5])} holds. For events, name their column with "
        "--state; or give --kind matrix, transitions, lines or words",
        table[0].number,
    )
