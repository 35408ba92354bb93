"""From a crawl's URLs and hyperlinks in memory to its graph: the second half of a run's partition stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Links, block_count
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.encoding import number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site import hyperlinks
from crawlrank.graphs.site.destinations import UrlNames, destinations, nodes_of
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED, PageMap
from crawlrank.graphs.site.site import Site, UrlTable
from crawlrank.graphs.site.url_facts import UrlFacts
from crawlrank.graphs.web.folding import folded
from crawlrank.graphs.web.settings import GraphSettings, ModelSettings


def assembled(
    urls: pa.Array,
    facts: UrlFacts,
    titles: NameTable,
    batches: Sequence[Hyperlinks],
    settings: ModelSettings,
    is_crawl: bool,
    threads: int | None,
    allocator: Allocator,
) -> BlockGraph:
    """`settings` must have their defaults filled in. All or none of the batches have weights."""
    run = Threads(threads)
    url_names = NameTable([urls])
    found = destinations(facts, UrlNames(url_names), lambda: batches, settings, is_crawl)
    page_urls = np.flatnonzero(found.is_page)
    staying, new_names = folded(urls.take(to_arrow(page_urls)), settings)
    names, (new_pages,) = number([new_names], new_names.type)
    if not len(names):
        reason = " once level and site are applied" if settings.folds else ""
        raise InputError(f"the graph has no links and no pages{reason}")
    page_of = np.full(len(urls), DROPPED)
    page_of[page_urls[staying]] = new_pages
    page_map = PageMap(nodes_of(found, page_of, len(names)), facts.flags)

    is_weighted = settings.position_weights is not None or any(rows.weights is not None for rows in batches)
    builder = BlockBuilder(len(names), settings, is_weighted, settings.evaporates, allocator)
    site = None
    if settings.keeps_site(is_crawl):
        table = UrlTable.of(facts, found, page_map.nodes)
        sorted_blocks = _sorted_hyperlinks(batches, table, url_names, settings, allocator, run)
        site = Site(settings, is_crawl, len(names), url_names, titles, sorted_blocks, lambda: table)
        site = replace(site, allocator=allocator, threads=threads)
        site.start  # noqa: B018 - a start that is no page is refused now
        batches = list(site.slices())
    links = run(lambda rows: Links(**allocator.kept(page_map.links(rows, settings)[0]._asdict())), batches)
    blocks = builder.build_all(links, run)
    label_index = LabelIndex(NameTable([names]), settings.subset(GraphSettings), site=site)
    return BlockGraph(len(names), label_index, blocks, threads, allocator, is_crawl=is_crawl)


def _sorted_hyperlinks(
    batches: Sequence[Hyperlinks],
    table: UrlTable,
    urls: NameTable,
    settings: ModelSettings,
    allocator: Allocator,
    run: Threads,
) -> list[Hyperlinks]:
    blocks = range(block_count(len(table.node_urls)) + 1)
    quorums = table.quorums(urls)

    def pieces_of(rows: Hyperlinks) -> list[Hyperlinks]:
        rows = hyperlinks.grouped(table.page_map.kept(rows, settings)[0], table.nodes)
        return hyperlinks.cut(Hyperlinks(**allocator.kept(rows._asdict())), table.nodes, blocks)

    pieces = run(pieces_of, batches or [Hyperlinks.empty()])  # by batch, and then by block

    def block(index: int) -> Hyperlinks:
        rows = hyperlinks.sorted_block([batch[index] for batch in pieces], table.nodes, quorums, allocator.array)
        return Hyperlinks(**allocator.kept(rows._asdict()))

    return run(block, blocks[:-1])
