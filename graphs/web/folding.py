"""Fold pages into hosts or domains, and tell which are on a site. Both act on distinct names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.web.origins import origin_runs
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.graphs.web.urls import domain_of, host_of, hosts, normalized

_NUMBERED = "level and site need pages that are named by URL or by host, and these are named by number"


def folded(names: pa.Array, settings: GraphSettings) -> tuple[Array, pa.Array]:
    """Which of these names have a place at the settings' level, and what each of those is called there."""
    if settings.level == "page":
        return np.arange(len(names)), names
    if names.type != TEXT and len(names):
        raise InputError(_NUMBERED)
    found = hosts(names, domain_of if settings.level == "domain" else None)
    staying = np.flatnonzero(to_numpy(pc.is_valid(found)))
    return staying, found.take(to_arrow(staying))


def on_site(names: NameTable, site: str) -> Array:
    """Whether each name is on this host, or on one of its subdomains."""
    if names.type != TEXT and len(names):
        raise InputError(_NUMBERED)
    runs = origin_runs(names)
    host = host_of(site)
    is_on_site = pc.or_(pc.equal(runs.hosts, texts([str(host)])[0]), pc.ends_with(runs.hosts, f".{host}"))
    return runs.by_name(to_numpy(pc.and_kleene(is_on_site, runs.hosts.is_valid())))


def as_pages(names: pa.Array, settings: GraphSettings) -> pa.Array:
    """`TEXT` names that the user gives, such as seeds, spelled as the graph's pages are."""
    names = normalized(names) if settings.normalize_urls else names
    if settings.level == "page":
        return names
    return pc.coalesce(hosts(names, domain_of if settings.level == "domain" else None), names)
