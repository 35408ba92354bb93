"""The ingest stage's files: each holds a batch of rows as indices into its own dictionary of names.

Where all the input's names are *ids*, small integers that lie close together, chunks hold those instead, packed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.packing import pack, unpack
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.names.encoding import encode, narrowed
from crawlrank.graphs.tables.batch import Batch, CrawlFacts
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.urls import normalized
from crawlrank.pipeline.stages.numbering import (
    RANGE_BYTES,
    AnyNumbering,
    IdNumbering,
    Numbering,
    save_dictionary,
    task_bytes,
)
from crawlrank.pipeline.storage.array_files import Batches
from crawlrank.pipeline.storage.store import Store

TASK_LINKS = 3 << 20
MAX_ID = 2**31 - 1
MAX_SPREAD = 16  # the range of the ids is at most so many times the number of names in the rows
_MAX_SPREAD_BY_BYTE = 8  # the same limit, if a name takes two bytes of a compressed file
_NAME_COLUMNS = "sources", "targets", "listed"


class Chunk(NamedTuple):
    file: str
    rows: int  # not counting captures
    listed: int  # the pages that it names apart from its rows
    captures: int  # rows that say only that a crawler fetched a page, and when
    name_bytes: int
    weighted: bool
    undirected: int  # the number of rows that are links both ways
    has_kinds: bool
    is_crawl: bool  # it has a crawler's facts too
    has_positions: bool
    aliased: bool
    ids: tuple[int, int] | None = None  # the least and the greatest name, if all are integers
    stray: str | None = None  # a name that is no integer, among names that mostly are
    holds_ids: bool = False  # and no dictionary


class LoadedChunk(NamedTuple):
    chunk: Chunk
    pages: Array  # of its dictionary's names, if it has one
    listed: Array  # the pages that it names apart from its rows
    rows: Links  # between pages
    arrays: dict[str, Array]
    captures: slice  # its place among all captures
    facts: CrawlFacts | None


def save_chunk(store: Store, file: str, batch: Batch, normalize: bool, input_bytes: int) -> Chunk | None:
    """It holds ids if its own names could be such. The ingest stage decides about that once it has seen all.

    `input_bytes`, the size of all files, shows at once that very sparse integers will not be close ids.
    """
    rows = batch.rows
    columns = [rows.sources, rows.targets, rows.sources[:0] if batch.pages is None else batch.pages]
    if not pa.types.is_dictionary(rows.sources.type):
        columns = [narrowed(column) for column in columns]
    arrays: dict[str, Any] = {
        "weights": rows.weights,
        "undirected": None if rows.undirected is None else rows.undirected.view(np.uint8),
        "kinds": batch.kinds,
        "times": batch.times,
        "digests": batch.digests,
        "aliases": batch.aliases,
    }
    if batch.facts is not None:
        arrays |= batch.facts._asdict()
    captures = 0 if batch.kinds is None else int(np.count_nonzero(batch.kinds >= crawl.PAGE_CAPTURE))
    chunk = Chunk(
        file=file,
        rows=len(rows.sources) - captures,
        listed=len(columns[2]),
        captures=captures,
        name_bytes=0 if batch.aliases is None else batch.aliases.nbytes,
        weighted=rows.weights is not None,
        undirected=0 if rows.undirected is None else int(np.count_nonzero(rows.undirected)),
        has_kinds=batch.kinds is not None,
        is_crawl=batch.facts is not None,
        has_positions=batch.facts is not None and bool(batch.facts.positions.any()),
        aliased=batch.aliases is not None,
    )
    ids = None if chunk.has_kinds else _integer_range(columns)
    if ids is None or ids[0] < 0 or ids[1] > MAX_ID or ids[1] - ids[0] > _MAX_SPREAD_BY_BYTE * input_bytes:
        return _save_with_dictionary(store, chunk, columns, arrays, normalize)
    packed = [pack(to_numpy(column).astype(np.uint32)) for column in columns]
    store.save(file, **dict(zip(_NAME_COLUMNS, packed, strict=True)), **arrays)
    return chunk._replace(ids=ids, holds_ids=True)


def _save_with_dictionary(
    store: Store, chunk: Chunk, columns: list[pa.Array], arrays: dict[str, Any], normalize: bool
) -> Chunk | None:
    names, codes = encode(columns)
    if not len(names):
        return None
    arrays = arrays | dict(zip(_NAME_COLUMNS, codes, strict=True))
    size = save_dictionary(store, chunk.file, normalized(names) if normalize else names, **arrays)
    return chunk._replace(name_bytes=chunk.name_bytes + size, ids=_integer_range([names]), stray=_stray(names))


def with_dictionary(store: Store, chunk: Chunk) -> Chunk | None:
    """Save a chunk of ids again, under another name, as any other chunk is saved."""
    columns = [to_arrow(ids.astype(np.int64)) for ids in stored_ids(store.load(chunk.file))]
    copy = chunk._replace(file=f"coded-{chunk.file}", holds_ids=False)
    return _save_with_dictionary(store, copy, columns, store.load_columns(chunk.file), normalize=False)


def stored_ids(arrays: dict[str, Array]) -> list[Array]:
    """The sources, the targets and the listed pages of a chunk of ids."""
    return [unpack(arrays[name]) for name in _NAME_COLUMNS]


def id_range(chunks: Sequence[Chunk]) -> tuple[int, int] | None:
    """The least and the greatest name, if all are integers."""
    known = [chunk.ids for chunk in chunks if chunk.ids is not None]
    if not known or len(known) < len(chunks):
        return None
    return min(least for least, _ in known), max(greatest for _, greatest in known)


def are_close_ids(chunks: Sequence[Chunk]) -> bool:
    """Whether all hold ids, and one bitmap is the cheaper way to number them."""
    bounds = id_range(chunks)
    if bounds is None or not all(chunk.holds_ids for chunk in chunks):
        return False
    return bounds[1] - bounds[0] < MAX_SPREAD * sum(2 * chunk.rows + chunk.listed for chunk in chunks)


def _integer_range(columns: list[pa.Array]) -> tuple[int, int] | None:
    if any(column.type != pa.int64() for column in columns):
        return None
    filled = [to_numpy(column) for column in columns if len(column)]
    if not filled:
        return None
    return min(int(values.min()) for values in filled), max(int(values.max()) for values in filled)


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

    @property
    def has_rows(self) -> bool:
        """Or else it only lists pages."""
        return any(chunk.rows or chunk.captures for chunk in self.chunks)

    def load(self, numbering: AnyNumbering) -> Iterator[LoadedChunk]:
        return self._of_ids(numbering) if isinstance(numbering, IdNumbering) else self._of_dictionaries(numbering)

    def _of_ids(self, numbering: IdNumbering) -> Iterator[LoadedChunk]:
        pages_of = numbering.look_up()
        for chunk in self.chunks:
            arrays = self.store.load(chunk.file)
            sources, targets, listed = map(pages_of, stored_ids(arrays))
            rows = Links(sources, targets, arrays.get("weights"))
            yield LoadedChunk(chunk, listed[:0], listed, rows, arrays, slice(0), None)

    def _of_dictionaries(self, numbering: Numbering) -> Iterator[LoadedChunk]:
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
            captures = slice(capture, capture + chunk.captures)
            yield LoadedChunk(chunk, pages[:count], pages[arrays["listed"]], rows, arrays, captures, facts)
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
