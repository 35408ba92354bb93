"""Number the names of many dictionaries in name order, with only a slice of them in memory at once.

It is a sample sort. Samples give the borders of ranges of names; each group of dictionaries is split
into those ranges; each range is merged and sorted, and becomes one part of the name table.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, to_arrow, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.names.encoding import common_type, number
from crawlrank.graphs.names.id_set import IdSet
from crawlrank.pipeline.runs.graph_files import save_name_part
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.storage.store import Store

RANGE_BYTES = 48 << 20  # of names, for one task to sort
SAMPLE_BYTES = 64 << 10  # one name is sampled from every so many bytes
SLICE_BYTES = 256 << 10  # the least that is worth reading from another task's file
SAMPLE = "sample-"  # the prefix of a sample's file
BORDER_LENGTH = 1024
NAME_OVERHEAD = 48  # the bytes that hashing and sorting take for each name, beside its text


@dataclass(frozen=True)
class Numbering:
    exchange: Store
    starts: list[int]  # each range's first page, and then the number of pages

    def pages_of(self, group: int) -> Array:
        """The page of each name in a group's dictionaries, taken end to end."""
        ranges = range(len(self.starts) - 1)
        by_range = [
            self.exchange.load(f"places-{part}", group)["places"] + np.uint32(self.starts[part]) for part in ranges
        ]
        order = self.exchange.load(f"order-{group}")["order"]
        pages = np.empty(len(order), np.uint32)
        pages[order] = np.concatenate(by_range)
        return pages


@dataclass(frozen=True)
class IdNumbering:
    """For chunks that hold ids, and so have no dictionaries to sort."""

    exchange: Store
    starts: list[int]  # the first page of each part of the name table, and then the number of pages
    words: list[int]  # the same borders, in the bitmap
    least: int
    has_gaps: bool

    def id_set(self) -> IdSet:
        return IdSet(self.least, **self.exchange.load("ids"))

    def look_up(self) -> Callable[[Array], Array]:
        """A function from `uint32` ids to their pages, which may overwrite the ids."""
        if self.has_gaps:
            return self.id_set().places
        return lambda ids: np.subtract(ids, np.uint32(self.least), out=ids) if self.least else ids


AnyNumbering = Numbering | IdNumbering


def task_bytes(total: int, least: int) -> int:
    """In a shuffle every task reads a slice from every other. Tasks grow so that the slices do not dwindle."""
    return max(least, math.isqrt(total * min(SLICE_BYTES, least // 64)))


def save_dictionary(store: Store, file: str, names: pa.Array, **arrays: Array | None) -> int:
    """Save names with a sample of them, and any other arrays. Return the memory that numbering them takes."""
    sizes = np.arange(1, len(names) + 1) * NAME_OVERHEAD
    if names.type == TEXT:
        offsets = text_buffers(names)[0]
        sizes += offsets[1:] - offsets[0]
    size = int(sizes[-1]) if len(names) else 0
    drawn = np.searchsorted(sizes, np.arange(min(size, SAMPLE_BYTES) // 2, size, SAMPLE_BYTES))
    # A long name is drawn many times over, so it is cut before it is repeated. Its start serves as a border too.
    places, repeats = np.unique(drawn, return_inverse=True)
    sample = names.take(to_arrow(places))
    if names.type == TEXT:
        sample = pc.utf8_slice_codeunits(sample, 0, BORDER_LENGTH)
    sample = sample.take(to_arrow(repeats))
    if len(names) and names.type != TEXT:  # `common_type` needs the least
        sample = pa.concat_arrays([sample, names.slice(int(to_numpy(names).argmin()), 1)])
    store.save(SAMPLE + file, names=sample)
    store.save(file, names=names, **arrays)
    return size


def number_names(
    job: Job, source: Store, groups: Sequence[Sequence[str]], size: int, exchange: Store, table: Store
) -> Numbering:
    """Number the dictionaries that `source` holds, `size` bytes in all, and write the name table to `table`."""
    ranges = max(math.ceil(size / task_bytes(size, RANGE_BYTES)), min(8, size // (8 << 20)), 1)
    borders = job.call(_borders, source, [file for group in groups for file in group], ranges, doing="sampling names")
    job.map(partial(_split, source, exchange, borders), list(enumerate(groups)), doing="splitting names")
    merge = partial(_merge, exchange, table, len(groups), borders.type)
    counts = job.map(merge, range(len(borders) + 1), doing="sorting names")
    exchange.remove("split")
    return Numbering(exchange, np.cumsum([0, *counts]).tolist())


def _borders(source: Store, files: list[str], ranges: int) -> pa.Array:
    samples = [source.load_columns(SAMPLE + file)["names"] for file in files]
    kind = common_type(samples)
    sample = pa.concat_arrays([each.cast(kind) for each in samples])
    places = np.arange(1, ranges) * len(sample) // ranges
    return sample.take(pc.sort_indices(sample).take(to_arrow(places))).unique()


def _split(source: Store, exchange: Store, borders: pa.Array, task: tuple[int, Sequence[str]]) -> None:
    group, files = task
    names = pa.concat_arrays([source.load_columns(file)["names"].cast(borders.type) for file in files])
    ranges = np.zeros(len(names), np.uint16)
    if len(borders):
        ranges[:] = to_numpy(whole(pc.search_sorted(borders, names, side="right")))
    order = np.argsort(ranges, kind="stable").astype(np.uint32)
    ends = np.cumsum([0, *np.bincount(ranges, minlength=len(borders) + 1)])
    by_range = [{"names": names.take(to_arrow(order[start:stop]))} for start, stop in pairwise(ends)]
    (exchange / "split").save_batches(str(group), by_range)
    exchange.save(f"order-{group}", order=order)


def _merge(exchange: Store, table: Store, groups: int, kind: pa.DataType, part: int) -> int:
    split = exchange / "split"
    names, places = number([split.load_columns(str(group), part)["names"] for group in range(groups)], kind)
    save_name_part(table, part, names)
    exchange.save_batches(f"places-{part}", [{"places": each} for each in places])
    return len(names)
