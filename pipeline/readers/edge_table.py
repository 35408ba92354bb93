"""Tables with a link in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.errors import shown
from crawlrank.graphs.rows import checked_rows
from crawlrank.pipeline.readers.batch import Batch, Plan, Sieve
from crawlrank.pipeline.readers.delimited import text_pieces
from crawlrank.pipeline.readers.headings import LinkColumns, choose
from crawlrank.pipeline.readers.sniff import Table
from crawlrank.pipeline.settings import SEPARATORS, InputSettings

# 0,5 and 1,25, but not 1,250, which may be a thousand times more.
_DECIMAL_COMMA = r"^(0|\d{4,}),(\d+)$|^(\d+),(\d{1,2}|\d{4,}|\d+[eE][+-]?\d+)$"


@dataclass(frozen=True)
class LinkRows:
    link: LinkColumns
    decimal_commas: bool = False

    @property
    def columns(self) -> list[int]:
        return [column for column in self.link if column is not None]

    def batch(self, cells: dict[int, pa.Array], sieve: Sieve) -> Batch:
        weights = None if self.link.weight is None else cells[self.link.weight]
        if weights is not None and self.decimal_commas:
            weights = pc.replace_substring_regex(weights, _DECIMAL_COMMA, r"\1\3.\2\4")
        return Batch(checked_rows(cells[self.link.source], cells[self.link.target], weights, sieve.faults))


def column_facts(link: LinkColumns, headings: Sequence[str] | None) -> dict[str, Any]:
    return {"header": headings is not None, "columns": link.described(headings)}


def plan_edge_table(table: Table, settings: InputSettings, split: bool) -> Plan:
    if table.headings is None and set(table.kinds) == {"nothing"} and table.start >= table.file.size:
        return Plan(table.file, "csv", [])
    link, separator = choose(table.file, table.headings, table.kinds, settings), table.dialect.separator
    notes = [f"the line {shown(line)} was read as a title" for line in table.preamble if line.strip()[0] not in "#%"][
        :3
    ]
    unused = [c + 1 for c, kind in enumerate(table.kinds) if c not in link and kind != "nothing"]
    if table.headings is None and unused and settings.weight is None:
        numeric = next((c for c in unused if table.kinds[c - 1] == "number"), unused[0])
        notes.append(
            f"there is no header, so columns {link.source + 1} and {link.target + 1} are the link and the rest are "
            f"ignored. To weigh links by column {numeric}, give --weight {numeric}"
        )
    facts: dict[str, Any] = {"separator": next(name for name, sign in SEPARATORS.items() if sign == separator)}
    facts |= column_facts(link, table.headings) | {"position": list(link)}
    pieces = text_pieces(table, LinkRows(link, separator == ";"), split)
    return Plan(table.file, "csv", pieces, before=table.lines_before, facts=facts, notes=notes)
