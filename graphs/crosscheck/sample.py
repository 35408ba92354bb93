"""A seeded sample of pages, with all that crosses its border.

It is cut from the blocks with plain NumPy, and shares no kernel with the code that it checks.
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

WHOLE_PAGES, WHOLE_LINKS = 5_000, 50_000  # a graph within both is checked whole
PAGES, LINKS = 2_000, 20_000  # the most that a sample holds
TOP_PAGES, STARTS, COMPONENTS, COMPONENT_SIZE = 100, 20, 10, 40
_PIECE = 1 << 20


@dataclass(frozen=True)
class Sample:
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


def draw(blocks: Sequence[Block], outflow: Outflow, structure: GraphStructure, ranked: Ranked) -> Sample:
    count = len(ranked.scores)
    whole = count <= WHOLE_PAGES and sum(len(block.sources) for block in blocks) <= WHOLE_LINKS
    pages = np.arange(count) if whole else _within_budget(blocks, _candidates(blocks, structure, ranked))
    size, sampled = len(pages), _mask(pages, count)
    links: Counter[tuple[int, int]] = Counter()
    weights: Any = Counter()
    out_degree, leaving_links, entering_links = (np.zeros(size, np.int64) for _ in range(3))
    leaving_weight, entering_flow = np.zeros(size), np.zeros(size)

    def relative(block: Block, at: Array) -> Array:
        if block.weights is None or outflow.heaviest is None:
            return np.ones(len(at))
        return block.weights[at] / outflow.heaviest[block.sources[at]]

    for block in blocks:
        for start in range(0, len(block.sources), _PIECE):
            at = start + np.flatnonzero(sampled.take(block.sources[start : start + _PIECE]))
            source, weight = np.searchsorted(pages, block.sources[at]), relative(block, at)
            target = block.first + np.searchsorted(block.offsets.view(np.int64), at, side="right") - 1
            inside = sampled[target]
            out_degree += np.bincount(source, minlength=size)
            leaving_links += np.bincount(source[~inside], minlength=size)
            leaving_weight += np.bincount(source[~inside], weight[~inside], size)
            keys = source[inside] * size + np.searchsorted(pages, target[inside])
            keys, inverse, repeats = np.unique(keys, return_inverse=True, return_counts=True)
            pairs = [divmod(key, size) for key in keys.tolist()]
            links.update(dict(zip(pairs, repeats.tolist(), strict=True)))
            weights.update(dict(zip(pairs, np.bincount(inverse, weight[inside]).tolist(), strict=True)))

    total = outflow.degree if outflow.weight is None else outflow.weight
    for place, page in enumerate([] if whole else pages.tolist()):
        for block, piece in _in_links(blocks, page):
            at = piece.start + np.flatnonzero(~sampled.take(block.sources[piece]))
            source = block.sources[at]
            entering_links[place] += len(at)
            entering_flow[place] += (ranked.scores.take(source) / total.take(source) * relative(block, at)).sum()
    unlinked = UnlinkedMass(ranked.scores[total == 0].sum(), 0.0)
    if outflow.evaporating is not None:
        leaving_weight += outflow.evaporating[pages]
        losing = np.flatnonzero(outflow.evaporating)
        unlinked = unlinked._replace(
            evaporated=(ranked.scores[losing] * outflow.evaporating[losing] / total[losing]).sum()
        )
    leaving, entering = (leaving_links, leaving_weight), (entering_links, entering_flow)
    return Sample(pages, links, weights, out_degree, *leaving, *entering, unlinked)


def _candidates(blocks: Sequence[Block], structure: GraphStructure, ranked: Ranked) -> list[int]:
    """In order of need: the top pages, some whole small components, and the ancestry of pages drawn by rank."""
    random = np.random.default_rng(0)
    chosen = dict.fromkeys(ranked.order[:TOP_PAGES].tolist())
    small = structure.size <= COMPONENT_SIZE
    kinds = small & (structure.period > 1), small & structure.closed, small
    numbers = np.concatenate([random.permutation(structure.number[kind])[:COMPONENTS] for kind in kinds])
    members = np.flatnonzero(_mask(numbers, len(ranked.scores)).take(structure.component))
    chosen |= dict.fromkeys(members[np.argsort(structure.component[members], kind="stable")][: PAGES // 2].tolist())

    mass = np.cumsum(ranked.scores)
    waiting = deque(np.searchsorted(mass, random.random(STARTS) * mass[-1]).tolist())
    chosen |= dict.fromkeys(waiting)
    while waiting and len(chosen) < PAGES:
        for block, piece in _in_links(blocks, waiting.popleft()):
            for source in block.sources[piece][:STARTS].tolist():
                if source not in chosen:
                    chosen[source] = None
                    waiting.append(source)
    return list(chosen)[:PAGES]


def _within_budget(blocks: Sequence[Block], candidates: list[int]) -> Array:
    """The candidates, up to the one that would give NetworkX too many links."""
    taken, links = np.zeros(blocks[-1].pages.stop, bool), 0
    for count, page in enumerate(candidates):
        taken[page] = True
        for block, piece in _in_links(blocks, page):
            links += int(np.count_nonzero(taken.take(block.sources[piece])))
        if links > LINKS // 2 and count >= TOP_PAGES:  # links from later pages to earlier ones are the other half
            break
    return np.flatnonzero(taken)


def _in_links(blocks: Sequence[Block], page: int) -> Iterator[tuple[Block, slice]]:
    block = blocks[page // BLOCK]
    start, stop = block.offsets[page % BLOCK : page % BLOCK + 2].tolist()
    for at in range(start, stop, _PIECE):
        yield block, slice(at, min(at + _PIECE, stop))


def _mask(chosen: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[chosen] = True
    return mask
