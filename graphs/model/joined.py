"""The user's tables after joining: their values by page, and the URLs that matched no page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.tables.page_headings import traffic_heading
from crawlrank.graphs.tables.rows import missing


@dataclass(frozen=True)
class JoinedTable:
    note: str
    pages: Array  # those that have a row, ascending
    columns: dict[str, pa.Array]  # a value for each of `pages`
    facts: dict[str, pa.Array]  # likewise: any of status, robots, indexable and title, null where unknown
    unjoined_urls: pa.Array  # distinct and sorted
    unjoined_columns: dict[str, pa.Array]  # the numeric columns, with a value for each of those URLs

    def rows_of(self, pages: Array) -> pa.Array:
        """Each page's row, or null."""
        rows = np.minimum(np.searchsorted(self.pages, pages), len(self.pages) - 1)
        return to_arrow(rows, self.pages[rows] == pages)

    def without(self, names: set[str]) -> Self:
        """Less the columns of these case-folded names."""
        return replace(
            self,
            columns={name: each for name, each in self.columns.items() if name.casefold() not in names},
            unjoined_columns={
                name: each for name, each in self.unjoined_columns.items() if name.casefold() not in names
            },
        )


@dataclass(frozen=True)
class Joined:
    """No two columns have the same name. Where two tables know the same fact of a page, the later counts."""

    page_count: int
    tables: tuple[JoinedTable, ...] = ()

    @property
    def notes(self) -> list[str]:
        return [table.note for table in self.tables]

    def take(self, pages: Array) -> dict[str, pa.Array]:
        """The user's columns for these pages, null where a page has no row."""
        taken: dict[str, pa.Array] = {}
        for table in self.tables:
            rows = table.rows_of(pages)
            taken |= {name: column.take(rows) for name, column in table.columns.items()}
        return taken

    @cached_property
    def statuses(self) -> Array | None:
        """By page, the HTTP status or 0."""
        return self._fact_by_page("status", np.uint16)

    @cached_property
    def robots(self) -> Array | None:
        """By page, one of the codes in `graphs.web.crawl`."""
        return self._fact_by_page("robots", np.uint8)

    @cached_property
    def indexable(self) -> Array | None:
        """By page, one of the codes in `graphs.interpreters.page_facts`."""
        return self._fact_by_page("indexable", np.uint8)

    def titles(self, pages: Array) -> pa.Array | None:
        """The titles of these pages, null where unknown; or None if no table has titles."""
        titles = [table.facts["title"].take(table.rows_of(pages)) for table in self.tables if "title" in table.facts]
        return pc.coalesce(*reversed(titles)) if titles else None

    def traffic(self, column: str | None = None) -> tuple[str, Array] | None:
        """A numeric column's name, and its values by page, 0 where absent. By default, clicks or the nearest thing."""
        found = self._traffic_column(column)
        if found is None:
            return None
        name, table = found
        values = np.zeros(self.page_count)
        values[table.pages] = _floats(table.columns[name])
        return name, values

    def unjoined(self, column: str | None = None) -> tuple[pa.Array, Array]:
        """The URLs of that column's table that matched no page, and their traffic, the greatest first.

        If there is no column of traffic, these are the URLs of all tables, each with 0.
        """
        found = self._traffic_column(column)
        if found is None:
            urls = pa.concat_arrays([texts([]), *(table.unjoined_urls for table in self.tables)]).unique().sort()
            return urls, np.zeros(len(urls))
        name, table = found
        values = _floats(table.unjoined_columns[name])
        order = np.argsort(-values, kind="stable")
        return table.unjoined_urls.take(to_arrow(order)), values[order]

    def combined(self, later: "Joined") -> "Joined":
        """With further tables of the same graph, whose columns replace those of the same name in any case."""
        replaced = {name.casefold() for table in later.tables for name in table.columns}
        return Joined(self.page_count, (*(table.without(replaced) for table in self.tables), *later.tables))

    def arrays(self) -> dict[str, Array | pa.Array]:
        """All of it, for `from_arrays`. A table's keys start with its number."""
        arrays = {"page_count": np.array([self.page_count]), "notes": texts(self.notes)}
        for number, table in enumerate(self.tables):
            arrays[f"{number}/pages"] = table.pages
            arrays[f"{number}/unjoined_urls"] = table.unjoined_urls
            groups = {"column": table.columns, "fact": table.facts, "unjoined": table.unjoined_columns}
            for group, columns in groups.items():
                arrays |= {f"{number}/{group}/{name}": column for name, column in columns.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array | pa.Array]) -> Self:
        stored = {key: to_arrow(each) if isinstance(each, np.ndarray) else each for key, each in arrays.items()}

        def under(prefix: str) -> dict[str, pa.Array]:
            return {key.removeprefix(prefix): column for key, column in stored.items() if key.startswith(prefix)}

        tables = tuple(
            JoinedTable(
                note,
                to_numpy(stored[f"{number}/pages"]),
                under(f"{number}/column/"),
                under(f"{number}/fact/"),
                stored[f"{number}/unjoined_urls"],
                under(f"{number}/unjoined/"),
            )
            for number, note in enumerate(stored["notes"].to_pylist())
        )
        return cls(stored["page_count"][0].as_py(), tables)

    def _fact_by_page(self, fact: str, dtype: type) -> Array | None:
        tables = [table for table in self.tables if fact in table.facts]
        if not tables:
            return None
        codes: Array = np.zeros(self.page_count, dtype)
        for table in tables:
            is_known = ~missing(table.facts[fact])
            codes[table.pages[is_known]] = to_numpy(table.facts[fact].drop_null())
        return codes

    def _traffic_column(self, wanted: str | None) -> tuple[str, JoinedTable] | None:
        owners = {name: table for table in self.tables for name in table.columns}
        numeric = [name for name, table in owners.items() if is_numeric(table.columns[name])]
        if wanted is None:
            name = traffic_heading(numeric)
            return None if name is None else (name, owners[name])
        name = next((name for name in owners if name.casefold() == wanted.casefold()), None)
        choices = f"The columns of numbers are {shown(numeric)}" if numeric else "No joined column holds numbers"
        if name is None:
            raise InputError(f"no joined table has a column {shown(wanted)}. {choices}.{suggestion(wanted, numeric)}")
        if name not in numeric:
            raise InputError(f"{_why_not_numbers(name, owners[name].columns[name])}. {choices}")
        return name, owners[name]


def is_numeric(column: pa.Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _floats(column: pa.Array) -> Array:
    return np.where(missing(column), 0.0, to_numpy(column))


def _why_not_numbers(name: str, column: pa.Array) -> str:
    if column.type != TEXT:
        return f"the column {shown(name)} holds {column.type} values, not numbers"
    words = column.filter(pc.invert(pc.match_substring_regex(column, r"^-?[\d.,]+$")))
    marked = column.filter(pc.match_substring_regex(column, "[.,]"))
    if len(marked) and not len(words):
        return (
            f"the column {shown(name)} holds {shown(marked[0].as_py())}, which has either decimals or a thousands "
            "separator. Save its numbers without thousands separators"
        )
    example = f", such as {shown(words[0].as_py())}" if len(words) else ""
    return f"the column {shown(name)} holds text{example}, not numbers"
