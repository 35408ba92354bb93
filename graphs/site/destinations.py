"""Follow redirects and canonicals: which URL each URL counts as, and which of those are pages or are outside."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.names.encoding import number
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.page_map import DROPPED, left_outside
from crawlrank.graphs.site.url_facts import EXISTS, HAS_LINKS, LINKED, OUTSIDE, RESPELLED, UrlFacts
from crawlrank.graphs.web.crawl import NOWHERE, follow_chains
from crawlrank.graphs.web.folding import folded, on_site
from crawlrank.graphs.web.origins import origin_runs
from crawlrank.graphs.web.settings import ModelSettings


class UrlNames(NamedTuple):
    """Common Crawl's links name vertices by number. Its hosts are then in another table, in an order of their own."""

    table: NameTable
    rows: Array | None = None  # by URL, where that is so

    def take(self, urls: Array) -> pa.Array:
        return self.table.take(urls if self.rows is None else self.rows[urls])

    def on_site(self, site: str) -> Array:
        found = on_site(self.table, site)
        return found if self.rows is None else found[self.rows]


class Destinations(NamedTuple):
    """By URL."""

    ends: Array  # the URL that it counts as
    is_page: Array
    other_nodes: Array  # for an end that is linked but is no page, its number among such nodes; or `DROPPED`
    is_on_loop: Array


def destinations(
    facts: UrlFacts,
    names: UrlNames,
    hyperlinks: Callable[[], Iterable[Hyperlinks]],
    settings: ModelSettings,
    is_crawl: bool,
) -> Destinations:
    """This also gives the URLs in `facts` their flag `OUTSIDE`. The hyperlinks are read only if there is a `site`."""
    redirects = facts.redirects
    if settings.redirects == "keep":
        redirects = np.where(facts.has(RESPELLED), redirects, NOWHERE)
    landings, _ = follow_chains(redirects)
    is_outside = np.zeros(len(redirects), bool)
    if settings.site:
        is_outside = ~names.on_site(settings.site)
    elif is_crawl:
        is_outside = _on_hosts_without_links(facts, names.table)

    onward = redirects.copy()
    if settings.canonicals == "fold":
        pointing = np.flatnonzero((facts.canonicals != NOWHERE) & (redirects == NOWHERE) & ~is_outside)
        landing = landings[facts.canonicals[pointing]]
        # A canonical URL that only redirects back to its page says nothing.
        folding = pointing[(landing != pointing) & ~is_outside[landing]]
        onward[folding] = facts.canonicals[folding]
    ends, is_on_loop = follow_chains(onward)
    is_outside = is_outside[ends]
    facts.unmark(OUTSIDE, slice(None))
    facts.mark(OUTSIDE, is_outside)
    if settings.site:
        _forget_the_rest_of_the_web(facts, is_outside, hyperlinks(), settings)

    def ends_of(flag: int) -> Array:
        found = np.zeros(len(ends), bool)
        found[ends[facts.has(flag)]] = True
        return found

    is_page = ends_of(EXISTS)
    if settings.outside != "keep":
        is_page &= ~is_outside
    others = np.flatnonzero(ends_of(LINKED) & ~is_page)
    other_nodes = np.full(len(ends), DROPPED)
    if settings.level == "page":
        other_nodes[others] = np.arange(len(others))
    elif settings.outside == "evaporate":  # a host takes one share, however many of its URLs are linked
        staying, hosts = folded(names.take(others), settings)
        other_nodes[others[staying]] = number([hosts], hosts.type)[1][0]
    return Destinations(ends, is_page, other_nodes, is_on_loop)


def nodes_of(found: Destinations, page_of: Array, pages: int) -> Array:
    """Each URL's node, given the page of each URL that is one."""
    is_other = found.other_nodes != DROPPED
    return np.where(is_other, found.other_nodes + np.uint32(pages), page_of)[found.ends]


def model_counts(facts: UrlFacts, found: Destinations) -> dict[str, int]:
    """How many URLs were folded into others, by redirect and by canonical; and how many linked ones are outside."""
    is_folded = found.ends != np.arange(len(found.ends), dtype=np.uint32)
    redirects = is_folded & (facts.redirects != NOWHERE)
    outside = np.zeros(len(found.ends), bool)
    outside[found.ends[facts.has(OUTSIDE) & facts.has(LINKED)]] = True
    return {
        "redirects_folded": int(np.count_nonzero(redirects & ~facts.has(RESPELLED))),
        "canonicals_folded": int(np.count_nonzero(is_folded & ~redirects)),
        "outside_urls": int(np.count_nonzero(outside)),
    }


def _on_hosts_without_links(facts: UrlFacts, names: NameTable) -> Array:
    """Nothing is outside a crawl without links. A page that only forwards its visitors does not bring its host in."""
    has_links = facts.has(HAS_LINKS) & (facts.redirects == NOWHERE)
    if not has_links.any():
        return has_links
    runs = origin_runs(names)
    linking_hosts = runs.hosts.filter(to_arrow(np.logical_or.reduceat(has_links, runs.starts)))
    return ~runs.by_name(to_numpy(pc.is_in(runs.hosts, linking_hosts)))


def _forget_the_rest_of_the_web(
    facts: UrlFacts, is_outside: Array, hyperlinks: Iterable[Hyperlinks], settings: ModelSettings
) -> None:
    """Of the URLs outside a site, only those that the site links to have a place."""
    facts.unmark(EXISTS | LINKED, is_outside)
    for rows in hyperlinks:
        facts.add_links(rows.at(~left_outside(rows, facts.flags, settings)), settings)
