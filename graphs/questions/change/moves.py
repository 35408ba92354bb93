"""Which page of a new graph each page of an old one became: by its name, by a redirect, or by the user's map."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.page_details import BROKEN, OUTSIDE_SITE, REDIRECT
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.model.url_matching import FOLDED, match_names, most_alike
from crawlrank.graphs.questions.audit.forwarding import wrongly_names_home
from crawlrank.graphs.site.url_facts import OUTSIDE

WAYS = "name", "redirect", "canonical", "map"
_NAME, _REDIRECT, _CANONICAL, _MAP = range(len(WAYS))
REASONS = (
    "not in the new graph",
    "broken",
    "redirects to a broken URL",
    "redirects nowhere",
    "its canonical is broken",
    "its canonical is the home page",
)
_ABSENT, _BROKEN, _TO_BROKEN, _NOWHERE, _CANONICAL_BROKEN, _CANONICAL_HOME, _KEPT = range(len(REASONS) + 1)


class Moves(NamedTuple):
    """By old page."""

    new_pages: Array  # or -1
    ways: Array  # places in `WAYS`
    is_paired: Array  # it stands for its new page. Of several, that is the one of its name, or else the best
    losses: Array  # places in `REASONS`, for a sound page whose URL no longer leads to one
    unmapped: int  # rows of the user's map that name no page on one side

    @property
    def moved(self) -> Array:
        return np.flatnonzero((self.new_pages >= 0) & (self.ways != _NAME))

    @property
    def unredirected(self) -> Array:
        return np.flatnonzero(self.losses != _KEPT)


def moves_between(old: Solution, new: Solution, url_map: LinkLists | None) -> Moves:
    """What the new crawl says of a URL beats the map, unless it says that the URL leads nowhere."""
    old_index = old.graph.label_index
    new_pages = new.graph.label_index.joined(old_index)
    ways = np.full(len(new_pages), _NAME, np.uint8)
    has_left = np.zeros(len(new_pages), bool)  # it redirects out of the site
    names_home = np.zeros(len(new_pages), bool)  # as its canonical, which is a fault and no move
    site = new.graph.site
    if site is not None and old_index.objects is None:
        missing = np.flatnonzero(new_pages < 0)
        urls = site.urls.find(old_index.names.take(missing))
        new_pages[missing] = site.pages_of(urls)
        ways[missing] = np.where(site.facts.is_redirect(urls), _REDIRECT, _CANONICAL)
        has_left[missing] = (urls >= 0) & site.facts.has(OUTSIDE, urls)
        by_canonical = (ways[missing] == _CANONICAL) & (new_pages[missing] >= 0)
        names_home[missing[by_canonical]] = wrongly_names_home(site, urls[by_canonical])

    losses = np.where((new_pages < 0) & ~has_left, _ABSENT, _KEPT).astype(np.uint8)
    if new.details.is_known:
        states = np.where(new_pages >= 0, new.details.states[new_pages], OUTSIDE_SITE)
        losses[states == BROKEN] = np.array([_BROKEN, _TO_BROKEN, _CANONICAL_BROKEN])[ways[states == BROKEN]]
        losses[states == REDIRECT] = _NOWHERE
    losses[names_home] = _CANONICAL_HOME
    unmapped = 0
    if url_map is not None:
        sources, targets, unmapped = _mapped_pages(old_index, new.graph.label_index, url_map)
        is_open = losses[sources] != _KEPT
        sources = sources[is_open]
        new_pages[sources] = targets[is_open]
        ways[sources] = _MAP
        losses[sources[losses[sources] == _ABSENT]] = _KEPT
    if old.details.is_known:
        losses[np.isin(old.details.states, (BROKEN, REDIRECT, OUTSIDE_SITE))] = _KEPT
    return Moves(new_pages, ways, _paired(new_pages, ways, old.scores, len(new.scores)), losses, unmapped)


def _paired(new_pages: Array, ways: Array, scores: Array, new_count: int) -> Array:
    is_paired = (new_pages >= 0) & (ways == _NAME)
    is_taken = np.zeros(new_count, bool)
    is_taken[new_pages[is_paired]] = True
    rivals = np.flatnonzero((new_pages >= 0) & ~is_taken[new_pages])
    rivals = rivals[np.argsort(-scores[rivals], kind="stable")]
    is_paired[rivals[np.unique(new_pages[rivals], return_index=True)[1]]] = True
    return is_paired


def _mapped_pages(old: LabelIndex, new: LabelIndex, url_map: LinkLists) -> tuple[Array, Array, int]:
    """The old and the new page of the map's rows that name both, and the number of its other rows."""
    old_names = texts([str(name) for name in url_map.sources])
    new_names = texts([str(name) for name in url_map.targets])
    sources = _own_pages(old, url_map.sources, old_names)
    targets = new.find(url_map.targets) if new.objects is not None else match_names(new, new_names).pages
    for side, index, names, pages in ("old", old, old_names, sources), ("new", new, new_names, targets):
        if len(pages) and pages.max() < 0:
            name, page = most_alike(index, names)
            raise InputError(
                f"none of the URL map's {side} URLs is a page of the {side} graph. The map has {shown(name)}, and the "
                f"graph has {shown(page)}. Its old URLs come first, and then the new"
            )
    is_whole = (sources >= 0) & (targets >= 0)
    pairs = np.unique(np.c_[sources[is_whole], targets[is_whole]], axis=0)
    if len(twice := np.flatnonzero(np.diff(pairs[:, 0]) == 0)):
        name = old.printable(pairs[twice[:1], 0])[0].as_py()
        raise InputError(f"the URL map sends {shown(name)} to two different pages")
    return pairs[:, 0], pairs[:, 1], int(np.count_nonzero(~is_whole))


def _own_pages(index: LabelIndex, labels: list[object], names: pa.Array) -> Array:
    """A URL that was only an alias of a page does not move that page."""
    if index.objects is not None:
        return index.find(labels)
    matches = match_names(index, names.cast(TEXT))
    return np.where((matches.ways == FOLDED) & (index.site is not None), -1, matches.pages)
