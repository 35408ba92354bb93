"""From the names in the files to the pages that the user means.

Names are numbered as they were read. Then each page's latest capture is chosen, redirects are
followed, and the pages that are left are renamed (to a vertex's host, a host or a domain) and
numbered again. Links pass through one look-up table for all of that.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.encoding import encode
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.folding import DROPPED, folded, refolded
from crawlrank.graphs.web.redirects import RedirectMap, captures_among, latest_captures
from crawlrank.pipeline.runs.graph_files import GraphFiles, name_file
from crawlrank.pipeline.settings.run_settings import RunSettings
from crawlrank.pipeline.stages.ingest.chunks import Group, LoadedChunk
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.numbering import Numbering, number_names, save_dictionary
from crawlrank.pipeline.storage.store import Store


@dataclass(frozen=True)
class Resolver:
    settings: RunSettings
    as_read: Numbering
    work: Store | None  # None where names are pages as they stand
    loaded: dict[str, dict[str, Array]] = field(default_factory=dict)

    def links(self, loaded: LoadedChunk) -> tuple[Links, Counter[str]]:
        """A chunk's links between the pages that are meant, and the count of its other rows."""
        if self.work is None:
            return loaded.rows, Counter()
        links = loaded.rows
        left_out: Counter[str] = Counter()
        if loaded.chunk.crawled:
            found = self.crawl_rows(loaded)
            links = found.links
            left_out = found.left_out
        links, dropped = refolded(links, self.saved("pages")["pages"], self.settings)
        return links, left_out + dropped

    def crawl_rows(self, loaded: LoadedChunk) -> crawl.CrawlRows:
        chosen = self.saved("captures")["chosen"][loaded.captures] if loaded.chunk.captures else np.empty(0, bool)
        return crawl.sort_rows(loaded.rows, loaded.arrays["kinds"], chosen.view(bool), self.settings)

    def saved(self, name: str) -> dict[str, Array]:
        assert self.work is not None
        if name not in self.loaded:
            self.loaded[name] = self.work.load(name)
        return self.loaded[name]


def number_pages(job: Job, groups: list[Group], work: Store, store: Store) -> tuple[GraphFiles, Resolver, list[str]]:
    """Write the name table to `store`. Also return notes for the user."""
    chunks = [chunk for group in groups for chunk in group.chunks]
    files = [[chunk.file for chunk in group.chunks] for group in groups]
    size = sum(chunk.name_bytes for chunk in chunks)
    aliased = [group for group in groups if any(chunk.aliased for chunk in group.chunks)]
    if not (aliased or job.settings.folds or any(chunk.crawled for chunk in chunks)):
        numbering = number_names(job, groups[0].store, files, size, work / "read", store)
        return _graph(store, numbering), Resolver(job.settings, numbering, None), []

    as_read = number_names(job, groups[0].store, files, size, work / "read", work)
    resolver = Resolver(job.settings, as_read, work)
    read_graph = _graph(work, as_read)
    if any(chunk.captures for chunk in chunks):
        job.call(_choose_captures, as_read, groups, work, doing="choosing captures")
    notes = job.call(_follow, resolver, groups, read_graph, doing="following redirects")
    if aliased:
        sizes = job.map(partial(_rename_vertices, resolver, work), list(enumerate(aliased)), doing="naming vertices")
    else:
        sizes = job.map(partial(_rename_pages, resolver, work), range(read_graph.name_parts), doing="naming pages")
    renamed = number_names(
        job, work, [[f"renamed-{part}"] for part in range(len(sizes))], sum(sizes), work / "resolved", store
    )
    job.call(_save_pages, read_graph, renamed, len(sizes), bool(aliased), doing="renumbering")
    return _graph(store, renamed), resolver, notes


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


def _follow(resolver: Resolver, groups: list[Group], graph: GraphFiles) -> list[str]:
    """Save where each name's redirects end, and which names are pages then."""
    redirects = RedirectMap(graph.pages)
    for group in groups:
        for loaded in group.load(resolver.as_read):
            if loaded.chunk.crawled:
                redirects.add_rows(resolver.crawl_rows(loaded))
            else:
                redirects.add_pages(loaded.pages)
    ends, is_page, looping = redirects.destinations()
    graph.store.save("ends", ends=ends, exists=is_page.view(np.uint8))
    if not looping.any():
        return []
    examples = ", ".join(map(shown, graph.names().take(np.flatnonzero(looping)[:5]).to_pylist()))
    return [f"{np.count_nonzero(looping):,} pages are on a redirect loop, and are not folded: {examples}"]


def _rename_pages(resolver: Resolver, work: Store, part: int) -> int:
    start, stop = resolver.as_read.starts[part : part + 2]
    existing = np.flatnonzero(resolver.saved("ends")["exists"][start:stop])
    names = work.load_columns(name_file(part))["names"].take(to_arrow(existing))
    return _save_renamed(resolver, work, part, start + existing, names)


def _rename_vertices(resolver: Resolver, work: Store, task: tuple[int, Group]) -> int:
    part, group = task
    vertices = [loaded for loaded in group.load(resolver.as_read) if loaded.chunk.aliased]
    names = pa.concat_arrays([group.store.load_columns(loaded.chunk.file)["aliases"] for loaded in vertices])
    return _save_renamed(
        resolver, work, part, np.concatenate([each.pages[each.arrays["aliased"]] for each in vertices]), names
    )


def _save_renamed(resolver: Resolver, work: Store, part: int, numbers: Array, names: pa.Array) -> int:
    staying, new_names = folded(names, resolver.settings)
    dictionary, (codes,) = encode([new_names])
    return save_dictionary(work, f"renamed-{part}", dictionary, named=numbers, staying=staying, codes=codes)


def _save_pages(read_graph: GraphFiles, renamed: Numbering, parts: int, by_vertex: bool) -> None:
    """Save the look-up table from each name as read to its page, or to `DROPPED`."""
    work = read_graph.store
    pages = np.full(read_graph.pages, DROPPED)
    times_named = np.zeros(read_graph.pages, np.uint32)
    for part in range(parts):
        arrays = work.load(f"renamed-{part}")
        pages[arrays["named"][arrays["staying"]]] = renamed.pages_of(part)[arrays["codes"]]
        np.add.at(times_named, arrays["named"], np.uint32(1))
    if by_vertex and len(wrong := np.flatnonzero(times_named != 1)):
        problem = (
            "in the vertex files twice" if times_named[wrong[0]] else "in none of the vertex files. Is one missing?"
        )
        raise InputError(f"the id {shown(read_graph.names().name(wrong[0]))} is {problem}")
    work.save("pages", pages=pages[work.load("ends")["ends"]])
