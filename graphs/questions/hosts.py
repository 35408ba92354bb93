"""Rank by host. Names are sorted, so a host's pages lie in a few runs, and only each run's first name is parsed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.questions.answer import Answer, Columns, counted, largest, table
from crawlrank.graphs.web.urls import hosts

_SLASH = ord("/")


class Hosts(Answer):
    """The pages and the rank of each host. `Ranking.hosts` returns its table `hosts`.

    Attributes
    ----------
    summary : dict
        The numbers of `hosts` and of `pages`.
    hosts : DataFrame
        Best first: `host`, `pages`, `page_share` and `rank`. Pages whose names are not URLs are left out.
    """

    def __init__(self, solution: Solution) -> None:
        names = solution.graph.label_index.names
        starts, run_hosts = _runs(names)
        has_host = to_numpy(run_hosts.is_valid())
        encoded = run_hosts.drop_null().dictionary_encode()
        host_of_run = to_numpy(encoded.indices)
        run_pages = np.diff(starts, append=len(names))
        run_rank = np.add.reduceat(solution.scores, starts)
        self._names = encoded.dictionary
        self._pages = np.bincount(host_of_run, run_pages[has_host]).astype(np.int64)
        self._rank = np.bincount(host_of_run, run_rank[has_host]).astype(np.float64)
        self.summary = {"hosts": len(self._names), "pages": len(names)}

    def sentences(self) -> list[str]:
        count = len(self._names)
        if not count:
            return ["No name is a URL, so there is nothing to group."]
        verb = "is" if count == 1 else "are"
        return [f"There {verb} {counted(count, 'host')}."]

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


def _runs(names: NameTable) -> tuple[Array, pa.Array]:
    """The first page of each run of names, and its host, which is null if the name is not a URL."""
    starts = [np.empty(0, np.int64)]
    run_hosts = [texts([])]
    if names.type == TEXT:
        for part, first_page in zip(names.parts, names.starts, strict=False):
            rows = _run_starts(*text_buffers(part))
            first_names = part.take(to_arrow(rows))
            is_url = to_numpy(pc.match_substring(first_names, "://"))
            url_hosts = hosts(first_names.filter(to_arrow(is_url)))
            starts.append(first_page + rows)
            run_hosts.append(url_hosts.take(to_arrow(np.cumsum(is_url) - 1, is_url)))
    return np.concatenate(starts), pa.concat_arrays(run_hosts)


@kernel
def _run_starts(offsets: Array, data: Array) -> Array:
    """The names that differ from the one before, up to their third slash. One with fewer slashes is its own run."""
    starts = np.empty(len(offsets) - 1, np.int64)
    count = 0
    prefix_start = prefix_length = 0  # of the present run's "scheme://host/"
    for row in range(len(starts)):
        start, end = offsets[row], offsets[row + 1]
        same = 0 < prefix_length <= end - start
        if same:
            for place in range(prefix_length):  # without an early exit, so that it vectorises
                same &= data[prefix_start + place] == data[start + place]
        if not same:
            starts[count] = row
            count += 1
            prefix_start = start
            prefix_length = slashes = 0
            while slashes < 3 and start + prefix_length < end:
                slashes += data[start + prefix_length] == _SLASH
                prefix_length += 1
            if slashes < 3:
                prefix_length = 0
    return starts[:count]
