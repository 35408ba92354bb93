"""What a report knows of each page that it can find: its facts, and its leading links."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.flow.neighbours import Neighbours, leading_neighbours
from crawlrank.graphs.site.site import Site

WHOLE_GRAPH_PAGES = 50_000  # a graph of up to so many pages is indexed whole
BEST_PAGES = 10_000  # and of a larger one, so many
MOST_ALIASES = 50_000  # in all
LINKS = 5  # on each side of a page


class PageIndex(NamedTuple):
    """Its entries are the indexed pages and their neighbours, in name order. Links refer to entries, not to pages."""

    graph_pages: int
    damping: float
    # By entry. A link's flow is damping * rank * the link's weight / out_weight, of its source.
    names: pa.Array
    ranks: Array
    out_weights: Array
    # By indexed page, best first.
    entries: Array
    titles: pa.Array | None
    aliases: pa.Array | None  # the other URLs that count as the page, and their titles, a line each
    facts: dict[str, Array]  # -1 stands for unknown
    inward: Neighbours
    outward: Neighbours


def page_index(solution: Solution) -> PageIndex:
    graph = solution.graph
    count = len(graph) if len(graph) <= WHOLE_GRAPH_PAGES else BEST_PAGES
    pages = solution.ranked.order[:count].astype(np.int64)
    inward, outward = leading_neighbours(solution, pages, LINKS)
    is_named = np.zeros(len(graph) + 1, bool)  # the last place takes the -1 of a missing neighbour
    for some in pages, inward.pages, outward.pages:
        is_named[some] = True
    named = np.flatnonzero(is_named[:-1])
    entry_of = np.empty(len(is_named), np.int32)
    entry_of[named] = np.arange(len(named))
    entry_of[-1] = -1
    details = solution.detail_columns(pages)
    titles = details.pop("title", None)
    return PageIndex(
        graph_pages=len(graph),
        damping=solution.settings.damping,
        names=graph.label_index.printable(named).cast(TEXT),
        ranks=solution.scores[named],
        out_weights=graph.outflow.total(named),
        entries=entry_of[pages],
        titles=None if titles is None or titles.null_count == count else titles.cast(TEXT),
        aliases=None if graph.site is None else _aliases(graph.site, pages),
        facts=_facts(solution, pages) | {name: _small_integers(column) for name, column in details.items()},
        inward=inward._replace(pages=entry_of[inward.pages]),
        outward=outward._replace(pages=entry_of[outward.pages]),
    )


def _aliases(site: Site, pages: Array) -> pa.Array | None:
    """Those of the best pages, if there are too many."""
    places = np.full(site.pages + 1, len(pages))  # the last is for all URLs that are no page
    places[pages] = np.arange(len(pages))
    url_places = places.take(site.nodes, mode="clip")
    url_places[site.page_urls] = len(pages)
    urls = np.flatnonzero(url_places < len(pages))
    urls = urls[np.argsort(url_places[urls], kind="stable")[:MOST_ALIASES]]
    if not len(urls):
        return None
    newline = texts(["\n"])[0]
    names = site.urls.take(urls).cast(TEXT)
    lines = pc.binary_join_element_wise(names, site.titles_of(urls).cast(TEXT), newline, null_handling="skip")
    ends = np.searchsorted(url_places[urls], np.arange(len(pages) + 1))
    return pc.binary_join(pa.LargeListArray.from_arrays(to_arrow(ends), lines), newline)


def _facts(solution: Solution, pages: Array) -> dict[str, Array]:
    graph = solution.graph
    evaporating = graph.outflow.evaporating
    facts: dict[str, Array] = {
        "in_degree": graph.structure.in_degree[pages].astype(np.uint32),
        "out_degree": graph.structure.out_degree[pages].astype(np.uint32),
        "region": graph.structure.region[pages].astype(np.uint8),
        "teleport": _teleported(solution, pages),
        "evaporating": np.zeros(len(pages)) if evaporating is None else evaporating[pages],
    }
    if solution.details.is_known:
        facts["state"] = solution.details.states[pages]
    return facts


def _teleported(solution: Solution, pages: Array) -> Array:
    """The rank that jumps to these pages. Without seeds, that is the same for all."""
    if not solution.is_seeded:
        return solution.jumps.jump(solution.unlinked, slice(0, 1)).repeat(len(pages))
    return solution.jumps.jump(solution.unlinked, slice(0, len(solution.graph)))[pages]


def _small_integers(column: pa.Array) -> Array:
    values = np.full(len(column), -1, np.int32)
    values[to_numpy(column.is_valid())] = np.round(to_numpy(column.drop_null()).astype(np.float64))
    return values
