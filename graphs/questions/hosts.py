"""Rank by host. Names are sorted, so a host's pages lie in a few runs, and only each run's first name is parsed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, counted, largest, table
from crawlrank.graphs.web.urls import hosts


class Hosts(Answer):
    MAIN = "hosts"

    def __init__(self, solution: Solution) -> None:
        names = solution.graph.label_index.names
        firsts, found = [np.empty(0, np.int64)], [texts([])]
        for part, start in zip(names.parts, names.starts, strict=False) if names.type == TEXT else ():
            rows = _run_starts(*text_buffers(part))
            heads = part.take(to_arrow(rows))
            urls = to_numpy(pc.match_substring(heads, "://"))
            firsts.append(start + rows)
            found.append(hosts(heads.filter(to_arrow(urls))).take(to_arrow(np.cumsum(urls) - 1, urls)))
        starts, named = np.concatenate(firsts), pa.concat_arrays(found)
        known, encoded = to_numpy(named.is_valid()), named.drop_null().dictionary_encode()
        self._names, owner = encoded.dictionary, to_numpy(encoded.indices)
        self._pages = np.bincount(owner, np.diff(starts, append=len(names))[known]).astype(np.int64)
        self._rank = np.bincount(owner, np.add.reduceat(solution.scores, starts)[known]).astype(np.float64)
        self.summary = {"hosts": len(self._names), "pages": len(names)}

    def sentences(self) -> list[str]:
        return [
            f"There {'is' if len(self._names) == 1 else 'are'} {counted(len(self._names), 'host')}."
            if len(self._names)
            else "No name is a URL, so there is nothing to group."
        ]

    @table
    def hosts(self, limit: int | None) -> Columns:
        """Rank by host"""
        rows = largest(self._rank, limit)
        return {
            "host": self._names.take(to_arrow(rows)),
            "pages": self._pages[rows],
            "page_share": self._pages[rows] / self.summary["pages"],
            "rank": self._rank[rows],
        }


@kernel
def _run_starts(offsets: Array, data: Array) -> Array:
    """The names that differ from the one before, up to their third slash."""
    starts, count, head, length = np.empty(len(offsets) - 1, np.int64), 0, 0, 0
    for row in range(len(starts)):
        start, end = offsets[row], offsets[row + 1]
        same = 0 < length <= end - start
        for place in range(length if same else 0):
            same &= data[head + place] == data[start + place]
        if not same:
            starts[count], head, length, slashes = row, start, 0, 0
            count += 1
            while slashes < 3 and start + length < end:
                slashes += data[start + length] == 47
                length += 1
            length *= slashes == 3
    return starts[:count]
