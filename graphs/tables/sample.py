"""A table's first rows and the user's choices: all that its reading is decided from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crawlrank.graphs.errors import InputError, located
from crawlrank.graphs.tables.cells import Kind, present, usual_kind

SAMPLE_ROWS = 200


class TextRow(NamedTuple):
    """The place and the shape of a row of delimited text."""

    line: int
    fields: int


@dataclass(frozen=True)
class TableSample:
    file: str | None  # its name; None for a table in memory
    headings: list[str] | None
    columns: list[list[str]]  # the first cells of each, as text
    text_rows: Sequence[TextRow] = ()  # only for delimited text, whose rows may differ in shape

    def __len__(self) -> int:
        return min(map(len, self.columns), default=0)

    @cached_property
    def values(self) -> list[list[str]]:
        """By column, the cells that are neither empty nor a mark for a missing value."""
        return [present(cells) for cells in self.columns]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [usual_kind(values) for values in self.values]

    def columns_of(self, *kinds: Kind) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    def heading(self, column: int) -> str:
        return self.headings[column] if self.headings else ""

    def column_name(self, column: int) -> str | int:
        """How an option names a column: by its heading, or else by number, from 1 in a file and from 0 in memory."""
        return self.heading(column) or (column if self.file is None else column + 1)

    def option(self, name: str, value: str | int | None = None) -> str:
        """An option as this user would write it: a flag for a file, and an argument for a table in memory."""
        if self.file is None:
            return f"{name}=" if value is None else f"{name}={value!r}"
        if value is None:
            return f"--{name}"
        return f"--{name} {value}" if str(value).replace("_", "").isalnum() else f"--{name} {value!r}"

    def options(self, **values: str | int) -> str:
        joint = ", " if self.file is None else " "
        return joint.join(self.option(name, value) for name, value in values.items())

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(located(self.file or "the table", message, line))


@dataclass(frozen=True)
class TableChoices:
    """What the user has said about a table. Columns are numbered from 0."""

    source: int | None = None
    target: int | None = None
    weight: int | None = None
    is_unweighted: bool = False  # they said that no column weighs the links
    format: str = "auto"
    names_are_text: bool = False
    skips_bad_rows: bool = False
    decimal: str | None = None  # "point" or "comma" if they said so; "either" where the file leaves it open

    @property
    def names_both_ends(self) -> bool:
        return self.source is not None and self.target is not None

    @property
    def takes_every_row(self) -> bool:
        """Whether each row is a link, whatever a crawler's columns say of it."""
        return self.format in ("csv", "tsv")
