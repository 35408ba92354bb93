"""The table of fixes: each with where its link ends, and what to do in words."""

from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.page_details import (
    BROKEN,
    NOFOLLOW_LINK,
    NOINDEX_PAGE,
    OUTSIDE_SITE,
    REDIRECT,
    UNFETCHED,
    status_column,
)
from crawlrank.graphs.questions.answer import Columns, PageColumn, counted
from crawlrank.graphs.questions.audit.fixes import NOFOLLOW_PAGE, Fixes
from crawlrank.graphs.questions.audit.leaks import KINDS, Targets
from crawlrank.graphs.questions.flow.link_places import position_column
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.web.crawl import NOWHERE
from crawlrank.graphs.web.positions import POSITIONS, UNKNOWN_POSITION

# How a link comes to where it ends.
_DIRECTLY, _BY_REDIRECT, _BY_CANONICAL, _INTO_LOOP = range(4)
_ENDS = {
    BROKEN: "a broken URL ({status})",
    NOINDEX_PAGE: "a noindex page",
    OUTSIDE_SITE: "a URL outside the site",
    UNFETCHED: "a URL that was not fetched",
    REDIRECT: "a redirect ({status}) whose target is not in the crawl",
}
_REMEDIES = {
    BROKEN: "Correct the link or the redirect",
    NOINDEX_PAGE: "Remove the link, or let that page be indexed",
    OUTSIDE_SITE: "Keep the link only where visitors need it",
    UNFETCHED: "Crawl that URL, or check why it was left out",
    REDIRECT: "Link to where it ends",
}


class _Case(NamedTuple):
    kind: int
    position: int
    links: int
    status: int
    way: int
    is_dead: bool
    ends_well: bool


def is_dead(statuses: Array) -> Array:
    """Other sites refuse crawlers with 400, 403, 429 or 999, so only these show that a URL there is gone."""
    return np.isin(statuses, (404, 410)) | (statuses // 100 == 5)


def is_problem(fixes: Fixes, targets: Targets) -> Array:
    """A link to another site, or to a URL that the crawler left out, is usually meant."""
    return ~np.isin(fixes.kinds, (OUTSIDE_SITE, UNFETCHED)) | is_dead(targets.statuses[fixes.urls])


def fix_columns(fixes: Fixes, site: Site, targets: Targets, url_index: LabelIndex) -> Columns:
    is_page = fixes.kinds == NOFOLLOW_PAGE
    statuses = np.where(is_page, 0, targets.statuses[fixes.urls])
    landings = site.landings[fixes.urls]
    ends = site.table.node_urls[site.nodes[fixes.urls]]
    ends_well = targets.is_sound[fixes.urls]
    ways = np.select(
        [
            is_page,
            site.facts.redirects[landings] != NOWHERE,
            (ends != landings) & ~ends_well,
            site.facts.is_redirect(fixes.urls),
        ],
        [_DIRECTLY, _INTO_LOOP, _BY_CANONICAL, _BY_REDIRECT],
        _DIRECTLY,
    )
    columns = fixes.kinds, fixes.positions, fixes.links, statuses, ways, is_dead(statuses), ends_well
    cases = map(_Case._make, zip(*(column.tolist() for column in columns), strict=True))
    return {
        "kind": texts(KINDS).take(to_arrow(np.where(is_page, NOFOLLOW_LINK, fixes.kinds))),
        "target": PageColumn(url_index, np.where(is_page, -1, fixes.urls.astype(np.int64))),
        "position": position_column(1 << fixes.positions),
        "pages": np.where(is_page, 1, fixes.links),
        "flow": fixes.flows,
        "sitewide": fixes.sitewide,
        "status": status_column(statuses),
        "leads_to": PageColumn(
            url_index, np.where(np.isin(ways, (_BY_REDIRECT, _BY_CANONICAL)), ends.astype(np.int64), -1)
        ),
        "source": PageColumn(url_index, fixes.sources),
        "fix": list(map(_advice, cases)),
    }


def _advice(case: _Case) -> str:
    if case.kind == NOFOLLOW_PAGE:
        return (
            f"This page follows none of its links ({case.links:,}). Remove nofollow from its robots rules or its links."
        )
    link = "link" if case.position == UNKNOWN_POSITION else f"{POSITIONS[case.position]} link"
    pages = counted(case.links, "page")
    if case.kind == BROKEN and case.way == _DIRECTLY:
        return f"This {link} is broken ({case.status}) on {pages}. Correct or remove it, or redirect its URL."
    return f"On {pages}, this {link} {_what_it_does(case).format(status=case.status)}."


def _what_it_does(case: _Case) -> str:
    if case.kind == NOFOLLOW_LINK:
        if case.status >= 400:
            return "is nofollow, and broken ({status}). Correct or remove it"
        return "is nofollow, so its rank is lost. Follow it, or remove it"
    if case.way == _INTO_LOOP:
        return "ends in a redirect loop. Break the loop"
    if case.ends_well:
        return "redirects. Link to where it ends"
    if case.way == _BY_CANONICAL:
        return f"leads to a page whose canonical is {_ENDS[case.kind]}. Correct that canonical"
    verb = "redirects" if case.way == _BY_REDIRECT else "leads"
    if case.kind == OUTSIDE_SITE and case.is_dead:
        return f"{verb} to a dead URL ({{status}}) outside the site. Correct or remove it"
    return f"{verb} to {_ENDS[case.kind]}. {_REMEDIES[case.kind]}"
