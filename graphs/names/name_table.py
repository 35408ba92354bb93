"""The sorted names of all pages: from a page to its name, and back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.names.front_coding import FrontCoded
from crawlrank.graphs.names.reversal import reversed_hosts

Part: TypeAlias = pa.Array | FrontCoded
"""Some names in order. A stored graph has its text front-coded."""

_INTEGER = r"^(0|-?[1-9][0-9]{0,19})$"


class NameTable:
    """The names of all pages, as consecutive sorted parts, which may be mapped from files.

    If `is_reversed`, the names are hosts, which are stored and sorted with their labels reversed, as Common Crawl
    has them. Only what is called `stored` shows that; all else takes and gives ordinary names.
    """

    def __init__(self, parts: Sequence[Part], is_reversed: bool = False) -> None:
        self._parts = parts
        self.is_reversed = is_reversed

    @property
    def parts(self) -> Iterator[pa.Array]:
        """The names in page order, a part at a time."""
        return map(self.turned, self.stored_parts)

    @property
    def stored_parts(self) -> Iterator[pa.Array]:
        for part in self._parts:
            yield part.take(np.arange(len(part))) if isinstance(part, FrontCoded) else part

    def text_bytes(self) -> int:
        """About what all names take in memory."""
        return sum(
            part.text_bytes() + 8 * len(part) if isinstance(part, FrontCoded) else part.nbytes for part in self._parts
        )

    def turned(self, names: pa.Array) -> pa.Array:
        """Ordinary names as they are stored, or stored names as ordinary ones."""
        return reversed_hosts(names) if self.is_reversed else names

    @cached_property
    def type(self) -> pa.DataType:
        return TEXT if isinstance(self._parts[0], FrontCoded) else self._parts[0].type

    @cached_property
    def starts(self) -> Array:
        """Each part's first page, and then the number of pages."""
        return np.cumsum([0, *map(len, self._parts)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def take(self, pages: Array) -> pa.Array:
        """The names of these pages."""
        return self.turned(self.take_stored(pages))

    def take_stored(self, pages: Array) -> pa.Array:
        """As they are stored. Arrow's own `take` would first copy all parts into one."""
        if len(self._parts) == 1:
            return _take(self._parts[0], pages)
        owner = (np.searchsorted(self.starts, pages, side="right") - 1).astype(np.uint16)
        order = np.argsort(owner, kind="stable")
        grouped = pages[order]
        ends = np.searchsorted(owner[order], np.arange(len(self.starts)))
        taken = [
            _take(part, grouped[low:high] - start)
            for part, start, (low, high) in zip(self._parts, self.starts, pairwise(ends), strict=False)
        ]
        return pa.concat_arrays(taken).take(pc.inverse_permutation(to_arrow(order)))

    def name(self, page: int) -> int | str:
        return self.take(np.array([page]))[0].as_py()

    def find(self, names: pa.Array) -> Array:
        """The page of each of these names, or -1. They may be of another type than the table's."""
        pages = np.full(len(names), -1)
        asked = np.arange(len(names))  # the rows whose names could be in the table
        if names.type != self.type and self.type != TEXT:
            asked, names = _as_integers(names.cast(TEXT), self.type)
        names = self.turned(names.cast(self.type))
        filled = [index for index, part in enumerate(self._parts) if len(part)]
        firsts = pa.concat_arrays([_take(self._parts[index], np.zeros(1, np.int64)) for index in filled])
        # For each name, the part that would hold it, counted from 1; or 0 if it sorts before them all.
        owners = to_numpy(whole(pc.search_sorted(firsts, names, side="right"))) if len(names) else asked
        for owner in np.flatnonzero(np.bincount(owners.astype(np.int64))[1:]):
            rows = np.flatnonzero(owners == owner + 1)
            places, found = _search(self._parts[filled[owner]], names.take(to_arrow(rows)))
            pages[asked[rows[found]]] = self.starts[filled[owner]] + places[found]
        return pages


def _take(part: Part, rows: Array) -> pa.Array:
    return part.take(rows if isinstance(part, FrontCoded) else to_arrow(rows))


def _search(part: Part, wanted: pa.Array) -> tuple[Array, Array]:
    """For each name, the last row that does not sort after it, and whether that row is the name."""
    if isinstance(part, FrontCoded):
        rows = part.rows_around(wanted)
        places, found = _search(part.take(rows), wanted)
        return rows[places], found
    places = to_numpy(whole(pc.search_sorted(part, wanted, side="right"))).astype(np.int64) - 1
    return places, to_numpy(pc.equal(part.take(to_arrow(places)), wanted))


def _as_integers(names: pa.Array, kind: pa.DataType) -> tuple[Array, pa.Array]:
    """The places and the values of those names that are ordinary integers of this type."""
    places = np.flatnonzero(to_numpy(pc.match_substring_regex(names, _INTEGER)))
    limits = np.iinfo(str(kind))
    values = names.take(to_arrow(places)).cast(pa.decimal128(21))
    least, greatest = texts([str(limits.min), str(limits.max)]).cast(values.type)
    fits = pc.and_(pc.greater_equal(values, least), pc.less_equal(values, greatest))
    return places[to_numpy(fits)], values.filter(fits).cast(kind)
