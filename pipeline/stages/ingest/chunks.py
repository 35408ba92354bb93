"""The ingest stage's files: each holds a batch of rows as indices into its own dictionary of names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.names.encoding import encode
from crawlrank.graphs.tables.batch import Batch, CrawlFacts
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.urls import normalized
from crawlrank.pipeline.stages.numbering import RANGE_BYTES, Numbering, save_dictionary, task_bytes
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.store import Store

TASK_LINKS = 3 << 20


class Chunk(NamedTuple):
    file: str
    rows: int  # not counting captures
    captures: int  # rows that say only that a crawler fetched a page, and when
    name_bytes: int
    weighted: bool
    undirected: int  # the number of rows that are links both ways
    has_kinds: bool
    is_crawl: bool  # it has a crawler's facts too
    has_positions: bool
    aliased: bool
    ids: tuple[int, int] | None  # the least and the greatest name, if all are integers
    stray: str | None  # a name that is no integer, among names that mostly are


class LoadedChunk(NamedTuple):
    chunk: Chunk
    pages: Array  # of its dictionary's names
    rows: Links  # between pages
    arrays: dict[str, Array]
    captures: slice  # its place among all captures
    facts: CrawlFacts | None


def save_chunk(store: Store, file: str, batch: Batch, normalize: bool) -> Chunk | None:
    rows = batch.rows
    names, codes = encode([rows.sources, rows.targets, *([] if batch.pages is None else [batch.pages])])
    if not len(names):
        return None
    arrays: dict[str, Any] = {
        "sources": codes[0],
        "targets": codes[1],
        "weights": rows.weights,
        "undirected": None if rows.undirected is None else rows.undirected.view(np.uint8),
        "kinds": batch.kinds,
        "times": batch.times,
        "digests": batch.digests,
    }
    if batch.facts is not None:
        arrays |= batch.facts._asdict()
    if batch.aliases is not None:
        arrays |= {"aliased": codes[2], "aliases": batch.aliases}
    size = save_dictionary(store, file, normalized(names) if normalize else names, **arrays)
    captures = 0 if batch.kinds is None else int(np.count_nonzero(batch.kinds >= crawl.PAGE_CAPTURE))
    return Chunk(
        file=file,
        rows=len(codes[0]) - captures,
        captures=captures,
        name_bytes=size + (0 if batch.aliases is None else batch.aliases.nbytes),
        weighted=rows.weights is not None,
        undirected=0 if rows.undirected is None else int(np.count_nonzero(rows.undirected)),
        has_kinds=batch.kinds is not None,
        is_crawl=batch.facts is not None,
        has_positions=batch.facts is not None and bool(batch.facts.positions.any()),
        aliased=batch.aliases is not None,
        ids=(int(to_numpy(names).min()), int(to_numpy(names).max())) if names.type == pa.int64() else None,
        stray=_stray(names),
    )


def _stray(names: pa.Array) -> str | None:
    if names.type != TEXT or not any(name.isdigit() for name in names[:10].to_pylist()):
        return None
    others = np.flatnonzero(~to_numpy(pc.match_substring_regex(names, r"^-?\d+$")))
    return names[others[0]].as_py()[:200] if 0 < 2 * len(others) <= len(names) else None


@dataclass(frozen=True)
class Group:
    """A run of chunks that one task can hold."""

    store: Store
    number: int
    chunks: list[Chunk]
    first_capture: int

    def load(self, numbering: Numbering) -> Iterator[LoadedChunk]:
        pages = numbering.pages_of(self.number)
        capture = self.first_capture
        for chunk in self.chunks:
            saved = Batches(self.store.mapped(chunk.file))
            arrays = saved.arrays()
            columns = saved.columns()
            count = len(columns["names"])
            facts = None
            if chunk.is_crawl:
                facts = CrawlFacts(arrays["positions"], arrays["statuses"], arrays["robots"], columns["titles"])
            rows = Links(arrays["sources"], arrays["targets"], arrays.get("weights")).renumbered(pages)
            yield LoadedChunk(chunk, pages[:count], rows, arrays, slice(capture, capture + chunk.captures), facts)
            pages = pages[count:]
            capture += chunk.captures


def task_links(total: int) -> int:
    return task_bytes(8 * total, 8 * TASK_LINKS) // 8


def grouped(store: Store, chunks: Sequence[Chunk]) -> list[Group]:
    runs: list[list[Chunk]] = []
    rows = size = 0
    most_rows = task_links(sum(chunk.rows for chunk in chunks))
    most_bytes = task_bytes(sum(chunk.name_bytes for chunk in chunks), RANGE_BYTES)
    for chunk in chunks:
        rows += chunk.rows
        size += chunk.name_bytes
        if not runs or rows > most_rows or size > most_bytes:
            runs.append([])
            rows = chunk.rows
            size = chunk.name_bytes
        runs[-1].append(chunk)
    firsts = accumulate((sum(chunk.captures for chunk in run) for run in runs), initial=0)
    return [Group(store, number, run, first) for number, (run, first) in enumerate(zip(runs, firsts, strict=False))]
