"""The audit's answer: its tables and its summary."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.page_facts import NOT_INDEXABLE
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.page_details import (
    BROKEN,
    NOFOLLOW_LINK,
    NOINDEX_PAGE,
    SOUND,
    UNFETCHED,
    depth_column,
    status_column,
)
from crawlrank.graphs.model.plain_site import site_of
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, arrow_table, largest, streamed_table, table
from crawlrank.graphs.questions.audit import forwarding
from crawlrank.graphs.questions.audit.findings import Finding, site_findings
from crawlrank.graphs.questions.audit.fixes import NOFOLLOW_PAGE, advice, grouped
from crawlrank.graphs.questions.audit.leaks import KINDS, Targets, leak_batches
from crawlrank.graphs.questions.flow.link_places import position_column
from crawlrank.graphs.questions.orphans import Orphans, linking_pages
from crawlrank.graphs.site.url_facts import OUTSIDE
from crawlrank.graphs.structure.distances import UNREACHED
from crawlrank.graphs.web.crawl import NOWHERE

MAX_DEPTH = 3
MIN_LINKS = 3
TRAFFIC_RATIO = 2  # a page has little rank for its traffic if its share of that is so many times its share of rank


class Audit(Answer):
    """Where a site loses rank, and which of its pages get too little, as `audit` returns it.

    A flow is a share of all rank, which totals 1.

    Attributes
    ----------
    summary : dict
        The `start` of click depth; the numbers of `pages` by state; for each kind in `leaks`, its `links`, `urls` and
        `flow`; and the number of rows in each other table.
    leaks : DataFrame
        A row for each page and URL that it links to: `kind`, `source` (the page to edit), `target` (as linked), `flow`,
        `position`, `sitewide`, and the `status` of where the link ends. Most flow first.
    fixes : DataFrame
        The leaks grouped by the edit that mends them, most flow first: `kind`, `target`, `position`, the number of
        `pages` to edit, `flow`, `sitewide`, `status`, `leads_to` (where a redirect ends), `source` (the page that
        loses most) and the `fix` in words.
    redirects : DataFrame
        Loops, chains, and redirects whose target is not in the crawl: `problem`, `url`, `status`, `hops`, `route`,
        the `flow` into it, and whether it ends `outside` the site.
    canonicals : DataFrame
        Canonicals that name no sound page of the site: `problem`, `url`, `canonical`, and the `rank` of its page.
    deep, barely_linked : DataFrame
        Indexable pages beyond `max_depth`, deepest first; and those that fewer than `min_links` pages link to, fewest
        first: `node`, `depth`, `linking_pages`, `rank` and `title`.
    orphans : DataFrame
        Pages that no other page links to, and joined URLs with traffic that are no pages: `node`, `rank`, `in_graph`
        and `reason`.
    underranked : DataFrame
        Pages with much traffic and little rank, widest gap first: the same columns as `deep`, with `traffic` and
        `traffic_share`. It is empty unless a table of traffic is joined.

    Examples
    --------
    >>> audit = crawlrank.pagerank(pd.read_csv("examples/site/all_inlinks.csv")).audit()
    >>> audit.fixes.query("kind == 'broken'")["fix"].iloc[0]
    'This footer link is broken (404) on 12 pages. Correct or remove it, or redirect its URL.'
    """

    MAIN = "leaks"

    def __init__(
        self, solution: Solution, traffic: str | None = None, max_depth: int = MAX_DEPTH, min_links: int = MIN_LINKS
    ) -> None:
        if reason := why_no_audit(solution.graph):
            raise InputError(reason)
        for name, value in ("max_depth", max_depth), ("min_links", min_links):
            if not isinstance(value, int | np.integer) or value < 0:
                raise InputError(f"{name} cannot be {shown(value)}: it must be a whole number, 0 or more")
        self._solution = solution
        self._site = site_of(solution.graph)
        self._max_depth = max_depth
        self._min_links = min_links
        self._traffic = solution.details.joined.traffic(traffic)
        self._traffic_column = traffic
        self._targets = Targets.of(solution, self._site)
        follows_none = (solution.graph.outflow.degree == 0).take(self._site.nodes, mode="clip")
        self._fixes, self._totals = grouped(leak_batches(solution, self._site, self._targets), follows_none)

    @streamed_table.largest_by("flow", is_sorted=True)
    def leaks(self) -> Iterator[Columns]:
        """The links that lose most rank"""
        for leaks in leak_batches(self._solution, self._site, self._targets):
            for start in range(0, max(len(leaks.kinds), 1), 1 << 16):
                kinds, sources, targets, positions, sitewide, flows = (
                    each[start : start + (1 << 16)] for each in leaks
                )
                yield {
                    "kind": texts(KINDS).take(to_arrow(kinds)),
                    "source": self._urls(sources),
                    "target": self._urls(targets),
                    "flow": flows,
                    "position": position_column(positions),
                    "sitewide": sitewide != 0,
                    "status": status_column(self._targets.statuses[targets]),
                }

    @table
    def fixes(self, limit: int | None) -> Columns:
        """Fixes, worst first"""
        return self._fix_columns(np.arange(len(self._fixes.kinds))[:limit])

    @table
    def redirects(self, limit: int | None) -> Columns:
        """Redirect loops, chains, and redirects whose target is not in the crawl"""
        site = self._site
        problems, hops = self._redirect_problems
        is_link = self._fixes.kinds != NOFOLLOW_PAGE
        flows = np.bincount(self._fixes.urls[is_link], self._fixes.flows[is_link], len(site.nodes))[problems.urls]
        is_outside = site.facts.has(OUTSIDE, problems.urls)
        rows = np.lexsort((-flows, is_outside))[:limit]
        urls = problems.urls[rows]
        statuses = np.where(site.facts.statuses[urls] != 0, site.facts.statuses[urls], self._targets.statuses[urls])
        return {
            "problem": texts(forwarding.REDIRECT_PROBLEMS).take(to_arrow(problems.codes[rows])),
            "url": self._urls(urls),
            "status": status_column(statuses),
            "hops": to_arrow(hops[rows], problems.codes[rows] == forwarding.CHAIN),
            "route": [forwarding.route(site, url) for url in urls.tolist()],
            "flow": flows[rows].astype(np.float64),
            "outside": is_outside[rows],
        }

    @table
    def canonicals(self, limit: int | None) -> Columns:
        """Canonicals that name no sound page of the site"""
        problems = self._canonical_problems
        pages = self._site.pages_of(problems.urls)
        ranks = np.where(pages >= 0, self._solution.scores[pages], 0.0)
        rows = largest(ranks, limit)
        return {
            "problem": texts(forwarding.CANONICAL_PROBLEMS).take(to_arrow(problems.codes[rows])),
            "url": self._urls(problems.urls[rows]),
            "canonical": self._urls(self._site.facts.canonicals[problems.urls[rows]]),
            "rank": ranks[rows],
        }

    @table
    def deep(self, limit: int | None) -> Columns:
        """Indexable pages that are many clicks deep, or that no clicks lead to"""
        pages = self._deep
        return self._page_columns(pages[np.lexsort((self._solution.scores[pages], -self._depths[pages]))[:limit]])

    @table
    def barely_linked(self, limit: int | None) -> Columns:
        """Indexable pages that few others link to"""
        pages = self._barely_linked
        return self._page_columns(pages[np.lexsort((self._solution.scores[pages], self._linking[pages]))[:limit]])

    @table
    def orphans(self, limit: int | None) -> Columns:
        """Orphans, which no other page links to"""
        return self._orphans.columns(limit)

    @table
    def underranked(self, limit: int | None) -> Columns:
        """Pages with much traffic and little rank"""
        traffic, shares = self._traffic_shares
        pages = self._underranked
        pages = pages[largest(shares[pages] - self._solution.scores[pages], limit)]
        columns = self._page_columns(pages)
        return {"node": columns["node"], "traffic": traffic[pages], "traffic_share": shares[pages]} | columns

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The main figures, which the class lists."""
        site = self._site
        fixes = self._fixes
        problems = self._redirect_problems[0]
        states = {"broken": BROKEN, "noindex": NOINDEX_PAGE, "unfetched": UNFETCHED}
        return {
            "start": None if site.start is None else site.urls.name(site.start),
            "pages": {"all": site.pages}
            | {state: int(np.count_nonzero(self._solution.details.states == kind)) for state, kind in states.items()},
            "leaks": {
                name: {
                    "links": int(self._totals.links[kind]),
                    "urls": len(np.unique(fixes.urls[fixes.kinds == kind])),
                    "flow": float(self._totals.flows[kind]),
                }
                for kind, name in enumerate(KINDS)
            },
            "fixes": len(fixes.kinds),
            "redirects": {name: problems.count_of(code) for code, name in enumerate(forwarding.REDIRECT_PROBLEMS)},
            "canonicals": len(self._canonical_problems.urls),
            "deep": len(self._deep),
            "barely_linked": len(self._barely_linked),
            "orphans": self._orphans.total,
            "underranked": len(self._underranked),
            "max_depth": self._max_depth,
            "min_links": self._min_links,
            "traffic": None if self._traffic is None else self._traffic[0],
        }

    def sentences(self) -> list[str]:
        findings = [f"{finding.headline} {finding.detail}" for finding in findings_of(self)]
        return [*self._solution.details.joined.notes, *findings]

    def _fix_columns(self, rows: Array) -> Columns:
        site = self._site
        fixes = self._fixes.at(rows)
        is_page = fixes.kinds == NOFOLLOW_PAGE
        statuses = np.where(is_page, 0, self._targets.statuses[fixes.urls])
        landings = site.landings[fixes.urls]
        loops = ~is_page & (site.facts.redirects[landings] != NOWHERE)
        redirects = ~is_page & ~loops & site.facts.is_redirect(fixes.urls)
        ends_in = np.select([loops, redirects], ["loop", "page"], "").tolist()
        cases = zip(
            fixes.kinds.tolist(),
            fixes.positions.tolist(),
            fixes.links.tolist(),
            statuses.tolist(),
            ends_in,
            strict=True,
        )
        return {
            "kind": texts(KINDS).take(to_arrow(np.where(is_page, NOFOLLOW_LINK, fixes.kinds))),
            "target": self._urls(fixes.urls, ~is_page),
            "position": position_column(1 << fixes.positions),
            "pages": np.where(is_page, 1, fixes.links),
            "flow": fixes.flows,
            "sitewide": fixes.sitewide,
            "status": status_column(statuses),
            "leads_to": self._urls(landings, redirects),
            "source": self._urls(fixes.sources),
            "fix": [advice(*case) for case in cases],
        }

    def _urls(self, urls: Array, is_present: Array | None = None) -> PageColumn:
        numbers = urls if is_present is None else np.where(is_present, urls.astype(np.int64), -1)
        return PageColumn(self._url_index, numbers)

    @cached_property
    def _url_index(self) -> LabelIndex:
        return replace(self._solution.graph.label_index, names=self._site.urls, site=None)

    def _page_columns(self, pages: Array) -> Columns:
        return {
            "node": PageColumn(self._solution.graph.label_index, pages),
            "depth": depth_column(self._depths[pages]),
            "linking_pages": self._linking[pages],
            "rank": self._solution.scores[pages],
            "title": self._solution.details.titles(pages),
        }

    @cached_property
    def _redirect_problems(self) -> tuple[forwarding.Problems, Array]:
        return forwarding.redirect_problems(self._site, self._targets)

    @cached_property
    def _canonical_problems(self) -> forwarding.Problems:
        return forwarding.canonical_problems(self._site, self._targets)

    @property
    def _depths(self) -> Array:
        return self._site.clicks.depths

    @cached_property
    def _linking(self) -> Array:
        return linking_pages(self._solution.graph)

    @cached_property
    def _is_indexable(self) -> Array:
        """As far as is known."""
        return (self._solution.details.states == SOUND) & (self._solution.details.indexable != NOT_INDEXABLE)

    @cached_property
    def _deep(self) -> Array:
        """Orphans have a table of their own."""
        is_deep = (self._depths > self._max_depth) & (self._site.start is not None)
        return np.flatnonzero(self._is_indexable & is_deep & ((self._depths != UNREACHED) | (self._linking > 0)))

    @cached_property
    def _barely_linked(self) -> Array:
        is_barely_linked = (self._linking > 0) & (self._linking < self._min_links) & (self._depths != 0)
        return np.flatnonzero(self._is_indexable & is_barely_linked)

    @cached_property
    def _orphans(self) -> Orphans:
        absent = texts([])
        if self._traffic is not None:
            urls, traffic = self._solution.details.joined.unjoined(self._traffic_column)
            absent = urls.filter(to_arrow(traffic > 0))
        return Orphans.of(self._solution, np.flatnonzero(self._depths == 0), absent, self._linking)

    @cached_property
    def _traffic_shares(self) -> tuple[Array, Array]:
        traffic = np.zeros(self._site.pages) if self._traffic is None else self._traffic[1]
        total = traffic[traffic > 0].sum()
        return traffic, traffic / total if total else traffic

    @cached_property
    def _underranked(self) -> Array:
        """Much traffic is more than the average page's. A home page has that whatever its links."""
        shares = self._traffic_shares[1]
        is_busy = (shares > 1 / len(shares)) & (self._depths != 0)
        return np.flatnonzero(is_busy & (shares >= TRAFFIC_RATIO * self._solution.scores))


def findings_of(audit: Audit) -> list[Finding]:
    kinds = np.where(audit._fixes.kinds == NOFOLLOW_PAGE, NOFOLLOW_LINK, audit._fixes.kinds)
    worst = arrow_table(audit._fix_columns(np.unique(kinds, return_index=True)[1])).to_pylist()
    knows_statuses = bool(audit._solution.details.statuses.any())
    return site_findings(audit, {row["kind"]: row for row in worst}, knows_statuses)


def why_no_audit(graph: BlockGraph) -> str | None:
    settings = graph.label_index.settings
    if settings.level != "page":
        return f"an audit is of pages, and this graph is of {settings.level}s. Rank it without a level"
    if settings.undirected or settings.reverse:
        return "an audit follows links as they are written, and this graph's are reversed or undirected"
    if graph.site is None and (graph.is_crawl or settings.site):
        return "this run kept no statuses, redirects or outside links, which an audit needs. Run the ranking again"
    if graph.label_index.objects is not None or graph.label_index.names.type != TEXT:
        return "an audit needs pages that are named by URL, and these are not"
    return None
