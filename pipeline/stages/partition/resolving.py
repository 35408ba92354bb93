"""From the names in the files to the pages that the user means.

Names are numbered as they were read. Then each page's latest capture is chosen, redirects are
followed, and the pages that are left are renamed (to a vertex's host, a host or a domain) and
numbered again. Links pass through one look-up table for all of that, unless it would change nothing.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links, block_count
from crawlrank.graphs.errors import shown
from crawlrank.graphs.names.encoding import encode
from crawlrank.graphs.names.reversal import reversed_hosts
from crawlrank.graphs.site.crawl_rows import CrawlRows
from crawlrank.graphs.site.destinations import Destinations, UrlNames, destinations, model_counts, nodes_of
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED, PageMap
from crawlrank.graphs.site.site import UrlTable
from crawlrank.graphs.site.url_facts import EXISTS, OUTSIDE, UrlFacts
from crawlrank.graphs.web.crawl import captures_among, latest_captures
from crawlrank.graphs.web.folding import folded
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.pipeline.runs import site_files
from crawlrank.pipeline.runs.graph_files import GraphFiles, load_name_part
from crawlrank.pipeline.runs.metadata import SiteSizes
from crawlrank.pipeline.stages.ingest.chunks import Group, LoadedChunk
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import AnyNumbering, IdNumbering, Numbering, number_names, save_dictionary
from crawlrank.pipeline.stages.partition.ids import number_ids, save_id_names
from crawlrank.pipeline.stages.partition.vertices import check_vertices, save_hosts_in_order, vertex_names, vertices_of
from crawlrank.pipeline.storage.store import Store

CountedLinks = Iterator[tuple[Links, Counter[str]]]
"""Batches of links between pages, each with the counts of the rows that it left out."""


@dataclass(frozen=True)
class Resolver:
    settings: ModelSettings
    is_crawl: bool
    as_read: AnyNumbering
    work: Store | None  # None where names are pages as they stand
    site_store: Store | None = None  # the graph's folder, if the graph keeps its site
    follows: bool = True  # some names may count as others, or lie outside; not so for vertices without a `site`
    loaded: dict[str, dict[str, Array]] = field(default_factory=dict)

    def links(self, group: Group) -> CountedLinks:
        if self.work is None:
            yield from ((self._rows(loaded), Counter()) for loaded in group.load(self.as_read))
            return
        for rows, left_out in self.hyperlinks(group):
            links, dropped = self.page_map.links(rows, self.settings)
            yield links, left_out + dropped

    def hyperlinks(self, group: Group) -> Iterator[tuple[Hyperlinks, Counter[str]]]:
        """Each chunk's links between names as they were read, and the counts of its other rows."""
        for loaded in group.load(self.as_read):
            if loaded.chunk.has_kinds:
                yield self.crawl_rows(loaded).hyperlinks(self.settings)
            else:
                yield Hyperlinks.plain(self._rows(loaded)), Counter()

    def _rows(self, loaded: LoadedChunk) -> Links:
        """Among directed rows, an undirected one gives a row each way."""
        if loaded.chunk.undirected and not self.settings.undirected:
            return loaded.rows.mirrored(loaded.arrays["undirected"].view(bool))
        return loaded.rows

    def crawl_rows(self, loaded: LoadedChunk) -> CrawlRows:
        chosen = self.saved("captures")["chosen"][loaded.captures] if loaded.chunk.captures else np.empty(0, bool)
        return CrawlRows(loaded.rows, loaded.arrays["kinds"], chosen.view(bool), loaded.facts)

    @property
    def page_map(self) -> PageMap:
        return PageMap(**self.saved("page_map"))

    def saved(self, name: str) -> dict[str, Array]:
        assert self.work is not None
        if name not in self.loaded:
            self.loaded[name] = self.work.load(name)
        return self.loaded[name]


class NumberedPages(NamedTuple):
    graph: GraphFiles
    resolver: Resolver
    notes: list[str]
    model: dict[str, int] | None = None  # see `model_counts`


def number_pages(job: Job, settings: ModelSettings, groups: list[Group], work: Store, store: Store) -> NumberedPages:
    """Write the name table to `store`, and the site's URLs if the graph keeps them."""
    chunks = [chunk for group in groups for chunk in group.chunks]
    is_crawl = any(chunk.is_crawl for chunk in chunks)
    has_kinds = any(chunk.has_kinds for chunk in chunks)
    aliased = [group for group in groups if any(chunk.aliased for chunk in group.chunks)]
    are_pages_as_read = not (aliased or settings.folds or has_kinds)
    table = store if are_pages_as_read else work

    as_read: AnyNumbering
    if chunks[0].holds_ids:
        as_read = number_ids(job, groups[0].store, chunks, work / "read")
    else:
        files = [[chunk.file for chunk in group.chunks] for group in groups]
        size = sum(chunk.name_bytes for chunk in chunks)
        as_read = number_names(job, groups[0].store, files, size, work / "read", table)
    unchanged = Resolver(settings, is_crawl, as_read, None)
    if aliased and not (settings.folds or has_kinds) and save_hosts_in_order(job, as_read, aliased, store):
        return NumberedPages(GraphFiles(store, as_read.starts[-1], len(aliased), reversed_names=True), unchanged, [])
    if isinstance(as_read, IdNumbering):
        save_id_names(job, as_read, table)
    if are_pages_as_read:
        return NumberedPages(_graph(store, as_read), unchanged, [])

    keeps_site = settings.keeps_site(is_crawl) and not aliased
    follows = not aliased or has_kinds or settings.site is not None
    resolver = Resolver(settings, is_crawl, as_read, work, store if keeps_site else None, follows)
    return _resolved(job, resolver, groups, aliased, _graph(work, as_read), store)


def _resolved(
    job: Job, resolver: Resolver, groups: list[Group], aliased: list[Group], read_graph: GraphFiles, store: Store
) -> NumberedPages:
    work = read_graph.store
    if aliased:
        job.call(check_vertices, resolver.as_read, aliased, read_graph, doing="checking vertices")
    if any(chunk.captures for group in groups for chunk in group.chunks):
        job.call(_choose_captures, resolver.as_read, groups, work, doing="choosing captures")
    notes: list[str] = []
    model = None
    if resolver.follows:
        notes, model = job.call(_follow, resolver, groups, aliased, read_graph, doing="following redirects")
    if aliased:
        sizes = job.map(partial(_rename_vertices, resolver, work), list(enumerate(aliased)), doing="naming vertices")
    else:
        sizes = job.map(partial(_rename_pages, resolver, work), range(read_graph.name_parts), doing="naming pages")
    files = [[str(part)] for part in range(len(sizes))]
    renamed = number_names(job, work / "renamed", files, sum(sizes), work / "resolved", store)
    nodes = job.call(_save_page_map, resolver, read_graph, renamed, len(sizes), doing="renumbering")
    for name in "renamed", "resolved", "facts", "destinations":
        work.remove(name)

    settings = resolver.settings
    graph = replace(_graph(store, renamed), settings=settings, is_crawl=resolver.is_crawl, reversed_names=bool(aliased))
    if resolver.site_store and graph.pages:
        site = SiteSizes(
            pages=graph.pages, url_parts=read_graph.name_parts, title_parts=len(groups), blocks=block_count(nodes)
        )
        graph = replace(graph, site=site)
    return NumberedPages(graph, resolver, notes, model if resolver.is_crawl or settings.site else None)


def _graph(store: Store, numbering: AnyNumbering) -> GraphFiles:
    return GraphFiles(store, numbering.starts[-1], len(numbering.starts) - 1)


def _choose_captures(as_read: AnyNumbering, groups: list[Group], work: Store) -> None:
    batches = [
        captures_among(loaded.rows, loaded.arrays["kinds"], loaded.arrays["times"], loaded.arrays["digests"])
        for group in groups
        for loaded in group.load(as_read)
        if loaded.chunk.captures
    ]
    work.save("captures", chosen=latest_captures(batches).view(np.uint8))


def _follow(
    resolver: Resolver, groups: list[Group], aliased: list[Group], graph: GraphFiles
) -> tuple[list[str], dict[str, int]]:
    """Save each name's facts, what it counts as, and which names are pages then. Return notes, and `model_counts`."""

    def all_hyperlinks() -> Iterator[Hyperlinks]:
        return (rows for group in groups for rows, _ in resolver.hyperlinks(group))

    facts = _gathered_facts(resolver, groups, graph.pages)
    names = vertex_names(resolver.as_read, aliased) if aliased else UrlNames(graph.names())
    found = destinations(facts, names, all_hyperlinks, resolver.settings, resolver.is_crawl)
    graph.store.save("facts", **facts._asdict())
    graph.store.save("destinations", **found._asdict())
    notes = []
    if len(looping := np.flatnonzero(found.is_on_loop)):
        examples = ", ".join(map(shown, names.take(looping[:5]).to_pylist()))
        notes.append(f"{len(looping):,} URLs are on a loop of redirects or canonicals, and are not folded: {examples}")
    if resolver.is_crawl and len(listed := _listed_outside(resolver, groups, facts)):
        example = shown(names.take(listed[:1])[0].as_py())
        notes.append(f"listed pages that are outside the site are left out: {len(listed):,}, such as {example}")
    return notes, model_counts(facts, found)


def _listed_outside(resolver: Resolver, groups: list[Group], facts: UrlFacts) -> Array:
    """The URLs of `nodes` that do not become pages. A list's chunks are those without rows."""
    with_lists = [group for group in groups if any(not chunk.rows and not chunk.has_kinds for chunk in group.chunks)]
    chunks = (loaded for group in with_lists for loaded in group.load(resolver.as_read))
    listed = [loaded.pages for loaded in chunks if not loaded.chunk.rows and not loaded.chunk.has_kinds]
    if not listed or resolver.settings.outside == "keep":
        return np.empty(0, np.int64)
    urls = np.unique(np.concatenate(listed))
    return urls[facts.has(OUTSIDE, urls)]


def _gathered_facts(resolver: Resolver, groups: list[Group], urls: int) -> UrlFacts:
    """A group's titles are saved as one part, if the graph keeps them."""
    facts = UrlFacts.unknown(urls)
    if isinstance(resolver.as_read, IdNumbering):  # there are neither dictionaries nor a crawler's rows
        facts.mark(EXISTS, slice(None))
    title_count = 0
    for group in groups:
        titles = [texts([])]
        for loaded in group.load(resolver.as_read):
            if loaded.chunk.has_kinds:
                titles.append(facts.add_rows(resolver.crawl_rows(loaded), resolver.settings, title_count))
                title_count += len(titles[-1])
            else:
                facts.mark(EXISTS, loaded.pages)
                if resolver.is_crawl:
                    facts.add_links(Hyperlinks.plain(loaded.rows), resolver.settings)
        if resolver.site_store:
            site_files.save_titles(resolver.site_store, group.number, pa.concat_arrays(titles))
    return facts


def _rename_pages(resolver: Resolver, work: Store, part: int) -> int:
    names = load_name_part(work, part)
    if resolver.site_store:
        site_files.save_urls(resolver.site_store, part, names)
    numbers = np.arange(*resolver.as_read.starts[part : part + 2])
    return _save_renamed(work, part, *_renamed(resolver, numbers, names))


def _rename_vertices(resolver: Resolver, work: Store, task: tuple[int, Group]) -> int:
    part, group = task
    numbers, hosts = vertices_of(resolver.as_read, group)
    numbers, new_hosts = _renamed(resolver, numbers, reversed_hosts(pa.concat_arrays(hosts)))
    return _save_renamed(work, part, numbers, reversed_hosts(new_hosts))


def _renamed(resolver: Resolver, numbers: Array, names: pa.Array) -> tuple[Array, pa.Array]:
    """Those that have a page, and the name of each one's page."""
    if resolver.follows:
        is_page = resolver.saved("destinations")["is_page"][numbers]
        numbers = numbers[is_page]
        names = names.filter(to_arrow(is_page))
    staying, new_names = folded(names, resolver.settings)
    return numbers[staying], new_names


def _save_renamed(work: Store, part: int, numbers: Array, names: pa.Array) -> int:
    dictionary, (codes,) = encode([names])
    return save_dictionary(work / "renamed", str(part), dictionary, named=numbers, codes=codes)


def _save_page_map(resolver: Resolver, read_graph: GraphFiles, renamed: Numbering, parts: int) -> int:
    """Save the look-up table from each name as read to its node. Return the number of a site's nodes."""
    work = read_graph.store
    page_of = np.full(read_graph.pages, DROPPED)
    for part in range(parts):
        arrays = (work / "renamed").load(str(part))
        page_of[arrays["named"]] = renamed.pages_of(part)[arrays["codes"]]
    if not resolver.follows:
        work.save("page_map", nodes=page_of, flags=np.zeros(len(page_of), np.uint8))
        return 0
    found = Destinations(**work.load("destinations"))
    facts = UrlFacts(**work.load("facts"))
    nodes = nodes_of(found, page_of, renamed.starts[-1])
    work.save("page_map", nodes=nodes, flags=facts.flags)
    if resolver.site_store is None:
        return 0
    table = UrlTable.of(facts, found, nodes)
    site_files.save_url_table(resolver.site_store, table)
    work.save("quorums", **table.quorums(read_graph.names())._asdict())
    return len(table.node_urls)
