"""From the names in the files to the pages that the user means.

Names are numbered as they were read. Then each page's latest capture is chosen, redirects are
followed, and the pages that are left are renamed (to a vertex's host, a host or a domain) and
numbered again. Links pass through one look-up table for all of that.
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
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.encoding import encode
from crawlrank.graphs.names.name_table import NameTable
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
from crawlrank.pipeline.stages.numbering import Numbering, number_names, save_dictionary
from crawlrank.pipeline.storage.store import Store

CountedLinks = Iterator[tuple[Links, Counter[str]]]
"""Batches of links between pages, each with the counts of the rows that it left out."""


@dataclass(frozen=True)
class Resolver:
    settings: ModelSettings
    is_crawl: bool
    as_read: Numbering
    work: Store | None  # None where names are pages as they stand
    site_store: Store | None = None  # the graph's folder, if the graph keeps its site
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
    files = [[chunk.file for chunk in group.chunks] for group in groups]
    size = sum(chunk.name_bytes for chunk in chunks)
    is_crawl = any(chunk.is_crawl for chunk in chunks)
    aliased = [group for group in groups if any(chunk.aliased for chunk in group.chunks)]
    if not (aliased or settings.folds or any(chunk.has_kinds for chunk in chunks)):
        numbering = number_names(job, groups[0].store, files, size, work / "read", store)
        return NumberedPages(_graph(store, numbering), Resolver(settings, is_crawl, numbering, None), [])

    as_read = number_names(job, groups[0].store, files, size, work / "read", work)
    keeps_site = settings.keeps_site(is_crawl) and not aliased
    resolver = Resolver(settings, is_crawl, as_read, work, store if keeps_site else None)
    read_graph = _graph(work, as_read)
    if any(chunk.captures for chunk in chunks):
        job.call(_choose_captures, as_read, groups, work, doing="choosing captures")
    notes, model = job.call(_follow, resolver, groups, aliased, read_graph, doing="following redirects")
    if aliased:
        sizes = job.map(partial(_rename_vertices, resolver, work), list(enumerate(aliased)), doing="naming vertices")
    else:
        sizes = job.map(partial(_rename_pages, resolver, work), range(read_graph.name_parts), doing="naming pages")
    renamed = number_names(
        job, work, [[f"renamed-{part}"] for part in range(len(sizes))], sum(sizes), work / "resolved", store
    )
    nodes = job.call(_save_page_map, resolver, read_graph, renamed, len(sizes), doing="renumbering")
    pages = renamed.starts[-1]
    site = None
    if keeps_site and pages:
        site = SiteSizes(
            pages=pages, url_parts=read_graph.name_parts, title_parts=len(groups), blocks=block_count(nodes)
        )
    graph = GraphFiles(store, pages, len(renamed.starts) - 1, settings=settings, is_crawl=is_crawl, site=site)
    graph = replace(graph, reversed_names=bool(aliased))
    return NumberedPages(graph, resolver, notes, model if is_crawl or settings.site else None)


def _graph(store: Store, numbering: Numbering) -> GraphFiles:
    return GraphFiles(store, numbering.starts[-1], len(numbering.starts) - 1)


def _choose_captures(as_read: Numbering, groups: list[Group], work: Store) -> None:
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
    names = _vertex_names(resolver, aliased, graph) if aliased else UrlNames(graph.names())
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


def _vertices(resolver: Resolver, group: Group) -> tuple[Array, list[pa.Array]]:
    """The numbers of a group's vertices, and their hosts by chunk."""
    chunks = [loaded for loaded in group.load(resolver.as_read) if loaded.chunk.aliased]
    numbers = np.concatenate([loaded.pages[loaded.arrays["aliased"]] for loaded in chunks])
    return numbers, [group.store.load_columns(loaded.chunk.file)["aliases"] for loaded in chunks]


def _vertex_names(resolver: Resolver, aliased: list[Group], graph: GraphFiles) -> UrlNames:
    """Raises `InputError` unless each id has exactly one vertex."""
    rows = np.zeros(graph.pages, np.uint32)
    times_named = np.zeros(graph.pages, np.uint32)
    parts: list[pa.Array] = []
    for group in aliased:
        numbers, hosts = _vertices(resolver, group)
        rows[numbers] = sum(map(len, parts)) + np.arange(len(numbers))
        np.add.at(times_named, numbers, np.uint32(1))
        parts += hosts
    if len(wrong := np.flatnonzero(times_named != 1)):
        problem = (
            "in the vertex files twice" if times_named[wrong[0]] else "in none of the vertex files. Is one missing?"
        )
        raise InputError(f"the id {shown(graph.names().name(wrong[0]))} is {problem}")
    return UrlNames(NameTable(parts, is_reversed=True), rows)


def _rename_pages(resolver: Resolver, work: Store, part: int) -> int:
    names = load_name_part(work, part)
    if resolver.site_store:
        site_files.save_urls(resolver.site_store, part, names)
    return _save_renamed(resolver, work, part, np.arange(*resolver.as_read.starts[part : part + 2]), names)


def _rename_vertices(resolver: Resolver, work: Store, task: tuple[int, Group]) -> int:
    part, group = task
    numbers, hosts = _vertices(resolver, group)
    return _save_renamed(resolver, work, part, numbers, reversed_hosts(pa.concat_arrays(hosts)), True)


def _save_renamed(
    resolver: Resolver, work: Store, part: int, numbers: Array, names: pa.Array, reverse: bool = False
) -> int:
    is_page = resolver.saved("destinations")["is_page"][numbers]
    staying, new_names = folded(names.filter(to_arrow(is_page)), resolver.settings)
    dictionary, (codes,) = encode([reversed_hosts(new_names) if reverse else new_names])
    return save_dictionary(work, f"renamed-{part}", dictionary, named=numbers[is_page][staying], codes=codes)


def _save_page_map(resolver: Resolver, read_graph: GraphFiles, renamed: Numbering, parts: int) -> int:
    """Save the look-up table from each name as read to its node. Return the number of a site's nodes."""
    work = read_graph.store
    page_of = np.full(read_graph.pages, DROPPED)
    for part in range(parts):
        arrays = work.load(f"renamed-{part}")
        page_of[arrays["named"]] = renamed.pages_of(part)[arrays["codes"]]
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
