"""The facts that a table may hold of a page: its status, its robots rules, whether it is indexable, and its title."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.interpreters.page_table import PageTable
from crawlrank.graphs.tables.cells import TRUTH, coded
from crawlrank.graphs.tables.headings import squashed
from crawlrank.graphs.tables.page_headings import (
    INDEXABILITY,
    INDEXABILITY_STATUS,
    ROBOTS,
    STATUS_CODE,
    TITLE,
    heading_is,
)
from crawlrank.graphs.tables.rows import missing
from crawlrank.graphs.web.crawl import INDEX, MAX_TITLE, NOINDEX, ROBOTS_UNKNOWN

# What a table says of whether a page can be indexed.
INDEXABLE_UNKNOWN, INDEXABLE, NOT_INDEXABLE = range(3)
_NOT_UNDERSTOOD = 3
_INDEXABLE_WORD = "indexable|indexierbar|indicizzabile|indexável"
# `none` forbids indexing only as a rule of its own, and not in `max-image-preview: none`.
_FORBIDS_INDEXING = r"(?i)\bnoindex\b|(^|[,;]|bot:)\s*none\s*($|[,;])"


class PageFacts(NamedTuple):
    columns: dict[str, pa.Array]  # any of status, robots, indexable and title; by row, null where unknown
    used: set[int]  # the table's columns that they were taken from


def page_facts(table: PageTable, key: int) -> PageFacts:
    """`key` is the column that names the pages."""

    def headed(pattern: str) -> dict[int, pa.Array]:
        places = [place for place, heading in enumerate(table.headings) if heading_is(pattern, heading)]
        return {place: table.columns[place] for place in places if place != key}

    facts = PageFacts({}, set())
    for place, column in (headed(STATUS_CODE) | headed("status")).items():
        # Some servers answer 999. Under a bare `status`, such a number more likely means something else.
        statuses = _statuses(column, 999 if heading_is(STATUS_CODE, table.headings[place]) else 599)
        if statuses is not None and "status" not in facts.columns:
            facts.columns["status"] = _known(statuses)
            facts.used.add(place)
    for place, column in headed(INDEXABILITY).items():
        codes = None if pa.types.is_nested(column.type) else coded(column, _indexable_code)
        if codes is not None and (codes != _NOT_UNDERSTOOD).all() and "indexable" not in facts.columns:
            facts.columns["indexable"] = _known(codes)
            facts.used.add(place)
    for place, column in headed(TITLE).items():
        if _is_text(column) and "title" not in facts.columns:
            facts.columns["title"] = pc.utf8_slice_codeunits(column.cast(TEXT), 0, MAX_TITLE)
            facts.used.add(place)
    rules = {place: column for place, column in headed(ROBOTS).items() if _is_text(column)}
    reasons = {place: column for place, column in headed(INDEXABILITY_STATUS).items() if _is_text(column)}
    if rules or reasons:
        facts.columns["robots"] = _known(_robots([*rules.values(), *reasons.values()], bool(rules), facts.columns))
        facts.used.update(rules, reasons)
    return facts


def _is_text(column: pa.Array) -> bool:
    """pandas gives an empty column a numeric type."""
    return bool(column.type == TEXT or column.null_count == len(column))


def _known(codes: Array) -> pa.Array:
    return to_arrow(codes, codes != 0)


def _filled(codes: pa.Array) -> Array:
    return np.where(missing(codes), 0, to_numpy(codes))


def _statuses(column: pa.Array, greatest: int) -> Array | None:
    """None if it holds anything but HTTP statuses. Crawlers write 0 for a URL that gave no response."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return None
    values = _filled(column)
    known = values[values != 0]
    if not len(known) or known.min() < 100 or known.max() > greatest or (known % 1).any():
        return None
    return values.astype(np.uint16)


def _indexable_code(word: str) -> int:
    if not squashed(word):
        return INDEXABLE_UNKNOWN
    if word in TRUTH:
        return INDEXABLE if TRUTH[word] else NOT_INDEXABLE
    if heading_is(_INDEXABLE_WORD, word):
        return INDEXABLE
    return NOT_INDEXABLE if heading_is(f"(non?|not|nicht|não)({_INDEXABLE_WORD})|noindex", word) else _NOT_UNDERSTOOD


def _robots(columns: list[pa.Array], has_rules: bool, facts: dict[str, pa.Array]) -> Array:
    """An empty cell of rules allows indexing, but only if the page was fetched."""
    codes = np.full(len(columns[0]), INDEX if has_rules else ROBOTS_UNKNOWN, np.uint8)
    if "status" in facts:
        codes[_filled(facts["status"]) // 100 != 2] = ROBOTS_UNKNOWN
    if "indexable" in facts:
        codes[_filled(facts["indexable"]) == INDEXABLE] = INDEX
    for column in columns:
        codes[to_numpy(pc.indices_nonzero(pc.match_substring_regex(column.cast(TEXT), _FORBIDS_INDEXING)))] = NOINDEX
    return codes
