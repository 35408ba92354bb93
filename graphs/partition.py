"""The partition stage, in one process."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs import crawl
from crawlrank.graphs.blocks import Block, Links, block_count, build, cut, evaporated, kept_block, mirrored, route
from crawlrank.graphs.columns import to_arrow
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.folding import DROPPED, folded, refolded
from crawlrank.graphs.kernel import Array, Room
from crawlrank.graphs.name_table import NameTable
from crawlrank.graphs.names import common_type, encode, number
from crawlrank.graphs.redirects import RedirectMap, captures_among, latest_captures
from crawlrank.graphs.settings import CrawlSettings, GraphSettings
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.threads import Map, Threads
from crawlrank.graphs.urls import normalized

BATCH_ROWS = 1 << 21  # the most
THREAD_ROWS = 1 << 17  # the least that is worth a thread


class PartitionSettings(GraphSettings, CrawlSettings):
    pass


class Partitioned(NamedTuple):
    names: NameTable
    blocks: list[Block]
    settings: PartitionSettings  # undirected, if all rows say so


@dataclass
class _Encoded:
    """A batch as indices into a dictionary of its own names."""

    batch: Batch
    names: pa.Array
    links: Links
    pages: Array  # that were listed


def partition(
    row_count: int,
    batch_of: Callable[[slice], Batch],
    pages: pa.Array | None,
    settings: PartitionSettings,
    run: Threads,
) -> Partitioned:
    """Number the pages and build the blocks, from rows that `batch_of` gives a run at a time, and further `pages`."""
    parts = _encode_all(row_count, batch_of, pages, settings, run)
    dictionaries = [part.names for part in parts]
    names, numbers = number(dictionaries, common_type(dictionaries))
    batches = run(lambda index: parts[index].links.renumbered(numbers[index]), range(len(parts)))

    masks = [part.batch.rows.undirected for part in parts]
    if all(mask is not None and mask.all() for mask in masks):
        settings = settings.model_copy(update={"undirected": True})
    elif not settings.undirected:
        batches = [links if mask is None else mirrored(links, mask) for links, mask in zip(batches, masks, strict=True)]

    is_crawl = parts[0].batch.kinds is not None
    if is_crawl or settings.folds:
        ends = existing = np.arange(len(names))
        if is_crawl:
            redirects = RedirectMap(len(names))
            redirects.add_pages(numbers[0][parts[0].pages])
            batches = _crawled_links(parts, batches, settings, redirects)
            ends, is_page, _ = redirects.destinations()
            existing = np.flatnonzero(is_page)
        new_pages = np.full(len(names), DROPPED)
        staying, new_names = folded(names.take(to_arrow(existing)), settings)
        names, (new_pages[existing[staying]],) = number([new_names], new_names.type)
        page_of = new_pages[ends]
        batches = run(lambda links: refolded(links, page_of, settings)[0], batches)
    if not len(names):
        raise InputError(f"the graph has no links and no pages{' once level and site are applied' * settings.folds}")

    borders = range(block_count(len(names)) + 1)
    pieces = run(lambda links: cut(route(links, len(names), settings)[0], borders), batches)
    blocks = run(lambda index: build(index, len(names), [each[index] for each in pieces], settings)[0], borders[:-1])
    if is_crawl and settings.nofollow == "evaporate":
        blocks = [evaporated(block, parts[0].links.weights is not None, np.empty) for block in blocks]
    return Partitioned(NameTable([names]), blocks, settings)


def _encode_all(
    row_count: int, batch_of: Callable[[slice], Batch], pages: pa.Array | None, settings: GraphSettings, run: Threads
) -> list[_Encoded]:
    count = max(row_count, 1)
    batches_each = -(-count // (run.count * BATCH_ROWS))  # so that every thread gets a like share
    step = max(-(-count // (run.count * batches_each)), THREAD_ROWS)

    def encoded(start: int) -> _Encoded | InputError:
        try:
            batch = batch_of(slice(start, start + step))
        except InputError as error:
            return error
        listed = [pages] if start == 0 and pages is not None else []
        names, codes = encode([batch.rows.sources, batch.rows.targets, *listed])
        links = Links(codes[0], codes[1], batch.rows.weights)
        names = normalized(names) if settings.normalize_urls else names
        return _Encoded(batch, names, links, codes[2] if listed else codes[0][:0])

    parts = run(encoded, range(0, count, step))
    for part in parts:
        if isinstance(part, InputError):  # raised here, so that the first bad row is named whatever the threads' timing
            raise part
    return parts


def _crawled_links(
    parts: list[_Encoded], batches: list[Links], settings: CrawlSettings, redirects: RedirectMap
) -> list[Links]:
    """The links among a crawler's rows, by each page's latest capture. The other rows are entered in `redirects`."""
    kinds = [part.batch.kinds for part in parts if part.batch.kinds is not None]
    captures = [
        captures_among(links, own_kinds, part.batch.times, part.batch.digests)
        for part, links, own_kinds in zip(parts, batches, kinds, strict=True)
    ]
    chosen = latest_captures(captures)
    starts = list(accumulate((len(each.pages) for each in captures), initial=0))
    links = []
    for index in range(len(parts)):
        rows = crawl.sort_rows(batches[index], kinds[index], chosen[starts[index] : starts[index + 1]], settings)
        redirects.add_rows(rows)
        links.append(rows.links)
    return links


def assembled(
    batches: Iterable[Links], pages: int, settings: GraphSettings, weighted: bool, run: Map, room: Room
) -> list[Block]:
    """Blocks from links between numbered pages, which arrive a batch at a time."""
    blocks, nothing = range(block_count(pages) + 1), np.empty(0, np.uint32)
    routed = (
        route(links, pages, settings)[0]
        for links in chain(batches, [Links(nothing, nothing, np.empty(0) if weighted else None)])
    )
    pieces = [cut(Links(**room.kept(links._asdict())), blocks) for links in routed]
    return run(lambda index: kept_block(index, pages, [batch[index] for batch in pieces], settings, room), blocks[:-1])
