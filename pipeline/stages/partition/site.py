"""Store a site's hyperlinks, sorted by target, and its click depths. The graph's links are then made from those."""

from collections import Counter
from dataclasses import replace
from functools import partial

from crawlrank.graphs.arrays.threads import thread_count
from crawlrank.graphs.site import hyperlinks
from crawlrank.graphs.site.hyperlinks import Hyperlinks, Quorums
from crawlrank.graphs.site.site import SLICE_ROWS
from crawlrank.pipeline.runs import site_files
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.stages.ingest.chunks import Group
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.partition.resolving import CountedLinks, Resolver
from crawlrank.pipeline.stages.partition.shuffle import LinkSource
from crawlrank.pipeline.storage.store import Store

Slice = tuple[int, int, int]  # a block of hyperlinks, and a range of its rows


def store_site(
    job: Job, graph: GraphFiles, resolver: Resolver, groups: list[Group], parts: list[int], exchange: Store
) -> tuple[list[LinkSource], Counter[str]]:
    """Return the sources of the graph's links, one for each task; and the counts of the rows left out so far.

    `parts` has the first block of each task that sorts, and then the number of blocks.
    """
    is_weighted = any(chunk.weighted for group in groups for chunk in group.chunks)
    routed = exchange / "hyperlinks"
    counts = job.map(partial(_route, resolver, routed, parts, is_weighted), groups, doing="routing hyperlinks")
    sort = partial(_sort, graph, resolver, routed, parts, len(groups))
    block_rows = [rows for part in job.map(sort, range(len(parts) - 1), doing="sorting hyperlinks") for rows in part]
    exchange.remove("hyperlinks")
    job.call(_save_clicks, graph, job.engine.threads, doing="counting clicks")
    return [partial(_links, graph, resolver, slices) for slices in _tasks(block_rows)], sum(counts, Counter[str]())


def _route(resolver: Resolver, exchange: Store, parts: list[int], is_weighted: bool, group: Group) -> Counter[str]:
    page_map = resolver.page_map
    pieces = []
    left_out: Counter[str] = Counter()
    for rows, counts in resolver.hyperlinks(group):
        kept, lost = page_map.kept(rows, resolver.settings)
        pieces.append(kept.with_weights(is_weighted))
        left_out += counts + lost
    routed = hyperlinks.cut(hyperlinks.grouped(Hyperlinks.joined(pieces), page_map.nodes), page_map.nodes, parts)
    exchange.save_batches(str(group.number), [rows._asdict() for rows in routed])
    return left_out


def _sort(
    graph: GraphFiles, resolver: Resolver, exchange: Store, parts: list[int], groups: int, part: int
) -> list[int]:
    """Sort and save a part's blocks. Return the number of rows in each."""
    first, end = parts[part : part + 2]
    nodes = resolver.page_map.nodes
    quorums = Quorums(**resolver.saved("quorums"))
    by_group = [
        hyperlinks.cut(Hyperlinks(**exchange.load(str(group), part)), nodes, range(first, end + 1))
        for group in range(groups)
    ]
    rows = []
    for index in range(first, end):
        pieces = [group[index - first] for group in by_group]
        block = hyperlinks.sorted_block(pieces, nodes, quorums, graph.allocator.array)
        site_files.save_hyperlinks(graph.store, index, block)
        rows.append(len(block.sources))
    return rows


def _save_clicks(graph: GraphFiles, threads: int) -> None:
    site = graph.load(min(threads, thread_count(None))).site
    assert site is not None
    site_files.save_clicks(graph.store, replace(site, load_clicks=None).clicks)


def _tasks(block_rows: list[int]) -> list[list[Slice]]:
    """The hyperlinks in runs of at most twice `SLICE_ROWS`."""
    tasks: list[list[Slice]] = [[]]
    rows = 0
    for block, count in enumerate(block_rows):
        for start in range(0, max(count, 1), SLICE_ROWS):
            if rows >= SLICE_ROWS:
                tasks.append([])
                rows = 0
            stop = min(start + SLICE_ROWS, count)
            tasks[-1].append((block, start, stop))
            rows += stop - start
    return tasks


def _links(graph: GraphFiles, resolver: Resolver, slices: list[Slice]) -> CountedLinks:
    site = graph.load().site
    assert site is not None
    for block, start, stop in slices:
        yield resolver.page_map.links(site.hyperlinks[block].at(slice(start, stop)), resolver.settings)
