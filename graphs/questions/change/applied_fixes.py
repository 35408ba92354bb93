"""What an audit's fixes do to a site's hyperlinks.

Each does what the audit advises. A nofollow link is followed, unless it is broken. A link through a redirect is pointed
at where that ends. A sound page loses a canonical that names an unsound one. Any other leak is removed, and a page
without links of its own goes with the last link to it, since no crawler would find it then.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.model.page_details import BROKEN, NOFOLLOW_LINK, OUTSIDE_SITE, REDIRECT, SOUND
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.audit.leaks import KINDS, Targets
from crawlrank.graphs.site.hyperlinks import NOFOLLOW, POSITION_BITS, Hyperlinks
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import NOINDEX
from crawlrank.graphs.web.crawl import NOWHERE
from crawlrank.graphs.web.positions import POSITIONS

PROBLEMS = "broken", "redirect", "noindex", "nofollow"  # the kinds that `all` stands for


class FixRow(NamedTuple):
    """A row of an audit's table `fixes`."""

    kind: str
    target: str | None  # None for a page that follows no link
    position: str | None
    source: str | None


@dataclass(frozen=True)
class GivenFixes:
    kinds: Sequence[str] = ()  # every fix of these
    rows: Sequence[FixRow] = ()

    def __bool__(self) -> bool:
        return bool(self.kinds or self.rows)

    @classmethod
    def of(cls, given: Any) -> "GivenFixes":
        """From a kind, several, or rows of the table of fixes: as a DataFrame or a dict of columns."""
        if isinstance(given, str) or not hasattr(given, "keys"):
            words = [given] if isinstance(given, str) else list(given)
            return cls([_known(kind) for word in words for kind in (PROBLEMS if word == "all" else [word])])
        if missing := [name for name in FixRow._fields if name not in given]:
            raise InputError(
                f"fixes are rows of an audit's table 'fixes', and these have no column {shown(missing[0])}"
            )
        columns = [[given[name]] if np.ndim(given[name]) == 0 else given[name] for name in FixRow._fields]
        cells = [[cell if isinstance(cell, str) and cell else None for cell in column] for column in columns]
        return cls(rows=[FixRow(_known(kind), *rest) for kind, *rest in zip(*cells, strict=True)])


class AppliedFixes:
    def __init__(self, solution: Solution, site: Site, given: GivenFixes) -> None:
        self._site = site
        self._url_kinds = Targets.of(solution, site).kinds
        self._is_sound = self._url_kinds[site.landings] == SOUND
        self._fails_by_canonical = _fails_by_canonical(site, self._url_kinds)[site.landings]
        self._kinds = [KINDS.index(kind) for kind in given.kinds]
        links = [row for row in given.rows if row.target is not None]
        kinds = np.array([KINDS.index(row.kind) for row in links], np.int64)
        positions = np.array([_position(row.position) for row in links], np.int64)
        self._keys = _keys(_urls(site, [row.target for row in links]), kinds, positions)
        self._pages = site.nodes[_urls(site, [row.source for row in given.rows if row.target is None])]
        self.unlinked = np.zeros(len(site.nodes), bool)  # by URL: a link to it has been removed
        self.loses_canonical = np.zeros(len(site.nodes), bool)  # by URL

    def applied(self, rows: Hyperlinks) -> tuple[Hyperlinks, Array, Array]:
        """The rows with the fixes made; and masks of those that are to go, and of all that were fixed."""
        site = self._site
        kinds = self._url_kinds[rows.targets]
        if site.settings.nofollow != "keep":
            kinds = np.where(rows.is_marked(NOFOLLOW) & (kinds != OUTSIDE_SITE), NOFOLLOW_LINK, kinds)
        is_fixed = np.isin(kinds, self._kinds)
        if len(self._keys):
            is_fixed |= np.isin(_keys(rows.targets, kinds, rows.marks & POSITION_BITS), self._keys)
        is_fixed |= (kinds == NOFOLLOW_LINK) & np.isin(site.nodes[rows.sources], self._pages)
        is_followed = is_fixed & (kinds == NOFOLLOW_LINK)
        marks = np.where(is_followed, rows.marks & ~np.uint8(NOFOLLOW), rows.marks)
        # A link that is now followed may have a further fault, which is mended too if its kind is to be.
        kinds = np.where(is_followed, self._url_kinds[rows.targets], kinds)
        fails_by_canonical = self._fails_by_canonical[rows.targets]
        is_dead = (kinds == BROKEN) & ~fails_by_canonical
        is_mended = np.where(is_followed, np.isin(kinds, self._kinds) | is_dead, is_fixed)
        is_uncovered = is_mended & fails_by_canonical
        is_pointed = is_uncovered | (is_mended & (kinds == REDIRECT) & self._is_sound[rows.targets])
        goes = is_mended & ~is_pointed
        self.unlinked[rows.targets[goes | is_uncovered]] = True
        self.loses_canonical[site.landings[rows.targets[is_uncovered]]] = True
        targets = np.where(is_pointed, site.landings[rows.targets], rows.targets)
        return rows._replace(targets=targets, marks=marks), goes, is_fixed


def _fails_by_canonical(site: Site, url_kinds: Array) -> Array:
    """By URL: it answers and may be indexed, but its canonical makes it count as a page that is not sound."""
    facts = site.facts
    is_folded = site.table.node_urls.take(site.nodes, mode="clip") != np.arange(len(site.nodes))
    is_sound = (facts.redirects == NOWHERE) & (facts.statuses < 300) & ~facts.has(NOINDEX)
    return is_folded & is_sound & ~np.isin(url_kinds, (SOUND, OUTSIDE_SITE))


def _known(kind: Any) -> str:
    if kind not in KINDS:
        raise InputError(f"{shown(kind)} is no kind of fix: {', '.join(KINDS)} or all.{suggestion(str(kind), KINDS)}")
    return str(kind)


def _position(name: str | None) -> int:
    if name is not None and name not in POSITIONS:
        raise InputError(f"a fix has the position {shown(name)}, which is none of {', '.join(POSITIONS[1:])}")
    return POSITIONS.index(name or POSITIONS[0])


def _urls(site: Site, names: list[str | None]) -> Array:
    urls = site.find(texts([name or "" for name in names]))
    if len(urls) and urls.min() < 0:
        raise InputError(f"a fix names {shown(names[urls.argmin()])}, which is not in this crawl")
    return urls


def _keys(urls: Array, kinds: Array, positions: Array) -> Array:
    return (urls.astype(np.int64) * 8 + kinds) * 8 + positions
