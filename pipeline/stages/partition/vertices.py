"""Common Crawl's vertices, which give a reversed host for each id that the links use."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site.destinations import UrlNames
from crawlrank.pipeline.runs.graph_files import GraphFiles, save_name_part
from crawlrank.pipeline.stages.ingest.chunks import Group
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import AnyNumbering
from crawlrank.pipeline.storage.store import Store


class _Run(NamedTuple):
    """Vertices whose numbers count up while their hosts ascend."""

    numbers: range
    first_host: str
    last_host: str


def vertices_of(as_read: AnyNumbering, group: Group) -> tuple[Array, list[pa.Array]]:
    """The numbers of a group's vertices, and their hosts by chunk."""
    chunks = [(loaded.listed, loaded.chunk.file) for loaded in group.load(as_read) if loaded.chunk.aliased]
    numbers = np.concatenate([numbers for numbers, _ in chunks])
    return numbers, [group.store.load_columns(file)["aliases"] for _, file in chunks]


def save_hosts_in_order(job: Job, as_read: AnyNumbering, groups: list[Group], table: Store) -> bool:
    """Write the name table, if the vertices are just that: one for each id, in the order of both ids and hosts.

    Common Crawl's are. Return whether they were.
    """
    runs = job.map(partial(_as_run, as_read), groups, doing="checking vertices")
    if None in runs or runs[0].numbers.start != 0 or runs[-1].numbers.stop != as_read.starts[-1]:
        return False
    for run, following in pairwise(runs):
        if run.numbers.stop != following.numbers.start or run.last_host >= following.first_host:
            return False
    job.map(partial(_save_hosts, as_read, table), list(enumerate(groups)), doing="naming vertices")
    return True


def _as_run(as_read: AnyNumbering, group: Group) -> _Run | None:
    numbers, parts = vertices_of(as_read, group)
    hosts = pa.chunked_array(parts)
    if (np.diff(numbers) != 1).any() or pc.any(pc.greater_equal(hosts[:-1], hosts[1:])).as_py():
        return None
    return _Run(range(int(numbers[0]), int(numbers[-1]) + 1), hosts[0].as_py(), hosts[-1].as_py())


def _save_hosts(as_read: AnyNumbering, table: Store, task: tuple[int, Group]) -> None:
    part, group = task
    save_name_part(table, part, pa.concat_arrays(vertices_of(as_read, group)[1]))


def check_vertices(as_read: AnyNumbering, groups: list[Group], ids: GraphFiles) -> None:
    """Raises `InputError` unless each id has exactly one vertex."""
    times_named = np.zeros(ids.pages, np.uint32)
    for group in groups:
        np.add.at(times_named, vertices_of(as_read, group)[0], np.uint32(1))
    is_wrong = times_named != 1
    if is_wrong.any():
        first = int(is_wrong.argmax())
        problem = "in the vertex files twice" if times_named[first] else "in none of the vertex files. Is one missing?"
        raise InputError(f"the id {shown(ids.names().name(first))} is {problem}")


def vertex_names(as_read: AnyNumbering, groups: list[Group]) -> UrlNames:
    rows = np.zeros(as_read.starts[-1], np.uint32)
    parts: list[pa.Array] = []
    for group in groups:
        numbers, hosts = vertices_of(as_read, group)
        rows[numbers] = sum(map(len, parts)) + np.arange(len(numbers))
        parts += hosts
    return UrlNames(NameTable(parts, is_reversed=True), rows)
