"""The structure of the links alone: components, their periods and closedness, and the bow-tie."""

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
from crawlrank.graphs.structure.components import numbered, strong_labels, tally
from crawlrank.graphs.structure.period import periods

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


def analyze_structure(blocks: Sequence[Block], out_degree: Array, allocate: Allocate, run: Threads) -> GraphStructure:
    inward = Adjacency.inward(blocks, allocate, run)
    outward = inward.reversed(out_degree, allocate, run)
    component, sizes, firsts = numbered(strong_labels(inward, outward))

    def tallied() -> tuple[Array, Array, Array]:
        inner_links, leaks, weak_labels = tally(*inward, component, len(sizes))
        return inner_links, leaks, numbered(weak_labels[component])[0]

    (inner_links, leaks, weak_component), region = run(
        call, [tallied, partial(_bow_tie, inward, outward, component == 0)]
    )
    region[weak_component != weak_component[firsts[0]]] = DISCONNECTED
    cyclic = np.flatnonzero(inner_links)
    return GraphStructure(
        in_degree=np.diff(inward.offsets).view(np.int64),
        out_degree=out_degree,
        component=component,
        weak_component=weak_component,
        region=region,
        number=cyclic,
        first_page=firsts[cyclic],
        size=sizes[cyclic].astype(np.int64),
        links=inner_links[cyclic],
        period=periods(outward, component, firsts[cyclic])[0],
        closed=~leaks[cyclic],
    )


def _bow_tie(inward: Adjacency, outward: Adjacency, core: Array) -> Array:
    """Disconnected pages are left as tendrils."""
    region = np.where(core, np.int32(CORE), np.int32(TENDRIL))
    inward.relabel_reachable(region, core, TENDRIL, IN)
    outward.relabel_reachable(region, core, TENDRIL, OUT)
    outward.relabel_reachable(region, region == IN, TENDRIL, _FED_BY_IN)
    inward.relabel_reachable(region, region == OUT, _FED_BY_IN, TUBE)
    region[region == _FED_BY_IN] = TENDRIL
    return region.astype(np.int8)
