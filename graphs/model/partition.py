"""From rows in memory to names and blocks. It takes the steps of a run's partition stage, with no files between."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.assembly import assembled
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.encoding import common_type, encode, number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site.crawl_rows import CrawlRows
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import check_position_weights
from crawlrank.graphs.site.url_facts import EXISTS, UrlFacts
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.web.crawl import captures_among, latest_captures
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings, ModelSettings
from crawlrank.graphs.web.urls import normalized

BATCH_ROWS = 1 << 21  # the most
THREAD_ROWS = 1 << 17  # the least that is worth a thread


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
    settings: ModelSettings,
    threads: int | None,
) -> BlockGraph:
    """Number the pages and build the blocks, from rows that `batch_of` gives a run at a time, and further `pages`."""
    run = Threads(threads)
    parts = _encode_all(row_count, batch_of, pages, settings, run)
    dictionaries = [part.names for part in parts]
    names, numbers = number(dictionaries, common_type(dictionaries))
    batches = run(lambda index: parts[index].links.renumbered(numbers[index]), range(len(parts)))

    has_kinds = parts[0].batch.kinds is not None
    is_crawl = parts[0].batch.facts is not None
    settings = settings.with_defaults(is_crawl)
    has_positions = any(part.batch.facts is not None and part.batch.facts.positions.any() for part in parts)
    check_position_weights(settings, has_positions, settings.keeps_site(is_crawl))
    masks = [part.batch.rows.undirected for part in parts]
    if all(mask is not None and mask.all() for mask in masks):
        settings = settings.model_copy(update={"undirected": True})
    elif not settings.undirected:
        batches = [links if mask is None else links.mirrored(mask) for links, mask in zip(batches, masks, strict=True)]

    if not has_kinds and not settings.folds:
        if not len(names):
            raise InputError("the graph has no links and no pages")
        blocks = BlockBuilder(len(names), settings, batches[0].weights is not None).build_all(batches, run)
        return BlockGraph(len(names), LabelIndex(NameTable([names]), settings.subset(GraphSettings)), blocks, threads)

    facts = UrlFacts.unknown(len(names))
    facts.mark(EXISTS, numbers[0][parts[0].pages] if has_kinds else slice(None))
    crawl_rows = _crawl_rows(parts, batches) if has_kinds else []
    titles: list[pa.Array] = []
    for rows in crawl_rows:
        titles.append(facts.add_rows(rows, settings, sum(map(len, titles))))
    hyperlinks = [rows.hyperlinks(settings)[0] for rows in crawl_rows] or list(map(Hyperlinks.plain, batches))
    graph = assembled(names, facts, NameTable(titles), hyperlinks, settings, is_crawl, threads, Allocator())
    graph.crawl_settings = settings.subset(CrawlSettings) if has_kinds else None
    return graph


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


def _crawl_rows(parts: list[_Encoded], batches: list[Links]) -> list[CrawlRows]:
    kinds = [part.batch.kinds for part in parts if part.batch.kinds is not None]
    captures = [
        captures_among(links, own_kinds, part.batch.times, part.batch.digests)
        for part, links, own_kinds in zip(parts, batches, kinds, strict=True)
    ]
    chosen = latest_captures(captures)
    starts = list(accumulate((len(each.pages) for each in captures), initial=0))
    return [
        CrawlRows(batches[index], kinds[index], chosen[starts[index] : starts[index + 1]], part.batch.facts)
        for index, part in enumerate(parts)
    ]
