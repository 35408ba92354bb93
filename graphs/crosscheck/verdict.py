"""Compare a run's scores and structure with NetworkX's, on a sample.

Every call names the backend `networkx`. crawlrank is a backend too, and if it had priority it would check itself.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, NoReturn

import networkx as nx
import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.crosscheck.sample import PageSample
from crawlrank.graphs.errors import CheckError, shown
from crawlrank.graphs.rank.bound import UNIT, steps_needed
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.structure.analysis import GraphStructure

PageName = Callable[[int], int | str]


class Verdict(NamedTuple):
    passed: bool
    pages: int  # in the sample
    whole_graph: bool
    rank_covered: float  # the sampled pages' share of all rank
    difference: float  # the L1 distance of their scores from NetworkX's
    allowed: float  # the most that the two error bounds can explain
    whole_components: int  # with a cycle, that lie wholly in the sample


def judge(
    sample: PageSample, structure: GraphStructure, scores: Array, jumps: JumpModel, error_bound: float, name: PageName
) -> Verdict:
    """Raise `CheckError` unless NetworkX agrees."""
    subgraph = nx.DiGraph()
    subgraph.add_nodes_from(range(len(sample.pages)))
    subgraph.add_weighted_edges_from((*pair, weight) for pair, weight in sample.weights.items())

    def fail(place: int, what: str) -> NoReturn:
        raise CheckError(f"the cross-check with NetworkX failed at page {shown(name(sample.pages[place]))}: {what}")

    whole_components = _check_structure(subgraph, sample, structure, fail)
    ours = scores[sample.pages]
    theirs, their_bound = _scores(subgraph, sample, jumps, error_bound)
    errors = np.abs(ours - theirs * ours.sum())
    difference = float(errors.sum())
    allowed = 2 * (error_bound + their_bound) + 1e-12
    if not difference <= allowed:
        fail(int(errors.argmax()), f"sampled scores differ by {difference:.2e} in all, and {allowed:.2e} is allowed")
    if not abs(scores.sum() - 1) <= allowed:
        raise CheckError(f"the cross-check failed: the scores total {float(scores.sum())!r}, not 1")
    return Verdict(
        passed=True,
        pages=len(ours),
        whole_graph=len(ours) == len(scores),
        rank_covered=float(ours.sum()),
        difference=difference,
        allowed=allowed,
        whole_components=whole_components,
    )


def _scores(subgraph: nx.DiGraph, sample: PageSample, jumps: JumpModel, error_bound: float) -> tuple[Array, float]:
    """The sample's scores by NetworkX, scaled to total 1, and the L1 error that it may leave in them.

    The rest of the graph becomes one sink. What the sample gets from it, and by jumps, is the
    personalization. The sample's true scores are then proportional to this small chain's.
    """
    size = len(sample.pages)
    damping = jumps.damping
    arriving = damping * sample.entering_flow
    for first in np.unique(sample.pages // BLOCK) * BLOCK:
        places = slice(*np.searchsorted(sample.pages, (first, first + BLOCK)))
        arriving[places] += jumps.jump(sample.unlinked, slice(first, first + BLOCK))[sample.pages[places] - first]
    if not arriving.any():
        return arriving, 0.0
    sink = size
    subgraph.add_weighted_edges_from(
        (place, sink, weight) for place, weight in enumerate(sample.leaving_weight.tolist()) if weight
    )
    ranks, their_bound = _networkx_ranks(subgraph, damping, arriving, min(error_bound, 1e-9) / 100)
    theirs = np.array([ranks[place] for place in range(size)])
    return theirs / theirs.sum(), their_bound / theirs.sum()


def _networkx_ranks(
    subgraph: nx.DiGraph, damping: float, arriving: Array, wanted: float
) -> tuple[dict[int, float], float]:
    """NetworkX's PageRank, as near to the `wanted` error as its rounding lets it come, and the error that it may have.

    It stops on the measured change, which rounding can keep up on a periodic graph (see `rank.bound`).
    A step usually rounds by a few units, but its sums are plain, so at a hub it may lose a unit for each page.
    """
    usual_units = 64
    worst_units = 64 + 4 * len(subgraph)
    for units in usual_units, worst_units:
        aim = max(wanted, units * UNIT / (1 - damping) ** 2)
        with suppress(nx.PowerIterationFailedConvergence):
            ranks = nx.pagerank(
                subgraph,
                damping,
                dict(enumerate(arriving.tolist())),
                max_iter=steps_needed(aim, damping) + 10,
                tol=aim * (1 - damping) / len(subgraph),  # NetworkX multiplies it by the node count
                backend="networkx",
            )
            return ranks, aim
    raise CheckError("the cross-check failed: NetworkX did not converge on the sample")


def _check_structure(
    subgraph: nx.DiGraph, sample: PageSample, structure: GraphStructure, fail: Callable[[int, str], NoReturn]
) -> int:
    """Check all that the subgraph can prove. Return the number of components with a cycle that it holds whole."""
    wrong = np.flatnonzero(sample.out_degree != structure.out_degree[sample.pages])
    if len(wrong):
        place = int(wrong[0])
        fail(place, f"it has {sample.out_degree[place]} out-links, not {structure.out_degree[sample.pages[place]]}")

    weak = nx.weakly_connected_components(subgraph, backend="networkx")
    for group, whole in _matched(weak, sample, structure.weak_component, "weak", fail):
        # A weak component is whole exactly if no link joins it to a page outside the sample.
        is_isolated = not (sample.leaving_links[group].any() or sample.entering_links[group].any())
        if whole != is_isolated:
            fail(group[0], "its weak component has the wrong pages")

    checked = 0
    strong = nx.strongly_connected_components(subgraph, backend="networkx")
    for group, whole in _matched(strong, sample, structure.component, "strong", fail):
        members = set(group)
        inner = [(page, other) for page in group for other in subgraph[page] if other in members]
        number = structure.component[sample.pages[group[0]]]
        row = np.searchsorted(structure.number, number)
        listed = row < len(structure.number) and structure.number[row] == number
        if inner and not listed:
            fail(group[0], "it lies on a cycle")
        if whole and listed and not inner:
            fail(group[0], "it lies on no cycle")
        closed = not sample.leaving_links[group].any() and len(inner) == sum(len(subgraph[page]) for page in group)
        if closed and not whole:
            fail(group[0], "its strong component has the wrong pages")
        if not inner:
            continue
        component = nx.from_edgelist(inner, nx.DiGraph, backend="networkx")
        levels = nx.single_source_shortest_path_length(component, group[0], backend="networkx")
        period = math.gcd(*(levels[page] + 1 - levels[other] for page, other in inner))
        our_period = structure.period[row]
        # The period of a whole component divides that of any part of it.
        divides = our_period > 0 and period % our_period == 0
        if not divides or (whole and period != our_period):
            fail(group[0], f"its cycles give the period {period}, not {our_period}")
        found = len(group), sum(sample.links[pair] for pair in inner), closed
        if whole and found != (structure.size[row], structure.links[row], structure.closed[row]):
            fail(group[0], "its component's size, links and closedness are {}, {} and {}".format(*found))
        if whole:
            checked += 1
    return checked


def _matched(
    groups: Iterable[set[int]], sample: PageSample, numbers: Array, kind: str, fail: Callable[[int, str], NoReturn]
) -> Iterable[tuple[list[int], bool]]:
    """NetworkX's components of the subgraph, each within one of ours, and whether it is the whole of ours."""
    ours = numbers[sample.pages].tolist()
    sizes = np.bincount(numbers)
    sampled = np.bincount(ours)
    for members in groups:
        group = sorted(members)
        number = ours[group[0]]
        whole = bool(sampled[number] == sizes[number])
        if any(ours[place] != number for place in group) or (whole and len(group) != sizes[number]):
            fail(group[0], f"its {kind} component has the wrong pages")
        yield group, whole
