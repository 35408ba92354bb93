"""Pages, sections and a run's headline figures, period after period. One run is open at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.charts.plot import Plot
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, counted, largest, percent, table
from crawlrank.graphs.questions.flow.sections import Grouping, grouping_of

if TYPE_CHECKING:
    from markupsafe import Markup

DEFAULT_PAGES = 5
MAX_PAGES = 10_000
MAX_SECTIONS = 1000  # of each period, the best
MAX_ALIASES = 1000  # of a page, in one period

Row = dict[str, Any]
_PAGE_COLUMNS = {"rank": np.float64, "relative": np.float64, "position": np.int64, "in_degree": np.int64}
_CRAWL_COLUMNS = {"score": np.float64, "depth": np.int64, "status": np.int64}
_LEAKS = "broken", "redirect", "noindex", "nofollow", "outside", "unfetched"


@dataclass
class _Track:
    """One page through the periods."""

    label: Any
    names: list[Any] = field(default_factory=list)  # that it has had, the latest last
    old_urls: list[str] = field(default_factory=list)  # that have redirected to it
    rows: dict[str, Row] = field(default_factory=dict)  # by period

    def follow(self, period: str, solution: Solution) -> None:
        """Look for it by its latest name first, so that it is followed through one move after another."""
        found = solution.graph.label_index.find([*reversed(self.names), self.label])
        if found.max() >= 0:
            self._enter(period, solution, int(found[found >= 0][0]))

    def trace_back(self, period: str, solution: Solution) -> None:
        """Before it had its name, it was the best of the pages that came to redirect to it."""
        found = solution.graph.label_index.names.find(texts(self.old_urls))
        found = found[found >= 0]
        if len(found):
            self._enter(period, solution, int(found[solution.scores[found].argmax()]))

    def _enter(self, period: str, solution: Solution, page: int) -> None:
        row = solution.page_row(page)
        self.rows[period] = row | {"relative": row["rank"] * len(solution.scores)}
        self.names.append(row["node"])
        if site := solution.graph.site:
            urls = np.flatnonzero(site.nodes == page)
            self.old_urls += map(str, site.urls.take(urls[site.facts.is_redirect(urls)][:MAX_ALIASES]).to_pylist())


class History(Answer):
    """How pages, sections and the headline figures moved over a schedule's periods, as `crawlrank.history` returns it.

    Attributes
    ----------
    summary : dict
        The number of `periods`, the `first` and the `last`, and the number of `pages` that are followed.
    pages : DataFrame
        A row for each period and page: `period`, `node` (as it was asked for), `rank`, `relative` (1 is the average
        page), `position`, `in_degree`, for crawls `score`, `depth` and `status`, and the `name` that it had then. They
        are null where the period has no such page.
    sections : DataFrame
        A row for each period and section: `period`, `section`, `pages` and `rank`.
    figures : DataFrame
        A row for each period: `pages`, `links`, `dangling`, `traps`, `dangling_rank` and `trap_rank`; and for sites,
        `broken_pages` and the flow into each kind of leak.
    """

    def __init__(
        self,
        runs: Mapping[str, Callable[[], Solution]],
        pages: Sequence[Any],
        depth: int = 1,
        patterns: Sequence[tuple[str, Any]] = (),
    ) -> None:
        """`runs` opens each period's run, the oldest first."""
        if len(pages) > MAX_PAGES:
            raise InputError(f"history follows at most {MAX_PAGES:,} pages, and {len(pages):,} were given")
        self._periods = list(runs)
        if not pages:
            newest = runs[self._periods[-1]]()
            pages = newest.graph.label_index.printable(newest.ranked.order[:DEFAULT_PAGES]).to_pylist()
        self._tracks = [_Track(label) for label in dict.fromkeys(pages)]
        self._figures: list[Row] = []
        self._sections: list[Row] = []
        for period, load in runs.items():
            solution = load()
            for track in self._tracks:
                track.follow(period, solution)
            self._figures.append({"period": period} | _figures(solution.figures))
            self._sections += _section_rows(period, solution, grouping_of(solution.graph.label_index, depth, patterns))
        if unknown := next((track.label for track in self._tracks if not track.rows), None):
            raise InputError(
                f"{shown(unknown)} is a page in no period.{solution.graph.label_index.why_no_page(unknown)}"
            )
        held = {row["section"] for row in self._sections}
        if unmatched := next((pattern for name, pattern in patterns if name not in held), None):
            raise InputError(f"the section of {shown(unmatched)} has no page in any period")
        for period, load in reversed(list(runs.items())):
            if moved := [track for track in self._tracks if period not in track.rows and track.old_urls]:
                solution = load()
                for track in moved:
                    track.trace_back(period, solution)
        first, last = self._periods[0], self._periods[-1]
        self.summary = {"periods": len(runs), "first": first, "last": last, "pages": len(self._tracks)}

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, period by period"""
        cases = [(period, track) for track in self._tracks[:limit] for period in self._periods]
        rows = [track.rows.get(period, {}) for period, track in cases]
        kinds = _PAGE_COLUMNS | (_CRAWL_COLUMNS if any("score" in row for row in rows) else {})
        return (
            {"period": [period for period, _ in cases], "node": _names([track.label for _, track in cases])}
            | {name: _numbers(rows, name, kind) for name, kind in kinds.items()}
            | {"name": _names([row.get("node") for row in rows])}
        )

    @table
    def sections(self, limit: int | None) -> Columns:
        """Sections, period by period"""
        places = {section: place for place, section in enumerate(self._best_sections()[:limit])}
        rows = sorted(
            (row for row in self._sections if row["section"] in places), key=lambda row: places[row["section"]]
        )
        columns: Columns = {name: [row[name] for row in rows] for name in ("period", "section")}
        return columns | {"pages": _numbers(rows, "pages", np.int64), "rank": _numbers(rows, "rank", np.float64)}

    @table
    def figures(self, _limit: int | None) -> Columns:
        """The headline figures"""
        names = dict.fromkeys(name for row in self._figures for name in row if name != "period")
        kinds = {name: np.float64 if name.endswith(("_rank", "_flow")) else np.int64 for name in names}
        return {"period": self._periods} | {name: _numbers(self._figures, name, kind) for name, kind in kinds.items()}

    def sentences(self) -> list[str]:
        first, last = self._figures[0], self._figures[-1]
        if first is last:
            return [f"There is one period, {first['period']}, with {counted(first['pages'], 'page')}."]
        lines = [
            f"Over {len(self._periods):,} periods, from {first['period']} to {last['period']}, the graph went from "
            f"{counted(first['pages'], 'page')} and {counted(first['links'], 'link')} "
            f"to {last['pages']:,} and {last['links']:,}."
        ]
        if "broken_flow" in first and "broken_flow" in last:
            flows = f"from {percent(first['broken_flow'])} to {percent(last['broken_flow'])}"
            lines.append(f"The flow into broken URLs went {flows}.")
        for track in self._tracks[:DEFAULT_PAGES]:
            before, after = (track.rows.get(row["period"]) for row in (first, last))
            places = _place(before), _place(after)
            change = (
                f"began and ended at {places[0]}" if places[0] == places[1] else f"went from {places[0]} to {places[1]}"
            )
            has_moved = len({row["node"] for row in track.rows.values()}) > 1
            lines.append(f"{track.label} {change}." + (f" It is now {after['node']}." if after and has_moved else ""))
        return lines

    def plot(self) -> Plot:
        """Draw the pages, the sections and the headline figures over the periods.

        Returns
        -------
        Plot
            A notebook shows it. Only the first six pages and the six best sections are drawn.
        """
        return Plot(history_charts(self))

    def _best_sections(self) -> list[str]:
        """By the most rank that each ever held."""
        return list(dict.fromkeys(row["section"] for row in sorted(self._sections, key=lambda row: -row["rank"])))


def history_charts(history: History) -> "dict[str, Markup]":
    from crawlrank.graphs.charts.drawing import MAX_LINES, lines

    periods = history._periods

    def by_period(rows: Mapping[str, Row], name: str) -> list[float | None]:
        return [rows.get(period, {}).get(name) for period in periods]

    figures = {row["period"]: row for row in history._figures}
    pages = {str(track.label): by_period(track.rows, "relative") for track in history._tracks[:MAX_LINES]}
    charts = {"pages": lines(periods, pages, "Times the average")}
    sections = {
        section: by_period({row["period"]: row for row in history._sections if row["section"] == section}, "rank")
        for section in history._best_sections()[:MAX_LINES]
    }
    if sections:
        charts["sections"] = lines(periods, sections, "Share of rank", are_shares=True)
    charts["page count"] = lines(
        periods, {"Pages": by_period(figures, "pages"), "Dead ends": by_period(figures, "dangling")}, "Pages"
    )
    charts["link count"] = lines(periods, {"Links": by_period(figures, "links")}, "Links")
    losses = {"In dead ends": by_period(figures, "dangling_rank"), "In traps": by_period(figures, "trap_rank")}
    if any("broken_flow" in row for row in history._figures):
        losses = {kind.capitalize(): by_period(figures, f"{kind}_flow") for kind in _LEAKS}
    charts["losses"] = lines(periods, losses, "Share of rank", are_shares=True)
    return charts


def _figures(summary: Mapping[str, Any]) -> Row:
    row = {"pages": summary["nodes"]} | {name: summary[name] for name in ("links", "dangling", "traps")}
    row |= {"dangling_rank": summary["rank_mass"]["dangling"], "trap_rank": summary["rank_mass"]["traps"]}
    if audit := summary.get("audit"):
        row["broken_pages"] = audit["pages"]["broken"]
        row |= {f"{kind}_flow": audit["leaks"][kind]["flow"] for kind in _LEAKS}
    return row


def _section_rows(period: str, solution: Solution, grouping: Grouping | None) -> list[Row]:
    if grouping is None:
        return []
    pages = np.bincount(grouping.section_of, minlength=len(grouping.names))
    ranks = np.bincount(grouping.section_of, solution.scores, len(grouping.names))
    return [
        {"period": period, "section": grouping.names[section].as_py(), "pages": pages[section], "rank": ranks[section]}
        for section in largest(ranks, MAX_SECTIONS).tolist()
        if pages[section]
    ]


def _place(row: Row | None) -> str:
    return "no position" if row is None else f"position {row['position']:,}"


def _numbers(rows: Sequence[Row], name: str, kind: type) -> pa.Array:
    is_known = np.array([row.get(name) is not None for row in rows], bool)
    return to_arrow(np.array([row.get(name) or 0 for row in rows], kind), is_known)


def _names(names: Sequence[Any]) -> pa.Array:
    is_known = np.array([name is not None for name in names], bool)
    if all(type(name) is int and abs(name) < 2**63 for name in names if name is not None):
        return to_arrow(np.array([name or 0 for name in names], np.int64), is_known)
    return texts([str(name) for name in names]).take(to_arrow(np.arange(len(names)), is_known))
