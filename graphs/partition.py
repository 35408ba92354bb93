"""The partition stage, in one process."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.blocks import Block, Links, block_count, build, cut, kept_block, route
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.folding import DROPPED, folded, refolded
from crawlrank.graphs.kernel import Room
from crawlrank.graphs.name_table import NameTable
from crawlrank.graphs.names import common_type, encode, number
from crawlrank.graphs.settings import GraphSettings
from crawlrank.graphs.tables.rows import Rows
from crawlrank.graphs.threads import Map, Threads
from crawlrank.graphs.urls import normalized

BATCH_ROWS, THREAD_ROWS = 1 << 21, 1 << 17  # the most, and the least that is worth a thread


def partition(
    rows: Rows, pages: pa.Array | None, settings: GraphSettings, run: Threads
) -> tuple[NameTable, list[Block]]:
    count = max(len(rows.sources), 1)
    batches_each = -(-count // (run.count * BATCH_ROWS))  # so that every thread gets a like share
    step = max(-(-count // (run.count * batches_each)), THREAD_ROWS)

    def encoded(start: int) -> Any:
        batch = slice(start, start + step)
        names, codes = encode([rows.sources[batch], rows.targets[batch], *([] if start or pages is None else [pages])])
        links = Links(codes[0], codes[1], None if rows.weights is None else rows.weights[batch])
        return normalized(names) if settings.normalize_urls else names, links

    dictionaries, batches = zip(*run(encoded, range(0, count, step)), strict=True)
    names, numbers = number(dictionaries, common_type(dictionaries))
    new_pages = np.full(len(names) * settings.folds, DROPPED)
    if settings.folds:
        staying, new_names = folded(names, settings)
        names, (new_pages[staying],) = number([new_names], new_names.type)
    if not len(names):
        raise InputError(f"the graph has no links and no pages{' once level and site are applied' * settings.folds}")
    blocks = range(block_count(len(names)) + 1)

    def routed(index: int) -> list[Links]:
        links = batches[index].renumbered(numbers[index])
        links = refolded(links, new_pages, settings)[0] if settings.folds else links
        return cut(route(links, len(names), settings)[0], blocks)

    pieces = run(routed, range(len(batches)))
    built = run(lambda index: build(index, len(names), [batch[index] for batch in pieces], settings)[0], blocks[:-1])
    return NameTable([names]), built


def assembled(
    batches: Iterable[Links], pages: int, settings: GraphSettings, weighted: bool, run: Map, room: Room
) -> list[Block]:
    """Blocks from links between numbered pages, which arrive a batch at a time."""
    blocks, nothing = range(block_count(pages) + 1), np.empty(0, np.uint32)
    routed = (
        route(links, pages, settings)[0]
        for links in chain(batches, [Links(nothing, nothing, np.empty(0) if weighted else None)])
    )
    pieces = [cut(Links(**room.kept(links._asdict())), blocks) for links in routed]
    return run(lambda index: kept_block(index, pages, [batch[index] for batch in pieces], settings, room), blocks[:-1])
