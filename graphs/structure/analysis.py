"""The structure of the links alone: components, their periods and closedness, and the bow-tie.

igraph searches a graph that is within its budget, and compiled kernels search a larger one. If it has many links,
passes over the blocks first settle the giant component, so that only the remainder is copied and searched.
Components are numbered by their pages alone, so the result does not show how it was found.
"""

from collections.abc import Sequence
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.components import ALONE, Components, numbered, strong_labels, tally
from crawlrank.graphs.structure.extraction import Extraction
from crawlrank.graphs.structure.giant import extract_around_giant
from crawlrank.graphs.structure.period import periods, periods_from_levels
from crawlrank.graphs.structure.period_by_blocks import period_by_blocks
from crawlrank.graphs.structure.remainder import LEAVES, SETTLED, Remainder, load_remainder
from crawlrank.graphs.structure.with_igraph import fits_igraph, search_with_igraph
from crawlrank.graphs.structure.workspace import Workspace

REGIONS = ("core", "in", "out", "tube", "tendril", "disconnected")
CORE, IN, OUT, TUBE, TENDRIL, DISCONNECTED, _FED_BY_IN = range(7)


class GraphStructure(NamedTuple):
    # By page.
    in_degree: Array  # `uint32`, or `int64` in a run of format 2
    out_degree: Array
    component: Array
    weak_component: Array
    region: Array  # an index into REGIONS
    # By strong component that holds a cycle.
    number: Array
    first_page: Array
    size: Array
    links: Array
    period: Array
    closed: Array

    def counts(self) -> dict[str, Any]:
        """The figures that a run's summary gives."""
        strong = int(self.component.max()) + 1
        return {
            "nodes": len(self.component),
            "links": int(self.out_degree.sum()),
            "dangling": len(self.component) - int(np.count_nonzero(self.out_degree)),
            "strong_components": strong,
            "weak_components": int(self.weak_component.max()) + 1,
            "lone_pages": strong - len(self.number),
            "traps": int(self.closed.sum()),
            "periodic_components": int(np.count_nonzero(self.period > 1)),
            "irreducible": strong == 1,
            "regions": {name: int(np.count_nonzero(self.region == code)) for code, name in enumerate(REGIONS)},
        }


class _Findings(NamedTuple):
    """What either kind of search gives."""

    strong: Components  # of the pages
    # By node of the remainder.
    component: Array
    weak_labels: Array
    region: Array  # with disconnected pages still among the tendrils
    # By strong component that holds a cycle.
    number: Array
    links: Array
    period: Array
    closed: Array


def analyze_structure(blocks: Sequence[Block], out_degree: Array, allocate: Allocate, run: Threads) -> GraphStructure:
    """Both steps, on this process's threads."""
    workspace = Workspace.in_process(blocks, out_degree, allocate, run.count)
    return finish_structure(workspace, extract_around_giant(workspace, run), run)


def finish_structure(workspace: Workspace, extraction: Extraction | None, run: Threads) -> GraphStructure:
    """The step after `extract_around_giant`: search the remainder, and give each page what was found of its node."""
    allocate = workspace.allocate
    remainder = load_remainder(workspace, extraction)
    inward = remainder.inward
    outward = remainder.outward(allocate, run)
    if extraction is None and fits_igraph(inward.pages, len(inward.neighbours)):
        found, out_degree = _by_igraph(inward, outward)
    else:
        found = _by_kernels(remainder, outward, allocate, run)
        out_degree = workspace.load_out_degree()
    del outward
    if extraction is not None:
        _correct_giant(found, remainder, workspace.load_blocks(), out_degree)

    component, sizes, first_pages = found.strong
    core_node = remainder.nodes_of(first_pages[:1])[0]
    found.region[found.weak_labels != found.weak_labels[core_node]] = DISCONNECTED
    return GraphStructure(
        in_degree=remainder.page_in_degree,
        out_degree=out_degree.astype(remainder.out_degree.dtype, copy=False),
        component=component,
        weak_component=numbered(remainder.by_page(found.weak_labels), allocate).of_page,
        region=remainder.by_page(found.region),
        number=found.number,
        first_page=first_pages[found.number],
        size=sizes[found.number].astype(np.int64),
        links=found.links,
        period=found.period,
        closed=found.closed,
    )


def _by_igraph(inward: Adjacency, outward: Adjacency) -> tuple[_Findings, Array]:
    """The findings, and the out-degrees."""
    found = search_with_igraph(inward)
    strong = numbered(found.strong_labels)
    inner_links, leaks, _ = tally(*inward, strong.of_page, len(strong.sizes))
    region = _bow_tie(inward, outward, strong.of_page == 0)
    period = periods_from_levels(*outward, strong.of_page, len(strong.sizes), found.levels)
    cyclic = np.flatnonzero(inner_links)
    by_component = cyclic, inner_links[cyclic], period[cyclic], ~leaks[cyclic]
    return _Findings(strong, strong.of_page, found.weak_labels, region, *by_component), found.out_degree


def _by_kernels(remainder: Remainder, outward: Adjacency, allocate: Allocate, run: Threads) -> _Findings:
    inward = remainder.inward
    strong, component = _number_components(remainder, strong_labels(inward, outward), allocate)

    def tally_links() -> tuple[Array, Array, Array, Array]:
        inner_links, leaks, weak_labels = tally(*inward, component, len(strong.sizes))
        cyclic = np.flatnonzero(inner_links)
        return cyclic, inner_links[cyclic], ~leaks[cyclic], weak_labels[component]

    find_regions = partial(_bow_tie, inward, outward, component == 0)
    (cyclic, links, closed, weak_labels), region = run(call, [tally_links, find_regions])  # side by side
    period, _ = periods(outward, component, remainder.nodes_of(strong.first_pages[cyclic]))
    return _Findings(strong, component, weak_labels, region, cyclic, links, period, closed)


def _number_components(remainder: Remainder, labels: Array, allocate: Allocate) -> tuple[Components, Array]:
    """From the nodes' strong labels: the pages' components, and each node's."""
    if remainder.node_of_page is None:
        strong = numbered(labels, allocate)
        return strong, strong.of_page
    labels[LEAVES] = ALONE
    strong = numbered(remainder.by_page(labels), allocate)
    component = allocate(len(labels), np.int32)
    component[remainder.node_of_page] = strong.of_page  # any one leaf's component will do for their node
    if not remainder.has_leaves:
        component[LEAVES] = component[SETTLED]
    return strong, component


def _correct_giant(found: _Findings, remainder: Remainder, blocks: Sequence[Block], out_degree: Array) -> None:
    """Contraction keeps all facts but two: the inner links and the period of the settled pages' component."""
    giant = found.component[SETTLED]
    row = np.searchsorted(found.number, giant)
    is_inside = found.strong.of_page == giant
    # The links with no end in the component are the same in both graphs, so they cancel out.
    found.links[row] += _inner_less_outer(remainder.page_in_degree, out_degree, is_inside)
    found.links[row] -= _inner_less_outer(remainder.inward.degrees(), remainder.out_degree, found.component == giant)
    found.period[row] = period_by_blocks(blocks, is_inside)


def _inner_less_outer(in_degree: Array, out_degree: Array, is_inside: Array) -> int:
    """The links with both ends in a set of pages, less those with neither end in it."""
    ends_inside = sum(int(np.einsum("i,i", degree, is_inside, dtype=np.int64)) for degree in (in_degree, out_degree))
    return ends_inside - int(out_degree.sum())


def _bow_tie(inward: Adjacency, outward: Adjacency, core: Array) -> Array:
    """Each page's region around the `core` mask. Disconnected pages are left as tendrils."""
    region = np.where(core, np.int32(CORE), np.int32(TENDRIL))
    inward.relabel_reachable(region, core, TENDRIL, IN)
    outward.relabel_reachable(region, core, TENDRIL, OUT)
    outward.relabel_reachable(region, region == IN, TENDRIL, _FED_BY_IN)
    inward.relabel_reachable(region, region == OUT, _FED_BY_IN, TUBE)
    region[region == _FED_BY_IN] = TENDRIL
    return region.astype(np.int8)
