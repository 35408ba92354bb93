"""Tables with a link in each row."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.columns import to_numpy
from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.headings import LinkColumns, plain
from crawlrank.graphs.tables.rows import Faults, checked_rows
from crawlrank.pipeline.readers.batch import Batch, RowFilter
from crawlrank.pipeline.readers.text.sniff import Table


@dataclass(frozen=True)
class LinkRows:
    link: LinkColumns
    decimal_commas: bool = False

    @property
    def columns(self) -> list[int]:
        return [column for column in self.link if column is not None]

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        weights = None if self.link.weight is None else cells[self.link.weight]
        if weights is not None and self.decimal_commas:
            weights = with_decimal_points(weights, row_filter.faults)
        return Batch(
            row_filter.rows(checked_rows(cells[self.link.source], cells[self.link.target], weights, row_filter.faults))
        )


def with_decimal_points(numbers: pa.Array, faults: Faults) -> pa.Array:
    """Where commas may be decimal, 0,5 is a half; but 1,250 may be a thousand times more, and then so may 1.250."""
    if not pc.any(pc.match_substring(numbers, ",")).as_py():
        return numbers
    unclear = to_numpy(pc.match_substring_regex(numbers, r"^[1-9]\d{0,2}[.,]\d{3}$"))
    faults.add(
        unclear, "the weight {} has either decimals or a thousands separator. Save weights with a point only", numbers
    )
    return pc.replace_substring_regex(numbers, r"^(-?\d*),(\d+(?:[eE][+-]?\d+)?)$", r"\1.\2")


def remarks(table: Table, link: LinkColumns, weight_given: bool) -> list[str]:
    """What the user may not expect of how the table is read."""
    notes, headings = [], table.headings
    unused = [
        column for column, kind in enumerate(table.kinds) if column not in link and kind not in ("nothing", "sign")
    ]
    numeric = [column for column in unused if table.kinds[column] == "number"]
    if headings is None and unused and not weight_given:
        column = (numeric or unused)[0] + 1
        notes.append(
            f"there is no header, so columns {link.source + 1} and {link.target + 1} are the link and the rest are "
            f"ignored. To weigh links by column {column}, give --weight {column}"
        )
    for column in numeric if headings and link.weight is None and not weight_given else []:
        if headings and re.search("weight|count|freq|clicks|^[nw]$", plain(headings[column])):
            notes.append(
                f"the column {shown(headings[column])} is ignored. To weigh links by it, name it with --weight"
            )
    for heading in (heading for heading in headings or [] if plain(heading) in ("nofollow", "follow")):
        notes.append(f"the column {shown(heading)} is ignored: in a plain table, every row is a link")
    return notes
