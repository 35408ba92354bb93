"""Where a graph's links stand on their pages, looked up among the site's hyperlinks."""

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned
from crawlrank.graphs.questions.flow.flows import LinkSlice
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, POSITION_BITS, SITEWIDE
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.web.positions import POSITIONS

# For each set of positions, as bits, the names of the known ones.
_NAMES = [
    ", ".join(name for position, name in enumerate(POSITIONS) if position and bits >> position & 1)
    for bits in range(1 << len(POSITIONS))
]


def position_column(bits: Array) -> pa.Array:
    """From a bit for each position. Null where none is known."""
    return texts(_NAMES).take(to_arrow(bits, bits > 1))


def place_columns(site: Site, part: LinkSlice) -> dict[str, pa.Array | Array]:
    """Each link's positions, and whether it is site-wide in any. Repeats of a link all get those of all of them."""
    sources, targets, _ = part.links
    positions = np.zeros(len(sources), np.uint8)
    sitewide = np.zeros(len(sources), bool)
    rows = site.hyperlinks[part.block_index]
    ignored = 0 if site.settings.nofollow == "keep" else NOFOLLOW
    _look_up(sources, targets, rows.sources, rows.targets, rows.marks, site.nodes, ignored, positions, sitewide)
    return {"position": position_column(positions), "sitewide": sitewide}


@kernel
def _key(source: int, target: int) -> int:
    return unsigned(target) << unsigned(32) | unsigned(source)


@kernel
def _look_up(
    sources: Array,
    targets: Array,
    source_urls: Array,
    target_urls: Array,
    marks: Array,
    nodes: Array,
    ignored: int,
    positions: Array,
    sitewide: Array,
) -> None:
    """Links and hyperlinks are in the same order, so a link's hyperlinks mostly follow those of the link before."""
    row = 0
    for link in range(len(sources)):
        key = _key(sources[link], targets[link])
        if link and key == _key(sources[link - 1], targets[link - 1]):
            positions[link] = positions[link - 1]
            sitewide[link] = sitewide[link - 1]
            continue
        if row < len(marks) and _key(nodes[source_urls[row]], nodes[target_urls[row]]) != key:
            stop = len(marks)
            while row < stop:  # bisect
                middle = (row + stop) // 2
                if _key(nodes[source_urls[middle]], nodes[target_urls[middle]]) < key:
                    row = middle + 1
                else:
                    stop = middle
        while row < len(marks) and _key(nodes[source_urls[row]], nodes[target_urls[row]]) == key:
            if not marks[row] & ignored:
                positions[link] |= 1 << (marks[row] & POSITION_BITS)
                sitewide[link] |= marks[row] & SITEWIDE != 0
            row += 1
