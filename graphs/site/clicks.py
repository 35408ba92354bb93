"""Click depth: the fewest followed links from a start to each URL.

It is counted between URLs. A redirect takes no click, but a canonical is no short cut: what only page 9 of a list links
to is deep, even if that page counts as page 1.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import TEXT, texts, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Threads
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.blocks.builder import BlockBuilder
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.structure.adjacency import Adjacency
from crawlrank.graphs.structure.distances import UNREACHED, Distances, distances
from crawlrank.graphs.web.origins import origin_runs, url_hosts


class Clicks(NamedTuple):
    """What a run keeps."""

    depths: Array  # by page, or `UNREACHED`
    start: Array  # the URL that they are counted from; empty if there is none


def url_distances(links: Iterable[Links], urls: int, starts: Array, allocator: Allocator, run: Threads) -> Distances:
    """Blocks hold in-links, so those of the reversed links are the out-links that a search needs."""
    builder = BlockBuilder(urls, LinkSettings(reverse=True, repeats="collapse"), allocator=allocator)
    blocks = builder.build_all(links, run)
    distinct_links = sum(len(block.sources) for block in blocks)
    return distances(Adjacency.inward(blocks, urls, distinct_links, allocator.array), starts)


def nearest_urls(depths: Array, own_urls: Array, nodes: Array) -> Array:
    """For each page, the URL whose depth is its own: the page's; or, if no click leads there, its nearest duplicate."""
    chosen = own_urls.astype(np.int64)
    duplicates = np.flatnonzero((depths != UNREACHED) & (nodes < len(own_urls)))
    duplicates = duplicates[depths[own_urls[nodes[duplicates]]] == UNREACHED]
    duplicates = duplicates[np.argsort(depths[duplicates], kind="stable")]
    pages, nearest = np.unique(nodes[duplicates], return_index=True)
    chosen[pages] = duplicates[nearest]
    return chosen


def home_page(names: NameTable, has_links: Array, landings: Array | None = None) -> int | None:
    """The root of the origin with the most linking pages, if it leads to one; or else that origin's shortest URL."""
    runs = origin_runs(names, url_hosts)
    linking = np.add.reduceat(has_links, runs.starts, dtype=np.int64) * to_numpy(runs.hosts.is_valid())
    if not linking.any():
        return None
    main = int(linking.argmax())
    first = int(runs.starts[main])
    origin = "/".join(str(names.name(first)).split("/", 3)[:3])
    for root in names.find(texts([f"{origin}/", origin])).tolist():
        if root >= 0 and has_links[root if landings is None else landings[root]]:
            return int(root)
    candidates = first + np.flatnonzero(has_links[first : first + runs.sizes[main]])
    best = (np.inf, np.inf, first)
    for rows in np.array_split(candidates, len(candidates) // (1 << 18) + 1):
        urls = names.take(rows).cast(TEXT)
        is_index = pc.match_substring_regex(urls, r"/((index|default)\.\w+)?$")
        keys = [to_numpy(pc.count_substring(urls, "/")), ~to_numpy(is_index) * 2**40 + to_numpy(pc.binary_length(urls))]
        row = np.lexsort(keys[::-1])[0]
        best = min(best, (keys[0][row], keys[1][row], int(rows[row])))
    return best[2]
