"""Pack a `PageIndex` for `pages.js`: each column is compressed on its own, and written in base64.

An index that does not fit loses detail step by step, and the report says what was cut.
"""

import base64
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from isal import isal_zlib

from crawlrank.graphs.arrays.columns import text_buffers, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.page_details import STATES
from crawlrank.graphs.questions.answer import counted
from crawlrank.graphs.questions.page_index import LINKS, PageIndex
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.pipeline.output.report.rendering import NAME_LENGTH, without_middle

MOST_TEXT_BYTES = 32 << 20  # however well they compress, a browser has to unpack and search them


class Detail(NamedTuple):
    """How much of an index is kept. A length of None cuts nothing."""

    pages: int
    links: int = LINKS
    is_tight: bool = False  # text is compressed by a slower method, which saves about a fifth
    title_length: int | None = None
    name_length: int | None = None


class PackedIndex(NamedTuple):
    pages: int
    links: int
    cuts: list[str]  # in words
    header: dict[str, Any]
    columns: list[tuple[str, str, str]]  # name, NumPy type and base64


def packed(index: PageIndex, room: int) -> PackedIndex:
    """The most detail that takes no more than `room` bytes."""
    compressed = cache(_compressed)  # most columns are the same from one step to the next
    for detail in _falling_detail(len(index.entries)):
        arrays, text_columns, cuts = _columns(index, detail)
        if sum(column.nbytes for column in text_columns.values()) > MOST_TEXT_BYTES:
            continue
        columns = []
        for name, column in text_columns.items():
            offsets, data = text_buffers(column)
            arrays[f"{name}_lengths"] = np.diff(offsets).astype(np.uint32)
            columns.append((name, "uint8", compressed(data[offsets[0] : offsets[-1]].tobytes(), detail.is_tight)))
        columns += [(name, str(array.dtype), compressed(_byte_planes(array), False)) for name, array in arrays.items()]
        if sum(len(text) for _, _, text in columns) <= room:
            break
    header = {
        "graphPages": index.graph_pages,
        "damping": index.damping,
        "links": detail.links,
        "regions": REGIONS,
        "states": STATES,
    }
    return PackedIndex(detail.pages, detail.links, cuts, header, columns)


def _falling_detail(pages: int) -> Iterator[Detail]:
    yield Detail(pages)
    yield Detail(pages, 3)
    yield Detail(pages, 3, True)
    yield Detail(pages, 3, True, 120)
    yield Detail(pages, 1, True, 120)
    yield Detail(pages, 1, True, 60)
    while pages:
        yield Detail(pages, 1, True, 30, NAME_LENGTH)
        pages = pages * 2 // 3


def _columns(index: PageIndex, detail: Detail) -> tuple[dict[str, Array], dict[str, pa.Array], list[str]]:
    """The columns of numbers, those of text, and what was cut.

    The indexed pages come first, and then their other neighbours. Both are in name order, in which names compress best.
    """
    rows = np.argsort(index.entries[: detail.pages])
    sides = {"in": index.inward, "out": index.outward}
    ends = {side: neighbours.pages[rows, : detail.links] for side, neighbours in sides.items()}
    is_further = np.zeros(len(index.names) + 1, bool)  # the last place takes the -1 of a missing neighbour
    for others in ends.values():
        is_further[others] = True
    is_further[index.entries[rows]] = False
    kept = np.append(index.entries[rows], np.flatnonzero(is_further[:-1]))
    numbers = np.zeros(len(is_further), np.uint32)  # from 1, so that a missing neighbour is 0
    numbers[kept] = np.arange(1, len(kept) + 1)

    arrays = {name: values[rows] for name, values in index.facts.items()}
    arrays |= {"rank": index.ranks[kept], "out_weight": index.out_weights[kept]}
    for side, neighbours in sides.items():
        arrays[f"{side}_pages"] = numbers[ends[side]]
        arrays[f"{side}_weights"] = neighbours.weights[rows, : detail.links]
        arrays[f"{side}_counts"] = neighbours.counts[rows]

    cuts = []
    if detail.links < LINKS:
        cuts.append(f"each page shows {counted(detail.links, 'link')} a side, not {LINKS}")
    text_columns = {"names": index.names.take(to_arrow(kept))}
    if index.titles is not None:
        text_columns["titles"] = index.titles.take(to_arrow(rows)).fill_null(texts([""])[0])
    if index.aliases is not None and detail.title_length:
        cuts.append("a URL that counts as another page cannot be found")
    elif index.aliases is not None:
        text_columns["aliases"] = index.aliases.take(to_arrow(rows))
    for name, length in ("titles", detail.title_length), ("names", detail.name_length):
        if length and name in text_columns:
            whole = text_columns[name].to_pylist()
            if max(map(len, whole)) > length:
                text_columns[name] = texts([without_middle(text, length) for text in whole])
                cuts.append(f"{name} of over {length} characters lose their middle")
    if detail.pages < len(index.entries):
        cuts.append(f"{counted(len(index.entries) - detail.pages, 'page')} of least rank are left out")
    return arrays, text_columns, cuts


def _byte_planes(values: Array) -> bytes:
    """All first bytes, then all second bytes, and so on. The high bytes are much alike, and so compress well."""
    little_endian = np.ascontiguousarray(values.ravel(), values.dtype.newbyteorder("<"))
    return little_endian.view(np.uint8).reshape(-1, values.itemsize).T.tobytes()


def _compressed(data: bytes, is_tight: bool) -> str:
    return base64.b64encode(zlib.compress(data, 6) if is_tight else isal_zlib.compress(data, 2)).decode()
