"""The audit's answer: its tables and its summary."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.page_details import (
    BROKEN,
    NOFOLLOW_LINK,
    NOINDEX_PAGE,
    OUTSIDE_SITE,
    REDIRECT,
    UNFETCHED,
    status_column,
)
from crawlrank.graphs.model.plain_site import site_of
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, arrow_table, largest, streamed_table, table
from crawlrank.graphs.questions.audit import forwarding
from crawlrank.graphs.questions.audit.advice import fix_columns, is_dead, is_problem
from crawlrank.graphs.questions.audit.findings import Finding, site_findings
from crawlrank.graphs.questions.audit.fixes import NOFOLLOW_PAGE, grouped
from crawlrank.graphs.questions.audit.leaks import KINDS, Targets, leak_batches
from crawlrank.graphs.questions.audit.weak_pages import Traffic, WeakPages
from crawlrank.graphs.questions.flow.link_places import position_column
from crawlrank.graphs.site.url_facts import OUTSIDE

MAX_DEPTH = 3
MIN_LINKS = 3


class Audit(Answer):
    """Where a site loses rank, and which of its pages get too little, as `audit` returns it.

    A flow is a share of all rank, which totals 1.

    Attributes
    ----------
    summary : dict
        The `start` of click depth; the numbers of `pages` by state; for each kind in `leaks`, its `links`, `urls` and
        `flow`; the number of rows in each other table; and `hidden_by_canonicals`, the URLs that a faulty canonical
        makes count as another page.
    leaks : DataFrame
        A row for each page and URL that it links to: `kind`, `source` (the page to edit), `target` (as linked), `flow`,
        `position`, `sitewide`, and the `status` of where the link ends. Most flow first.
    fixes : DataFrame
        The leaks grouped by the edit that mends them, most flow first: `kind`, `target`, `position`, the number of
        `pages` to edit, `flow`, `sitewide`, `status`, `leads_to` (where it ends, if elsewhere), `source` (the page that
        loses most) and the `fix` in words.
    problems : DataFrame
        The same, without the links to outside and unfetched URLs, which are usually meant, unless those are dead.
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
    underranked, lost_traffic : DataFrame
        Indexable pages with much traffic and little rank, widest gap first; and broken pages with traffic. They have
        the columns of `deep`, with `traffic`, `traffic_share` and `status`, and are empty unless traffic is joined.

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
        self._weak = WeakPages(solution, self._site, Traffic.of(solution, traffic), max_depth, min_links)
        self._url_index = solution.graph.label_index.of_urls(self._site)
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
        """All fixes, worst first"""
        return self._fix_columns(np.arange(len(self._fixes.kinds))[:limit])

    @table
    def problems(self, limit: int | None) -> Columns:
        """Fixes for faulty links, worst first"""
        return self._fix_columns(np.flatnonzero(is_problem(self._fixes, self._targets))[:limit])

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
        statuses = np.where(site.facts.is_redirect(urls), site.facts.statuses[urls], self._targets.statuses[urls])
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
        return self._weak.columns(self._weak.deep[:limit])

    @table
    def barely_linked(self, limit: int | None) -> Columns:
        """Indexable pages that few others link to"""
        return self._weak.columns(self._weak.barely_linked[:limit])

    @table
    def orphans(self, limit: int | None) -> Columns:
        """Orphans, which no other page links to"""
        return self._weak.orphan_columns(limit)

    @table
    def underranked(self, limit: int | None) -> Columns:
        """Indexable pages with much traffic and little rank"""
        return self._weak.traffic_columns(self._weak.underranked[:limit])

    @table
    def lost_traffic(self, limit: int | None) -> Columns:
        """Broken pages that still have traffic"""
        return self._weak.traffic_columns(self._weak.lost_traffic[:limit])

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The main figures, which the class lists."""
        site = self._site
        fixes = self._fixes
        weak = self._weak
        # Redirects are counted as they are linked, and other URLs by where they end.
        ends = np.where(fixes.kinds == REDIRECT, fixes.urls, site.nodes[fixes.urls])
        problems = self._redirect_problems[0]
        states = {"broken": BROKEN, "noindex": NOINDEX_PAGE, "unfetched": UNFETCHED}
        return {
            "start": None if site.start is None else site.urls.name(site.start),
            "pages": {"all": site.pages}
            | {state: int(np.count_nonzero(self._solution.details.states == kind)) for state, kind in states.items()},
            "leaks": {
                name: {
                    "links": int(self._totals.links[kind]),
                    "urls": len(np.unique(ends[fixes.kinds == kind])),
                    "flow": float(self._totals.flows[kind]),
                }
                for kind, name in enumerate(KINDS)
            },
            "fixes": len(fixes.kinds),
            "problems": int(np.count_nonzero(is_problem(fixes, self._targets))),
            "dead_outside_urls": len(np.unique(ends[self._dead_outside])),
            "redirects": {name: problems.count_of(code) for code, name in enumerate(forwarding.REDIRECT_PROBLEMS)},
            "canonicals": len(self._canonical_problems.urls),
            "hidden_by_canonicals": len(np.setdiff1d(self._canonical_problems.urls, site.page_urls)),
            **{name: len(getattr(weak, name)) for name in ("deep", "barely_linked", "underranked", "lost_traffic")},
            "orphans": weak.orphans.total,
            "max_depth": weak.max_depth,
            "min_links": weak.min_links,
            "traffic": weak.traffic.name,
            "traffic_joined": float(weak.traffic.shares.sum()),
        }

    def sentences(self) -> list[str]:
        findings = [f"{finding.headline} {finding.detail}" for finding in findings_of(self)]
        return [*self._solution.details.joined.notes, *findings]

    def _fix_columns(self, rows: Array) -> Columns:
        return fix_columns(self._fixes.at(rows), self._site, self._targets, self._url_index)

    def _urls(self, urls: Array) -> PageColumn:
        return PageColumn(self._url_index, urls)

    @cached_property
    def _dead_outside(self) -> Array:
        return np.flatnonzero((self._fixes.kinds == OUTSIDE_SITE) & is_dead(self._targets.statuses[self._fixes.urls]))

    @cached_property
    def _redirect_problems(self) -> tuple[forwarding.Problems, Array]:
        return forwarding.redirect_problems(self._site, self._targets)

    @cached_property
    def _canonical_problems(self) -> forwarding.Problems:
        return forwarding.canonical_problems(self._site, self._targets)


class FixGroup(NamedTuple):
    total: int
    worst: pa.Table  # with the columns of `Audit.fixes`


def fix_groups(audit: Audit, limit: int) -> dict[str, FixGroup]:
    """By the finding's topic: each kind of leak, and `problems` for the dead URLs outside the site."""
    kinds = np.where(audit._fixes.kinds == NOFOLLOW_PAGE, NOFOLLOW_LINK, audit._fixes.kinds)
    groups = {name: np.flatnonzero(kinds == kind) for kind, name in enumerate(KINDS)}
    groups["problems"] = audit._dead_outside
    return {
        topic: FixGroup(len(rows), arrow_table(audit._fix_columns(rows[:limit])))
        for topic, rows in groups.items()
        if len(rows)
    }


def findings_of(audit: Audit) -> list[Finding]:
    worst_fixes = {topic: group.worst.to_pylist()[0] for topic, group in fix_groups(audit, 1).items()}
    return site_findings(audit, worst_fixes, bool(audit._solution.details.statuses.any()))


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
