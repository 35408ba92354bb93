"""Fold pages into hosts or domains, and keep one site. Both act on distinct names, and then renumber the links."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.graphs.web.urls import domain_of, host_of, hosts, normalized

DROPPED = np.uint32(0xFFFFFFFF)


def folded(names: pa.Array, settings: GraphSettings) -> tuple[Array, pa.Array]:
    """Which of these names stay, and what each of those is called afterwards."""
    if not settings.folds:
        return np.arange(len(names)), names
    if names.type != TEXT and len(names):
        raise InputError("level and site need pages that are named by URL or by host, and these are named by number")
    site = host_of(settings.site) if settings.site else None

    def kept(host: str) -> str | None:
        if site and host != site and not host.endswith(f".{site}"):
            return None
        return domain_of(host) if settings.level == "domain" else host

    found = hosts(names, kept)
    staying = np.flatnonzero(to_numpy(pc.is_valid(found)))
    return staying, (names if settings.level == "page" else found).take(to_arrow(staying))


def as_pages(names: pa.Array, settings: GraphSettings) -> pa.Array:
    """`TEXT` names that the user gives, such as seeds, spelled as the graph's pages are."""
    names = normalized(names) if settings.normalize_urls else names
    if settings.level == "page":
        return names
    return pc.coalesce(hosts(names, domain_of if settings.level == "domain" else None), names)


def refolded(links: Links, pages: Array, settings: GraphSettings) -> tuple[Links, Counter[str]]:
    """The links between the new `pages` of their ends, and the count of those that this drops."""
    links = links.renumbered(pages)
    lost = (links.sources == DROPPED) | (links.targets == DROPPED)
    inside = ~lost & (links.sources == links.targets) & (settings.level != "page")
    counts = {
        "outside_site" if settings.site else "no_host": int(lost.sum()),
        f"inside_{settings.level}": int(inside.sum()),
    }
    return links.at(~(lost | inside)), +Counter(counts)
