"""A sample of pages that is small enough for NetworkX, with totals of the links that enter and leave it.

The same graph always gives the same sample. It is cut from the blocks with plain NumPy, and shares no
kernel with the code that it checks.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import BLOCK, Block
from crawlrank.graphs.blocks.outflow import Outflow
from crawlrank.graphs.model.result_tables import Ranked
from crawlrank.graphs.rank.jumps import UnlinkedMass
from crawlrank.graphs.structure.analysis import GraphStructure

# A graph within both limits is checked whole.
WHOLE_PAGES = 5_000
WHOLE_LINKS = 50_000
# The most that a sample of a larger graph holds.
SAMPLE_PAGES = 2_000
SAMPLE_LINKS = 20_000
TOP_PAGES = 100
COMPONENTS_OF_A_KIND = 10
SMALL_COMPONENT = 40  # pages
RANDOM_PAGES = 20
IN_LINKS_FOLLOWED = 20  # of each page, in the search backwards from the random pages
_LINKS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class PageSample:
    """Arrays are by place in `pages`, which ascend. Weights are relative, as in `Outflow`."""

    pages: Array
    links: Counter[tuple[int, int]]  # between sampled pages, with their repeats
    weights: dict[tuple[int, int], float]
    out_degree: Array  # counted again from the blocks
    leaving_links: Array
    leaving_weight: Array
    entering_links: Array
    entering_flow: Array  # undamped, by the run's scores
    unlinked: UnlinkedMass  # likewise, of the whole graph


def draw_sample(blocks: Sequence[Block], outflow: Outflow, structure: GraphStructure, ranked: Ranked) -> PageSample:
    scores = ranked.scores
    is_whole = len(scores) <= WHOLE_PAGES and len(blocks[0].sources) <= WHOLE_LINKS  # so few pages are one block
    pages = np.arange(len(scores)) if is_whole else _within_budget(blocks, _candidates(blocks, structure, ranked))
    size = len(pages)
    is_sampled = _mask(pages, len(scores))

    links: Counter[tuple[int, int]] = Counter()
    weights: Any = Counter()
    out_degree = np.zeros(size, np.int64)
    leaving_links = np.zeros(size, np.int64)
    leaving_weight = np.zeros(size)
    for sources, targets, weight in _out_links(blocks, outflow, is_sampled):
        source_places = np.searchsorted(pages, sources)
        inside = is_sampled[targets]
        out_degree += np.bincount(source_places, minlength=size)
        leaving_links += np.bincount(source_places[~inside], minlength=size)
        leaving_weight += np.bincount(source_places[~inside], weight[~inside], size)
        keys = source_places[inside] * size + np.searchsorted(pages, targets[inside])
        keys, inverse, repeats = np.unique(keys, return_inverse=True, return_counts=True)
        pairs = [divmod(key, size) for key in keys.tolist()]
        links.update(dict(zip(pairs, repeats.tolist(), strict=True)))
        weights.update(dict(zip(pairs, np.bincount(inverse, weight[inside]).tolist(), strict=True)))

    out_weight = outflow.degree if outflow.weight is None else outflow.weight
    entering_links = np.zeros(size, np.int64)
    entering_flow = np.zeros(size)
    if not is_whole:
        for place, page in enumerate(pages.tolist()):
            for block, piece in _in_links(blocks, page):
                entering = piece.start + np.flatnonzero(~is_sampled.take(block.sources[piece]))
                sources = block.sources[entering]
                flow = scores.take(sources) / out_weight.take(sources) * _relative_weights(block, outflow, entering)
                entering_links[place] += len(entering)
                entering_flow[place] += flow.sum()

    evaporated = 0.0
    if outflow.evaporating is not None:
        leaving_weight += outflow.evaporating[pages]
        losing = np.flatnonzero(outflow.evaporating)
        evaporated = (scores[losing] * outflow.evaporating[losing] / out_weight[losing]).sum()
    unlinked = UnlinkedMass(scores[out_weight == 0].sum(), evaporated)
    return PageSample(
        pages, links, weights, out_degree, leaving_links, leaving_weight, entering_links, entering_flow, unlinked
    )


def _out_links(blocks: Sequence[Block], outflow: Outflow, is_sampled: Array) -> Iterator[tuple[Array, Array, Array]]:
    """The sources, targets and relative weights of the links from sampled pages, a piece at a time."""
    for block in blocks:
        for start in range(0, len(block.sources), _LINKS_AT_ONCE):
            links = start + np.flatnonzero(is_sampled.take(block.sources[start : start + _LINKS_AT_ONCE]))
            targets = block.first + np.searchsorted(block.offsets.view(np.int64), links, side="right") - 1
            yield block.sources[links], targets, _relative_weights(block, outflow, links)


def _relative_weights(block: Block, outflow: Outflow, links: Array) -> Array:
    if block.weights is None or outflow.heaviest is None:
        return np.ones(len(links))
    return block.weights[links] / outflow.heaviest[block.sources[links]]


def _candidates(blocks: Sequence[Block], structure: GraphStructure, ranked: Ranked) -> list[int]:
    """Most wanted first: the top pages, whole small components, and pages drawn by rank with what leads to them."""
    random = np.random.default_rng(0)
    chosen = dict.fromkeys(ranked.order[:TOP_PAGES].tolist())  # a set that keeps its order
    small = structure.size <= SMALL_COMPONENT
    kinds = small & (structure.period > 1), small & structure.closed, small
    numbers = np.concatenate([random.permutation(structure.number[kind])[:COMPONENTS_OF_A_KIND] for kind in kinds])
    members = np.flatnonzero(_mask(numbers, len(ranked.scores)).take(structure.component))
    members = members[np.argsort(structure.component[members], kind="stable")]
    chosen |= dict.fromkeys(members[: SAMPLE_PAGES // 2].tolist())

    mass = np.cumsum(ranked.scores)
    waiting = deque(np.searchsorted(mass, random.random(RANDOM_PAGES) * mass[-1]).tolist())
    chosen |= dict.fromkeys(waiting)
    while waiting and len(chosen) < SAMPLE_PAGES:
        for block, piece in _in_links(blocks, waiting.popleft()):
            for source in block.sources[piece][:IN_LINKS_FOLLOWED].tolist():
                if source not in chosen:
                    chosen[source] = None
                    waiting.append(source)
    return list(chosen)[:SAMPLE_PAGES]


def _within_budget(blocks: Sequence[Block], candidates: list[int]) -> Array:
    """The candidates, up to the one that would give NetworkX too many links."""
    pages = np.array(candidates)
    turn = np.zeros(blocks[-1].pages.stop, np.uint16)  # from 1, of each candidate
    turn[pages] = np.arange(1, len(pages) + 1)
    from_earlier = np.zeros(len(pages), np.int64)
    for place in np.argsort(pages).tolist():  # in the order of the blocks
        for block, piece in _in_links(blocks, candidates[place]):
            turns = turn.take(block.sources[piece])
            from_earlier[place] += np.count_nonzero((turns > 0) & (turns <= place + 1))
    # These are the links from earlier pages to later ones. About as many lead the other way.
    within = int(np.count_nonzero(from_earlier.cumsum() <= SAMPLE_LINKS // 2))
    return np.sort(pages[: max(within, TOP_PAGES) + 1])


def _in_links(blocks: Sequence[Block], page: int) -> Iterator[tuple[Block, slice]]:
    block = blocks[page // BLOCK]
    start, stop = block.offsets[page % BLOCK : page % BLOCK + 2].tolist()
    for at in range(start, stop, _LINKS_AT_ONCE):
        yield block, slice(at, min(at + _LINKS_AT_ONCE, stop))


def _mask(chosen: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[chosen] = True
    return mask
