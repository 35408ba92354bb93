"""Join tables by URL to a graph's pages.

A page may have several rows: one for each day or query, or for each URL that counts as it. Counts of traffic are then
summed. Any other column takes the value of the rows that name the page most directly, if they agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.page_facts import page_facts
from crawlrank.graphs.interpreters.page_table import PageTable
from crawlrank.graphs.model.joined import Joined, JoinedTable, is_numeric
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.url_matching import FOLDED, WEB_URL, Matches, match_names, most_alike
from crawlrank.graphs.tables.cells import Kind, kind_of
from crawlrank.graphs.tables.page_headings import is_summed, names_another_page, names_the_page
from crawlrank.graphs.tables.rows import missing
from crawlrank.graphs.tables.sample import SAMPLE_ROWS

# The columns of ranks.parquet.
OWN_COLUMNS = frozenset(
    {"node", "rank", "position", "in_degree", "out_degree", "dangling", "component", "weak_component", "region"}
    | {"status", "indexable", "title", "depth", "score"}
    | {"harmonic", "hub", "authority"}
)


class _Key(NamedTuple):
    """A column, taken as the one that names the pages."""

    column: int
    rows: Array  # those that have a name
    codes: Array  # for each of them, its place in `names`
    names: pa.Array  # distinct
    matches: Matches  # of `names`

    @property
    def page_count(self) -> int:
        pages = self.matches.pages
        return int(np.count_nonzero(np.bincount(pages[pages >= 0])))


@dataclass(frozen=True)
class _Groups:
    """A table's rows, grouped by the page or the URL that they belong to."""

    ids: Array  # of the groups, ascending
    rows: Array  # group by group, the most direct first
    starts: Array  # of each group in `rows`
    group_of: Array  # for each of `rows`
    ways: Array  # for each of `rows`: see `url_matching`

    @classmethod
    def of(cls, rows: Array, ids: Array, ways: Array) -> Self:
        order = np.lexsort((ways, ids))
        ids = ids[order]
        is_start = np.diff(ids, prepend=-1) != 0
        return cls(ids[is_start], rows[order], np.flatnonzero(is_start), np.cumsum(is_start) - 1, ways[order])

    def merged(self, heading: str, column: pa.Array) -> pa.Array:
        """A value for each group."""
        return self.summed(column) if is_summed(heading) and is_numeric(column) else self.agreed(column)

    def summed(self, column: pa.Array) -> pa.Array:
        """Null where a group has no number."""
        is_float = pa.types.is_floating(column.type)
        is_present = ~missing(column)[self.rows]
        values = np.where(is_present, to_numpy(column)[self.rows], 0).astype(np.float64 if is_float else np.int64)
        if is_float and len(self.rows) > len(self.ids):
            values = values[np.lexsort((values, self.group_of))]  # rounding must not depend on the order of the rows
        return to_arrow(np.add.reduceat(values, self.starts), np.logical_or.reduceat(is_present, self.starts))

    def agreed(self, column: pa.Array, *, with_folded: bool = True) -> pa.Array:
        """The value of each group's most direct rows, or null where they differ."""
        leaders = self.starts[self.group_of]
        rivals = np.flatnonzero((self.ways == self.ways[leaders]) & (leaders != np.arange(len(leaders))))
        is_known = np.ones(len(self.ids), bool) if with_folded else self.ways[self.starts] != FOLDED
        if not pa.types.is_nested(column.type):  # Arrow cannot compare lists
            is_same = pc.equal(
                column.take(to_arrow(self.rows[rivals])), column.take(to_arrow(self.rows[leaders[rivals]]))
            )
            rivals = np.delete(rivals, to_numpy(pc.indices_nonzero(is_same)).astype(np.int64))
        is_known[self.group_of[rivals]] = False
        return column.take(to_arrow(self.rows[self.starts], is_known))


def join_tables(label_index: LabelIndex, tables: Sequence[PageTable]) -> Joined:
    """Raises `InputError` for a table that joins no page."""
    taken = set(OWN_COLUMNS)
    return Joined(len(label_index.names), tuple(_joined_table(label_index, table, taken) for table in tables))


def _joined_table(label_index: LabelIndex, table: PageTable, taken: set[str]) -> JoinedTable:
    """The names of its columns are added to `taken`."""
    key = _best_key(label_index, table)
    facts = page_facts(table, key.column)
    pages = key.matches.pages[key.codes]
    is_joined = pages >= 0
    by_page = _Groups.of(key.rows[is_joined], pages[is_joined], key.matches.ways[key.codes[is_joined]])
    unjoined_urls, by_url = _unjoined(key)
    columns = {}
    unjoined_columns = {}
    for place, (heading, column) in enumerate(zip(table.headings, table.columns, strict=True)):
        is_filler = not heading and (place == 0 or column.null_count == len(column))  # row numbers, or nothing
        if place == key.column or place in facts.used or is_filler:
            continue
        name = _free_name(heading or f"column {place + 1}", table.stem, taken)
        taken.add(name.casefold())
        columns[name] = by_page.merged(heading, column)
        if is_numeric(column):
            unjoined_columns[name] = by_url.merged(heading, column)
    return JoinedTable(
        _note(label_index, table, key),
        by_page.ids.astype(np.uint32),
        columns,
        {fact: by_page.agreed(column, with_folded=False) for fact, column in facts.columns.items()},
        unjoined_urls,
        unjoined_columns,
    )


def _best_key(label_index: LabelIndex, table: PageTable) -> _Key:
    """The column that joins the most pages; of equals, the first whose heading says so."""
    usable = [place for place, column in enumerate(table.columns) if _may_hold_names(column)]
    headed = [place for place in usable if names_the_page(table.headings[place])]
    keys = [_key(label_index, table, place) for place in headed]
    # Trying a column takes time, so the others are tried only if those headings seem to mislead.
    if not any(2 * np.count_nonzero(key.matches.pages >= 0) > len(key.names) for key in keys):
        keys += [_key(label_index, table, place) for place in _other_candidates(table, usable, headed)]
    if not keys:
        has_rows = any(map(len, table.columns))
        problem = f"none of its columns {shown(table.headings)} names pages" if has_rows else "it has no rows"
        raise InputError(f"{table.origin}: {problem}, so it cannot be joined")
    best = max(keys, key=lambda key: key.page_count)
    if not best.page_count:
        raise _nothing_joins(label_index, table, keys)
    return best


def _may_hold_names(column: pa.Array) -> bool:
    return bool(column.null_count < len(column) and (column.type == TEXT or pa.types.is_integer(column.type)))


def _other_candidates(table: PageTable, usable: list[int], headed: list[int]) -> list[int]:
    """Any small integers match pages that are named by number, so only the first such column is taken for names."""
    others = [place for place in usable if place not in headed and not is_summed(table.headings[place])]
    of_text = [place for place in others if table.columns[place].type == TEXT]
    if headed:
        return [place for place in of_text if not names_another_page(table.headings[place])]
    of_integers = [place for place in others if place not in of_text]
    is_row_number = bool(of_integers) and not table.headings[of_integers[0]] and _counts_rows(table, of_integers[0])
    if is_row_number and len(of_integers) > 1:
        del of_integers[0]
    candidates = sorted(of_text + of_integers[:1])
    return [place for place in candidates if not names_another_page(table.headings[place])] or candidates


def _counts_rows(table: PageTable, place: int) -> bool:
    column = table.columns[place]
    return not column.null_count and np.array_equal(to_numpy(column), np.arange(len(column)))


def _key(label_index: LabelIndex, table: PageTable, place: int) -> _Key:
    column = table.columns[place]
    encoded = column.drop_null().dictionary_encode()
    rows = np.flatnonzero(~missing(column))
    return _Key(
        place, rows, to_numpy(encoded.indices), encoded.dictionary, match_names(label_index, encoded.dictionary)
    )


def _nothing_joins(label_index: LabelIndex, table: PageTable, keys: list[_Key]) -> InputError:
    def url_count(key: _Key) -> int:
        return sum(kind_of(str(name)) == Kind.URL for name in key.names[:SAMPLE_ROWS].to_pylist())

    key = next(filter(url_count, keys), keys[0])
    name, page = most_alike(label_index, key.names.cast(TEXT))
    heading = table.headings[key.column]
    under = f" under {shown(heading)}" if heading else ""
    return InputError(
        f"{table.origin}: none of its rows names a page of the graph. It has {shown(name)}{under}, "
        f"and the graph has {shown(page)}. Spell the table's names as the graph's are"
    )


def _is_page_name(key: _Key) -> Array:
    """For each name, whether it could be a page. Among URLs, `(not set)` and `Total` cannot."""
    is_url = to_numpy(pc.match_substring_regex(key.matches.urls, WEB_URL))
    return is_url | (key.matches.pages >= 0) | (not is_url.any())


def _unjoined(key: _Key) -> tuple[pa.Array, _Groups]:
    """The URLs that match no page, and their rows."""
    is_unjoined = (key.matches.pages < 0) & _is_page_name(key)
    urls = key.matches.urls.filter(to_arrow(is_unjoined))
    distinct = urls.unique().sort()
    ids = np.full(len(is_unjoined), -1)
    ids[is_unjoined] = to_numpy(pc.index_in(urls, distinct))
    kept = is_unjoined[key.codes]
    return distinct, _Groups.of(key.rows[kept], ids[key.codes[kept]], np.zeros(kept.sum(), np.uint8))


def _free_name(heading: str, stem: str, taken: set[str]) -> str:
    if heading.casefold() not in taken:
        return heading
    name = f"{stem}_{heading}"
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{heading}_{number}"
    return name


def _note(label_index: LabelIndex, table: PageTable, key: _Key) -> str:
    is_joined = key.matches.pages >= 0
    unit = "URLs" if pc.match_substring(key.matches.urls, "/").true_count else "names"
    note = f"{table.origin}: {is_joined.sum():,} of {_is_page_name(key).sum():,} {unit} joined"
    folded = np.count_nonzero(is_joined & (key.matches.ways == FOLDED))
    level = label_index.settings.level
    if not folded:
        return note
    how = "through a redirect or canonical" if level == "page" else f"by their {level}"
    return f"{note}, {folded:,} of them {how}"
