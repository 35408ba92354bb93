"""Send each link to its target's block: routing tasks write files, and each building task reads a slice of every one.

A building task takes a *part*: a run of blocks. Tasks run in *waves*, and what only one wave reads is removed after
it, so that the links are on the disk little more than once. Until a wave ends, any of its tasks may run again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.allocator import Allocate, joined
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.packing import pack, packed_length, unpack
from crawlrank.graphs.blocks.block import BLOCK, Links
from crawlrank.graphs.blocks.builder import BlockBuilder, block_starts
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.stages.job import Job
from crawlrank.pipeline.stages.partition.resolving import CountedLinks
from crawlrank.pipeline.storage.store import Store

MAX_WAVES = 8
WAVE_TASKS = 8  # at least, for each thread, since threads idle at the end of a wave

LinkSource = Callable[[], CountedLinks]
"""Gives one routing task its links."""


@dataclass(frozen=True)
class Shuffle:
    """Each routing task writes a file for each wave of building, with a batch for each of that wave's parts."""

    builder: BlockBuilder
    graph: GraphFiles
    exchange: Store
    routing_tasks: int
    parts: list[int]  # each part's first block, and then the number of blocks
    building_waves: list[range]  # of parts


class BuiltBlock(NamedTuple):
    links: int
    collapsed: int  # repeats


class _Slice(NamedTuple):
    """One routing task's links for one part, by block."""

    starts: Array  # each block's first link, and then the number of links
    sources: Array  # packed in the file
    rows: Array  # `uint16`: each target's place in its block
    weights: Array | None = None


def waves(tasks: int, threads: int) -> list[range]:
    count = min(max(tasks // (WAVE_TASKS * threads), 1), MAX_WAVES)
    return [range(wave * tasks // count, (wave + 1) * tasks // count) for wave in range(count)]


def route_links(
    job: Job, shuffle: Shuffle, sources: Sequence[LinkSource], after_wave: Callable[[range], None]
) -> tuple[int, Counter[str]]:
    """Return the number of rows, and the counts of those that are left out.

    `after_wave` is told which sources are finished with.
    """
    job.progress.step("routing links", len(sources))
    results = []
    for wave in waves(len(sources), job.engine.threads):
        results += _run_wave(job, partial(_route, shuffle), [(task, sources[task]) for task in wave])
        after_wave(wave)
    return sum(rows for rows, _ in results), sum((counts for _, counts in results), Counter[str]())


def build_blocks(job: Job, shuffle: Shuffle) -> list[BuiltBlock]:
    job.progress.step("building blocks", len(shuffle.parts) - 1)
    built: list[BuiltBlock] = []
    for wave in shuffle.building_waves:
        built += chain.from_iterable(_run_wave(job, partial(_build, shuffle, wave), wave))
        shuffle.exchange.remove(_folder_of(wave))
    return built


def _run_wave(job: Job, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return job.engine.map(job.stage, function, items, job.progress.advance)


def _folder_of(wave: range) -> str:
    return f"routed-{wave.start}"


def _route(shuffle: Shuffle, task: tuple[int, LinkSource]) -> tuple[int, Counter[str]]:
    number, source = task
    builder = shuffle.builder
    links, left_out = _gathered(builder, source)
    rows = len(links.sources) + left_out.total()
    if not builder.pages:
        return rows, left_out
    links, counts = builder.route(links)
    starts = block_starts(links, range(builder.block_count + 1))
    for wave in shuffle.building_waves:
        borders = pairwise(shuffle.parts[wave.start : wave.stop + 1])
        slices = (_packed_slice(links, starts[first : end + 1])._asdict() for first, end in borders)
        (shuffle.exchange / _folder_of(wave)).save_batches(str(number), slices)
    return rows, left_out + counts


def _gathered(builder: BlockBuilder, source: LinkSource) -> tuple[Links, Counter[str]]:
    pieces = []
    left_out: Counter[str] = Counter()
    for links, counts in source():
        pieces.append(builder.with_weights(links))
        left_out += counts
    return Links.joined(pieces), left_out


def _packed_slice(routed: Links, starts: Array) -> _Slice:
    links = routed.at(slice(starts[0], starts[-1]))
    rows = links.targets.astype(np.uint16)
    rows &= BLOCK - 1
    return _Slice(starts - starts[0], pack(links.sources), rows, links.weights)


def _build(shuffle: Shuffle, wave: range, part: int) -> list[BuiltBlock]:
    """Build and save a part's blocks."""
    allocate = shuffle.builder.allocator.array
    folder = shuffle.exchange / _folder_of(wave)
    stored = [_Slice(**folder.load(str(task), part - wave.start)) for task in range(shuffle.routing_tasks)]
    slices = _unpacked(stored, allocate)
    built = []
    for place, index in enumerate(range(*shuffle.parts[part : part + 2])):
        block, repeats = shuffle.builder.build(index, [_links_of_block(slices, place, index, allocate)])
        shuffle.graph.save_block(block)
        built.append(BuiltBlock(len(block.sources), repeats))
    return built


def _unpacked(slices: list[_Slice], allocate: Allocate) -> list[_Slice]:
    """All sources share one array, so that a part with very many links goes to a mapped file."""
    ends = np.cumsum([packed_length(each.sources) for each in slices])
    rooms = np.split(allocate(int(ends[-1]), np.uint32), ends[:-1])

    def unpacked_into(room: Array, packed: _Slice) -> _Slice:
        return packed._replace(sources=unpack(packed.sources, lambda _count, _type: room))

    return list(map(unpacked_into, rooms, slices))


def _links_of_block(slices: list[_Slice], place: int, index: int, allocate: Allocate) -> Links:
    """Of the block at this `place` in its part, and this `index` in the graph."""
    spans = [(each, slice(each.starts[place], each.starts[place + 1])) for each in slices]
    sources = joined([each.sources[span] for each, span in spans], allocate)
    targets = np.concatenate([each.rows[span] for each, span in spans], out=allocate(len(sources), np.uint32))
    targets += np.uint32(index * BLOCK)
    weights = [each.weights[span] for each, span in spans if each.weights is not None]
    return Links(sources, targets, joined(weights, allocate) if weights else None)
