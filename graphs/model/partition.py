"""From rows in memory to names and blocks. It takes the steps of a run's partition stage, with no files between."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block, Links
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.names.encoding import common_type, encode, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.folding import DROPPED, folded, refolded
from crawlrank.graphs.web.redirects import Destinations, RedirectMap, captures_among, latest_captures
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings
from crawlrank.graphs.web.urls import normalized

BATCH_ROWS = 1 << 21  # the most
THREAD_ROWS = 1 << 17  # the least that is worth a thread


class Partitioned(NamedTuple):
    names: NameTable
    blocks: list[Block]
    settings: GraphSettings  # as given, but undirected if all rows say so
    is_crawl: bool  # the crawl settings applied to it


class _Encoded(NamedTuple):
    """A batch as indices into a dictionary of its own names."""

    batch: Batch
    names: pa.Array
    links: Links
    pages: Array  # that were listed


def partition(
    row_count: int,
    batch_of: Callable[[slice], Batch],
    pages: pa.Array | None,
    settings: GraphSettings,
    crawl_settings: CrawlSettings,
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
        batches = [links if mask is None else links.mirrored(mask) for links, mask in zip(batches, masks, strict=True)]

    destinations = None
    is_crawl = parts[0].batch.kinds is not None
    if is_crawl:
        redirects = RedirectMap(len(names))
        redirects.add_pages(numbers[0][parts[0].pages])
        batches = _crawled_links(parts, batches, crawl_settings, redirects)
        destinations = redirects.destinations()
    if is_crawl or settings.folds:
        names, page_of = _pages_meant(names, destinations, settings)
        batches = run(lambda links: refolded(links, page_of, settings)[0], batches)
    if not len(names):
        reason = " once level and site are applied" if settings.folds else ""
        raise InputError(f"the graph has no links and no pages{reason}")

    is_weighted = parts[0].links.weights is not None
    builder = BlockBuilder(len(names), settings, is_weighted, is_crawl and crawl_settings.nofollow == "evaporate")
    return Partitioned(NameTable([names]), builder.build_all(batches, run), settings, is_crawl)


def _pages_meant(names: pa.Array, destinations: Destinations | None, settings: GraphSettings) -> tuple[pa.Array, Array]:
    """The pages that are left after redirects, `level` and `site`; and the page of each name, or `DROPPED`."""
    existing = np.arange(len(names)) if destinations is None else np.flatnonzero(destinations.is_page)
    staying, new_names = folded(names.take(to_arrow(existing)), settings)
    page_names, (new_pages,) = number([new_names], new_names.type)
    page_of = np.full(len(names), DROPPED)
    page_of[existing[staying]] = new_pages
    return page_names, page_of if destinations is None else page_of[destinations.ends]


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
