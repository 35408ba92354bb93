"""Files that give what was observed: a table of events, or sequences on lines."""

import pandas as pd

from crawlrank.graphs.errors import shown
from crawlrank.pipeline.readers.chain import ChainFile
from crawlrank.pipeline.readers.chain.cells import Line, filled
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings.run_settings import ChainFileSettings


def read_events(file: InputFile, table: list[Line], roles: dict[str, int], settings: ChainFileSettings) -> ChainFile:
    header = table[0].cells
    roles = {role: roles[role] for role in ("sequence", "time", "state") if role in roles}
    others = [at for at, name in enumerate(header) if name and at not in roles.values()]
    if "state" not in roles:
        raise file.error(f"name the column of states with --state, among {shown(header)}", table[0].number)
    if others and len(roles) < 3 and not (settings.sequence or settings.time or settings.state):
        wanted = " or ".join(f"--{role}" for role in ("sequence", "time") if role not in roles)
        raise file.error(
            f"the columns {shown([header[at] for at in others])} may tell which events follow each other. "
            f"Name one with {wanted}, or give --state alone to leave them out",
            table[0].number,
        )
    body = filled(file, table[1:], roles)
    frame = pd.DataFrame(
        {role: [line.cells[at] for line in body] for role, at in roles.items()},
        pd.Index([line.number for line in body], name="line"),
    )
    used = ", ".join(f"{role} is column {shown(header[at])}" for role, at in roles.items())
    ignored = f"; {shown([header[at] for at in others])} not used" if others else ""
    return ChainFile(f"{len(body):,} events: {used}{ignored}", sequences=frame)


def read_sequences(lines: list[Line]) -> ChainFile:
    if all(len(line.cells) == 1 for line in lines):
        return ChainFile(
            f"one sequence of {len(lines):,} states, a line each", sequences=[line.cells[0] for line in lines]
        )
    how = "1 sequence, a line each"
    if len(lines) > 1:
        how = f"{len(lines):,} sequences, a line each (or give --kind words or states)"
    return ChainFile(how, sequences=[[cell or None for cell in line.cells] for line in lines])
