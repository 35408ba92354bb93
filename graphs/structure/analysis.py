"""The structure of the links alone: components, their periods and closedness, and the bow-tie.

igraph searches a graph that is within its budget, and compiled kernels search a larger one. Components are
numbered by their pages alone, so the result does not show which of the two was used.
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
from crawlrank.graphs.structure.components import Components, numbered, strong_labels, tally
from crawlrank.graphs.structure.period import periods, periods_from_levels
from crawlrank.graphs.structure.with_igraph import fits_igraph, search_with_igraph

REGIONS = ("core", "in", "out", "tube", "tendril", "disconnected")
CORE, IN, OUT, TUBE, TENDRIL, DISCONNECTED, _FED_BY_IN = range(7)


class GraphStructure(NamedTuple):
    # By page.
    in_degree: Array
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
            "dangling": int(np.count_nonzero(self.out_degree == 0)),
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

    strong: Components
    # By page.
    out_degree: Array
    weak_component: Array
    region: Array  # with disconnected pages still among the tendrils
    # By strong component.
    inner_links: Array
    leaks: Array
    # By strong component that has inner links.
    period: Array


def analyze_structure(blocks: Sequence[Block], out_degree: Array, allocate: Allocate, run: Threads) -> GraphStructure:
    inward = Adjacency.inward(blocks, allocate, run)
    outward = inward.reversed(out_degree, allocate, run)
    found = _by_igraph(inward, outward) if fits_igraph(inward) else _by_kernels(inward, outward, out_degree, run)

    component, sizes, first_pages = found.strong
    weak_component_of_core = found.weak_component[first_pages[0]]
    found.region[found.weak_component != weak_component_of_core] = DISCONNECTED
    cyclic = np.flatnonzero(found.inner_links)
    return GraphStructure(
        in_degree=inward.degrees(),
        out_degree=found.out_degree,
        component=component,
        weak_component=found.weak_component,
        region=found.region,
        number=cyclic,
        first_page=first_pages[cyclic],
        size=sizes[cyclic].astype(np.int64),
        links=found.inner_links[cyclic],
        period=found.period,
        closed=~found.leaks[cyclic],
    )


def _by_igraph(inward: Adjacency, outward: Adjacency) -> _Findings:
    found = search_with_igraph(inward)
    strong = numbered(found.strong_labels)
    weak_component = numbered(found.weak_labels).of_page
    inner_links, leaks, _ = tally(*inward, strong.of_page, len(strong.sizes))
    region = _bow_tie(inward, outward, strong.of_page == 0)
    period = periods_from_levels(*outward, strong.of_page, len(strong.sizes), found.levels)
    return _Findings(strong, found.out_degree, weak_component, region, inner_links, leaks, period[inner_links > 0])


def _by_kernels(inward: Adjacency, outward: Adjacency, out_degree: Array, run: Threads) -> _Findings:
    strong = numbered(strong_labels(inward, outward))

    def tally_links() -> tuple[Array, Array, Array]:
        inner_links, leaks, weak_labels = tally(*inward, strong.of_page, len(strong.sizes))
        return inner_links, leaks, numbered(weak_labels[strong.of_page]).of_page

    find_regions = partial(_bow_tie, inward, outward, strong.of_page == 0)
    (inner_links, leaks, weak_component), region = run(call, [tally_links, find_regions])  # side by side
    period, _ = periods(outward, strong.of_page, strong.first_pages[inner_links > 0])
    return _Findings(strong, out_degree, weak_component, region, inner_links, leaks, period)


def _bow_tie(inward: Adjacency, outward: Adjacency, core: Array) -> Array:
    """Each page's region around the `core` mask. Disconnected pages are left as tendrils."""
    region = np.where(core, np.int32(CORE), np.int32(TENDRIL))
    inward.relabel_reachable(region, core, TENDRIL, IN)
    outward.relabel_reachable(region, core, TENDRIL, OUT)
    outward.relabel_reachable(region, region == IN, TENDRIL, _FED_BY_IN)
    inward.relabel_reachable(region, region == OUT, _FED_BY_IN, TUBE)
    region[region == _FED_BY_IN] = TENDRIL
    return region.astype(np.int8)
