"""Runs of names with one origin, `scheme://host/`. In name order an origin's URLs are neighbours, so runs are few."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.web.urls import hosts

_SLASH = ord("/")


class OriginRuns(NamedTuple):
    starts: Array  # each run's first row of the name table
    sizes: Array
    hosts: pa.Array  # null for a name without one

    @classmethod
    def without_hosts(cls, count: int) -> "OriginRuns":
        """One run of all names."""
        return cls(np.zeros(1, np.int64), np.array([count]), pa.nulls(1, TEXT))

    def by_name(self, by_run: Array) -> Array:
        return np.repeat(by_run, self.sizes)


def origin_runs(names: NameTable, hosts_of: Callable[[pa.Array], pa.Array] = hosts) -> OriginRuns:
    """Integer names make one run, which has no host."""
    if names.type != TEXT:
        return OriginRuns.without_hosts(len(names))
    starts = [np.empty(0, np.int64)]
    run_hosts = [texts([])]
    last_name = texts([])
    for part, first_row in zip(names.parts, names.starts, strict=False):
        rows = _run_starts(*text_buffers(part))
        if len(_run_starts(*text_buffers(pa.concat_arrays([last_name, part[:1]])))) == len(last_name):
            rows = rows[1:]  # the last run goes on in this part
        starts.append(first_row + rows)
        run_hosts.append(hosts_of(part.take(to_arrow(rows))))
        if len(part):
            last_name = part[-1:]
    all_starts = np.concatenate(starts)
    return OriginRuns(all_starts, np.diff(all_starts, append=len(names)), pa.concat_arrays(run_hosts))


def url_hosts(names: pa.Array) -> pa.Array:
    """As `hosts`, but a bare word or host is not taken for one."""
    is_url = to_numpy(pc.match_substring(names, "://"))
    return hosts(names.filter(to_arrow(is_url))).take(to_arrow(np.cumsum(is_url) - 1, is_url))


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
