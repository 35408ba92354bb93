"""Number the names of chunks that all hold ids: each task marks the ids that it sees, and the bitmaps are joined."""

from functools import partial

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.bitmaps import mark
from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.names.id_set import IdSet
from crawlrank.pipeline.runs.graph_files import save_name_part
from crawlrank.pipeline.stages.ingest.chunks import Chunk, id_range, stored_ids
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import IdNumbering
from crawlrank.pipeline.storage.store import Store

PART_NAMES = 1 << 22  # in each part of the name table


def number_ids(job: Job, source: Store, chunks: list[Chunk], exchange: Store) -> IdNumbering:
    """The name table is not written yet."""
    bounds = id_range(chunks)
    assert bounds is not None
    # A list of pages, such as the vertices, often has every id in the range. The links then need not be read.
    if lists := [chunk for chunk in chunks if not chunk.rows]:
        numbering = _numbered(job, source, lists, bounds, exchange)
        if not numbering.has_gaps:
            return numbering
    return _numbered(job, source, chunks, bounds, exchange)


def save_id_names(job: Job, numbering: IdNumbering, table: Store) -> None:
    job.map(partial(_save_part, numbering, table), range(len(numbering.starts) - 1), doing="listing ids")


def _numbered(job: Job, source: Store, chunks: list[Chunk], bounds: tuple[int, int], exchange: Store) -> IdNumbering:
    count = min(len(chunks), job.engine.threads)
    tasks = [(task, chunks[task::count]) for task in range(count)]
    job.map(partial(_mark, source, exchange / "marks", bounds, job.engine.scratch), tasks, doing="finding ids")
    numbering: IdNumbering = job.call(_join, exchange, count, bounds, job.engine.scratch, doing="numbering ids")
    exchange.remove("marks")
    return numbering


def _empty_bitmap(bounds: tuple[int, int], allocator: Allocator) -> Array:
    least, greatest = bounds
    bitmap = allocator.array((greatest - least) // 64 + 1, np.uint64)
    bitmap[:] = 0
    return bitmap


def _mark(
    source: Store, marks: Store, bounds: tuple[int, int], allocator: Allocator, task: tuple[int, list[Chunk]]
) -> None:
    number, chunks = task
    bitmap = _empty_bitmap(bounds, allocator)
    for chunk in chunks:
        for ids in stored_ids(source.load(chunk.file)):
            mark(ids, bounds[0], bitmap)
    marks.save(str(number), bitmap=bitmap)


def _join(exchange: Store, count: int, bounds: tuple[int, int], allocator: Allocator) -> IdNumbering:
    least, greatest = bounds
    bitmap = _empty_bitmap(bounds, allocator)
    for number in range(count):
        bitmap |= (exchange / "marks").load(str(number))["bitmap"]
    found = IdSet.of(least, bitmap)
    exchange.save("ids", bitmap=found.bitmap, before=found.before)
    first_words = np.unique(found.before.searchsorted(np.arange(0, len(found), PART_NAMES, dtype=np.uint32)))
    words = [*first_words.tolist(), len(bitmap)]
    return IdNumbering(exchange, found.before[words].tolist(), words, least, has_gaps=len(found) <= greatest - least)


def _save_part(numbering: IdNumbering, table: Store, part: int) -> None:
    save_name_part(table, part, to_arrow(numbering.id_set().ids(*numbering.words[part : part + 2])))
