"""Screaming Frog's link exports. `Target` in them is the HTML attribute, and never the link's end."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from crawlrank.graphs import crawl
from crawlrank.graphs.columns import TEXT, to_numpy, whole
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.tables.headings import LinkColumns, plain
from crawlrank.graphs.tables.rows import checked_rows
from crawlrank.pipeline.readers.batch import Batch, RowFilter

_OTHER, _UNKNOWN = 100, 101
_HYPERLINKS = "href", "ahref", "hyperlink"
_FOLLOW = {"true": crawl.LINK, "1": crawl.LINK, "false": crawl.NOFOLLOW, "0": crawl.NOFOLLOW}


@dataclass(frozen=True)
class FrogRows:
    link: LinkColumns
    type: int
    follow: int | None

    @classmethod
    def under(cls, headings: Sequence[str], sample: bytes) -> "FrogRows | None":
        """If these are the headings of an export, or of one cut down to a few columns."""
        words = [plain(heading) for heading in headings]

        def find(*names: str) -> int | None:
            return next((words.index(name) for name in names if name in words), None)

        kind, source, target, follow = find("type"), find("source", "from"), find("destination", "to"), find("follow")
        if kind is None or source is None or target is None:
            return None
        if follow is None and not re.search(rb"\b(A?HREF|Hyperlink)\b", sample):
            return None
        return cls(LinkColumns(source, target, None), kind, follow)

    @property
    def columns(self) -> list[int]:
        return [column for column in (*self.link, self.type, self.follow) if column is not None]

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        kinds = _coded(cells[self.type], _kind)
        row_filter.faults.add(kinds == _UNKNOWN, "the link's Type is missing")
        other = kinds == _OTHER
        other[row_filter.faults.rows()] = False  # a broken row may have swallowed others
        row_filter.leave_out(other, "not_hyperlink")
        if self.follow is not None:  # old files have it out of place in rows that are not hyperlinks
            followed = _coded(cells[self.follow], lambda word: _FOLLOW.get(word, _UNKNOWN))
            kinds = np.where(kinds == crawl.LINK, followed, kinds)
            row_filter.faults.add(kinds == _UNKNOWN, "Follow is {}, not true or false", cells[self.follow])
        weights = None if self.link.weight is None else cells[self.link.weight]
        rows = checked_rows(cells[self.link.source], cells[self.link.target], weights, row_filter.faults)
        return Batch(row_filter.rows(rows), kinds=kinds[row_filter.used()])


def _kind(word: str) -> int:
    if word in _HYPERLINKS:
        return crawl.LINK
    if re.search("redirect|metarefresh|hsts", word):
        return crawl.REDIRECT
    return crawl.CANONICAL if "canonical" in word else _OTHER if word else _UNKNOWN


def _coded(column: pa.Array, code: Callable[[str], int]) -> Array:
    words = whole(column.cast(TEXT).dictionary_encode(null_encoding="encode"))
    return np.array([code(plain(word or "")) for word in words.dictionary.to_pylist()], np.uint8)[
        to_numpy(words.indices)
    ]
