"""Redirects and canonicals that need mending."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.page_details import BROKEN, NOINDEX_PAGE
from crawlrank.graphs.questions.audit.leaks import Targets
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import FETCHED, LINKED, OUTSIDE
from crawlrank.graphs.web.crawl import NOWHERE, REDIRECT_STATUSES, follow_chains

REDIRECT_PROBLEMS = "loop", "chain", "no target"
LOOP, CHAIN, NO_TARGET = range(len(REDIRECT_PROBLEMS))
CANONICAL_PROBLEMS = "outside", "broken", "noindex", "unfetched", "loop", "home page", "redirect"
_HOME_PATH = r"^[^/]*//[^/]*/?((index|default|home)(\.\w+|/)?)?([?;].*)?$"
SHOWN_HOPS = 10


class Problems(NamedTuple):
    urls: Array
    codes: Array

    def count_of(self, code: int) -> int:
        return int(np.count_nonzero(self.codes == code))


def redirect_problems(site: Site, targets: Targets) -> tuple[Problems, Array]:
    """The URLs at which a loop, a chain or a redirect without a known target is entered; and each one's hops."""
    facts = site.facts
    is_redirect = facts.is_redirect(slice(None))
    landings = site.landings
    hops = _hops(facts.redirects, landings, is_redirect)
    codes = np.full(len(landings), -1)
    codes[hops > 1] = CHAIN
    codes[np.isin(targets.statuses, REDIRECT_STATUSES) & (facts.redirects[landings] == NOWHERE)] = NO_TARGET
    codes[facts.redirects[landings] != NOWHERE] = LOOP
    # A URL in the middle of a chain is no problem of its own, unless it is linked. A loop may have no other way in.
    is_entered = np.ones(len(landings), bool)
    is_entered[facts.redirects[is_redirect]] = False
    is_entered |= facts.has(LINKED)
    is_entered |= (codes == LOOP) & ~_is_on_entered_loop(site, np.flatnonzero(is_entered & (codes == LOOP)))
    urls = np.flatnonzero((codes >= 0) & is_entered)
    return Problems(urls, codes[urls]), hops[urls]


def route(site: Site, url: int) -> str:
    """The URLs that a redirect passes, after its first."""
    passed = [url]
    while site.facts.redirects[passed[-1]] != NOWHERE and passed[-1] not in passed[:-1] and len(passed) <= SHOWN_HOPS:
        passed.append(int(site.facts.redirects[passed[-1]]))
    names = [str(name) for name in site.urls.take(np.array(passed[1:], np.int64)).to_pylist()]
    if site.facts.redirects[passed[-1]] != NOWHERE and passed[-1] not in passed[:-1]:
        names.append("…")
    return " → ".join(names)


def canonical_problems(site: Site, targets: Targets) -> Problems:
    """The site's URLs whose canonical is not a sound page of the site. Each rule beats those before it."""
    facts = site.facts
    urls = np.flatnonzero((facts.canonicals != NOWHERE) & (facts.redirects == NOWHERE) & ~facts.has(OUTSIDE))
    named = facts.canonicals[urls]
    onward = np.where(facts.redirects != NOWHERE, facts.redirects, facts.canonicals)
    rules = {
        "redirect": facts.is_redirect(named),
        "home page": wrongly_names_home(site, urls),
        "loop": follow_chains(onward)[1][urls] & (site.landings[named] != urls),
        "unfetched": ~facts.has(FETCHED, site.landings[named]) & (targets.statuses[named] == 0),
        "noindex": (targets.kinds[named] == NOINDEX_PAGE) & (site.landings[named] != urls),
        "broken": targets.kinds[named] == BROKEN,
        "outside": facts.has(OUTSIDE, site.landings[named]),
    }
    codes = np.full(len(urls), -1)
    for problem, has_it in rules.items():
        codes[has_it] = CANONICAL_PROBLEMS.index(problem)
    return Problems(urls[codes >= 0], codes[codes >= 0])


def wrongly_names_home(site: Site, urls: Array) -> Array:
    """Whether each URL's canonical is the home page, though its own path is no spelling of the root."""
    if site.start is None:
        return np.zeros(len(urls), bool)
    named = site.facts.canonicals[urls]
    names_home = (named != NOWHERE) & (site.nodes.take(named, mode="clip") == site.nodes[site.start])
    return names_home & ~to_numpy(pc.match_substring_regex(site.urls.take(urls).cast(TEXT), _HOME_PATH))


def _hops(redirects: Array, landings: Array, is_redirect: Array) -> Array:
    """By URL, the redirects from it to its landing. Each round doubles the length that is followed."""
    moving = np.flatnonzero(landings != np.arange(len(landings)))
    reached = np.arange(len(landings), dtype=np.uint32)
    reached[moving] = redirects[moving]
    hops = np.zeros(len(landings), np.int32)
    hops[moving] = is_redirect[moving]
    while len(moving := moving[reached[moving] != landings[moving]]):
        hops[moving] += hops[reached[moving]]
        reached[moving] = reached[reached[moving]]
    return hops


def _is_on_entered_loop(site: Site, entrances: Array) -> Array:
    """By URL, whether these lead to it. They all lead into loops."""
    is_passed = np.zeros(len(site.landings), bool)
    while len(entrances):
        is_passed[entrances] = True
        entrances = site.facts.redirects[entrances]
        entrances = entrances[~is_passed[entrances]]
    return is_passed
