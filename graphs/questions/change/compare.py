"""Two rankings, joined by name and through redirects.

Ranks total 1, so they all move when pages come or go. Rises and falls are therefore measured among the pages that both
rankings have: in relative rank, which is 1 for the average of those pages, and in position among them.
"""

from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.charts.plot import Plot
from crawlrank.graphs.errors import shown
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.questions.change.moves import REASONS, WAYS, moves_between
from crawlrank.graphs.structure.analysis import REGIONS

LOOSE_BOUND = 0.05  # in relative rank; above this, the answer warns that error may hide real changes
SLIGHT = 0.01  # of a page's relative rank. One new link moves nearly every page, and most by far less than this
DRAWN_MOVERS = 6  # of each kind
TOPS = 10, 100, 1000, 10_000
_COUNTS = {
    "nodes": "pages",
    "links": "links",
    "dangling": "dangling pages",
    "strong_components": "strong components",
    "weak_components": "weak components",
    "traps": "traps",
    "periodic_components": "periodic components",
}


class Comparison(Answer):
    """What changed between two rankings, as `crawlrank.compare` returns it.

    Rises and falls are measured among the pages that both have, under one name or through a move. They are in relative
    rank, in which the average of those pages has 1. A page has risen or fallen only if the error bounds cannot explain
    its change.

    Attributes
    ----------
    summary : dict
        The counts `shared_pages`, `new_pages`, `lost_pages`, `moved`, `unredirected`, `risers` and `fallers`;
        `marked_risers` and `marked_fallers`, which moved by over 1%; `unredirected_rank`; `spearman`, the rank
        correlation of the shared pages, or None if all of them tie; and `top_overlap`, the shares in `overlap`.
    pages : DataFrame
        All shared pages, best first: `node`, `change`, and the old and new relative rank and position among the
        shared pages, and rank in the whole graph.
    risers, fallers : DataFrame
        With the columns of `pages`, largest change first.
    new_pages, lost_pages : DataFrame
        The pages of only one ranking, best first: `node`, `position`, `rank` and `relative`.
    moved : DataFrame
        Old pages that now count as another, best first: `old_node`, `new_node`, the way they moved `by`, `old_rank`,
        `new_rank`, and whether they were `merged` into a page that another old page stands for.
    unredirected : DataFrame
        Sound old pages whose URL no longer leads to one, best first: `node`, `rank` and the `reason`.
    overlap : DataFrame
        How many of the top 10, 100, 1,000 and 10,000 stayed there: `top`, `kept` and `share`.
    structure : DataFrame
        Counts of pages, links, components and regions: `measure`, `old`, `new` and `change`.
    region_moves : DataFrame
        Pages that changed their region of the bow-tie: `old_region`, `new_region`, `pages` and `top_node`.
    ranking : Ranking
        The new ranking.
    names : tuple of str
        What a report calls the old and the new ranking.

    Examples
    --------
    >>> old = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
    >>> new = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "d"]})
    >>> changes = crawlrank.compare(old, new)
    >>> changes.new_pages["node"].tolist(), changes.summary["shared_pages"]
    (['d'], 2)
    """

    def __init__(
        self,
        old: Solution,
        new: Solution,
        names: tuple[str, str],
        ranking: Any = None,
        url_map: LinkLists | None = None,
    ) -> None:
        self.ranking = ranking
        self.names = names
        self._old = old
        self._new = new
        self._moves = moves_between(old, new, url_map)
        self._new_number = self._moves.new_pages  # by old page; -1 if it is lost
        # The shared pages, by their numbers in each graph.
        self._shared_old = np.flatnonzero(self._moves.is_paired)
        self._shared_new = self._new_number[self._shared_old]
        self._old_scale, old_error = _relative_scale(old, self._shared_old)
        self._new_scale, new_error = _relative_scale(new, self._shared_new)
        self._change = new.scores[self._shared_new] * self._new_scale - old.scores[self._shared_old] * self._old_scale
        self._uncertainty = old_error + new_error

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The main figures, which the class lists."""
        old, new = self._old, self._new
        shared = len(self._shared_old)
        marked = np.maximum(SLIGHT * self._old_scale * old.scores[self._shared_old], self._uncertainty)
        return {
            "shared_pages": shared,
            "new_pages": len(new.scores) - shared,
            "lost_pages": int(np.count_nonzero(self._new_number < 0)),
            "moved": len(self._moves.moved),
            "unredirected": len(self._moves.unredirected),
            "unredirected_rank": float(old.scores[self._moves.unredirected].sum()),
            "risers": int(np.count_nonzero(self._change > self._uncertainty)),
            "fallers": int(np.count_nonzero(self._change < -self._uncertainty)),
            "marked_risers": int(np.count_nonzero(self._change > marked)),
            "marked_fallers": int(np.count_nonzero(self._change < -marked)),
            "spearman": _correlation(_mid_ranks(old, self._shared_old), _mid_ranks(new, self._shared_new)),
            "top_overlap": {top: kept / top for top, kept in self._kept_in_top.items()},
        }

    @table
    def risers(self, limit: int | None) -> Columns:
        """Risers, by the change in relative rank (1 is the average shared page)"""
        return self._movers(self._change, self._uncertainty, limit)

    @table
    def fallers(self, limit: int | None) -> Columns:
        """Fallers"""
        return self._movers(-self._change, self._uncertainty, limit)

    @table
    def new_pages(self, limit: int | None) -> Columns:
        """New pages, best first"""
        return _unshared(self._new, self._shared_new, limit)

    @table
    def lost_pages(self, limit: int | None) -> Columns:
        """Lost pages, best first"""
        return _unshared(self._old, np.flatnonzero(self._new_number >= 0), limit)

    @table
    def moved(self, limit: int | None) -> Columns:
        """Pages that moved, best first"""
        moves = self._moves
        pages = moves.moved[largest(self._old.scores[moves.moved], limit)]
        return {
            "old_node": PageColumn(self._old.graph.label_index, pages),
            "new_node": PageColumn(self._new.graph.label_index, moves.new_pages[pages]),
            "by": texts(WAYS).take(to_arrow(moves.ways[pages])),
            "old_rank": self._old.scores[pages],
            "new_rank": self._new.scores[moves.new_pages[pages]],
            "merged": ~moves.is_paired[pages],
        }

    @table
    def unredirected(self, limit: int | None) -> Columns:
        """Old pages that lose their rank for want of a redirect"""
        pages = self._moves.unredirected
        pages = pages[largest(self._old.scores[pages], limit)]
        return {
            "node": PageColumn(self._old.graph.label_index, pages),
            "rank": self._old.scores[pages],
            "reason": texts(REASONS).take(to_arrow(self._moves.losses[pages])),
        }

    @table
    def overlap(self, _limit: int | None) -> Columns:
        """Pages that stayed at the top"""
        tops, kept = np.array(list(self._kept_in_top.items())).T
        return {"top": tops, "kept": kept, "share": kept / tops}

    @table
    def structure(self, _limit: int | None) -> Columns:
        """Structure"""
        old = _structure_counts(self._old)
        new = _structure_counts(self._new)
        names = [*_COUNTS.values(), *(f"pages in region {region}" for region in REGIONS)]
        return {"measure": names, "old": old, "new": new, "change": new - old}

    @table
    def region_moves(self, _limit: int | None) -> Columns:
        """Pages that changed region"""
        before = self._old.graph.structure.region[self._shared_old]
        after = self._new.graph.structure.region[self._shared_new]
        moved = np.flatnonzero(before != after)
        moved = moved[largest(self._new.scores[self._shared_new[moved]], None)]  # so each pair's first is its best
        pairs = before[moved] * len(REGIONS) + after[moved]
        pairs, best, pages = np.unique(pairs, return_index=True, return_counts=True)
        rows = largest(pages, None)
        return {
            "old_region": [REGIONS[pair // len(REGIONS)] for pair in pairs[rows]],
            "new_region": [REGIONS[pair % len(REGIONS)] for pair in pairs[rows]],
            "pages": pages[rows],
            "top_node": PageColumn(self._new.graph.label_index, self._shared_new[moved[best[rows]]]),
        }

    @table
    def pages(self, limit: int | None) -> Columns:
        """All shared pages, best first"""
        return self._movers(self._new.scores[self._shared_new], -1.0, limit)

    def sentences(self) -> list[str]:
        summary = self.summary
        old, new = self._old.figures, self._new.figures
        old_mass = old["rank_mass"]
        new_mass = new["rank_mass"]
        lines = [
            f"The graph went from {counted(old['nodes'], 'page')} and {counted(old['links'], 'link')} to "
            f"{new['nodes']:,} and {new['links']:,}: {summary['new_pages']:,} new, {summary['lost_pages']:,} lost"
            + (f", {summary['moved']:,} moved." if summary["moved"] else "."),
            *self._about_moves(),
            self._about_shared_pages(),
            f"The rank in dead ends went from {percent(old_mass['dangling'])} to {percent(new_mass['dangling'])}, "
            f"and in traps outside the core from {percent(_trapped(self._old))} to {percent(_trapped(self._new))}.",
        ]
        uncertain = int(np.count_nonzero(self._change)) - summary["risers"] - summary["fallers"]
        if self._uncertainty > LOOSE_BOUND and uncertain:
            lines.append(
                f"The error bounds are loose: {counted(uncertain, 'page')} moved by less than {self._uncertainty:.2g} "
                "in relative rank, which error could explain. "
                "The table 'pages' has them; a smaller tol would settle it."
            )
        if any(old["undamped"][key] != new["undamped"][key] for key in ("unique", "converges")):
            answers = "one answer" if new["undamped"]["unique"] else "many answers"
            would = "would" if new["undamped"]["converges"] else "need not"
            lines.append(f"Without damping, there would now be {answers}, and iteration {would} converge.")
        if differences := self._setting_differences():
            lines.append(f"The settings differ, which moves ranks too: {'; '.join(differences)}.")
        return lines

    def plot(self) -> Plot:
        """Draw the pages that rose and fell most, and the rank in each region before and after.

        Returns
        -------
        Plot
            A notebook shows it, and its `svg` can be saved.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> ranking.what_if(add_links=[("c", "a")]).plot().names
        ['movers', 'regions']
        """
        from crawlrank.graphs.charts.drawing import changes, shares

        risers, fallers = (self.arrow(name, DRAWN_MOVERS).to_pylist() for name in ("risers", "fallers"))
        movers = {str(row["node"]): row["change"] for row in risers + fallers[::-1]}
        old, new = (solution.figures["rank_mass"]["regions"] for solution in (self._old, self._new))
        regions = [region for region in REGIONS if old[region] or new[region]]
        by_region = {"Rank before": [old[each] for each in regions], "Rank after": [new[each] for each in regions]}
        return Plot({"movers": changes(movers, "Change in relative rank"), "regions": shares(regions, by_region)})

    def _about_moves(self) -> list[str]:
        """Only where pages are known to be a site's, or to move."""
        summary = self.summary
        lines = []
        if self._moves.unmapped:
            lines.append(f"Rows of the URL map that name no page on one side: {self._moves.unmapped:,}.")
        if summary["unredirected"] and (summary["moved"] or self._new.graph.site is not None):
            worst = self.arrow("unredirected", 1).to_pylist()[0]
            lines.append(
                f"For want of a redirect, {counted(summary['unredirected'], 'old URL')} "
                f"{'loses' if summary['unredirected'] == 1 else 'lose'} {percent(summary['unredirected_rank'])} of the "
                f"rank. Most is lost by {shown(worst['node'])} ({worst['reason']})."
            )
        return lines

    def _about_shared_pages(self) -> str:
        summary = self.summary
        if not summary["shared_pages"]:
            return "No name is in both, so the two may spell their pages differently."
        top, kept = next(iter(self._kept_in_top.items()))
        line = (
            f"Of {counted(summary['shared_pages'], 'shared page')}, {summary['risers']:,} rose and "
            f"{summary['fallers']:,} fell. "
        )
        if (summary["marked_risers"], summary["marked_fallers"]) != (summary["risers"], summary["fallers"]):
            line += f"By over {SLIGHT:.0%}, {summary['marked_risers']:,} rose and {summary['marked_fallers']:,} fell. "
        line += f"{kept:,} of the top {top:,} stayed there."
        if summary["spearman"] is not None:
            line += f" The rank correlation (Spearman) is {summary['spearman']:.4f}."
        return line

    def _setting_differences(self) -> list[str]:
        old = _settings_that_move_ranks(self._old)
        new = _settings_that_move_ranks(self._new)
        changed = [name for name in old if name in new and old[name] != new[name]]
        differences = [f"{name} was {_setting(old[name])} and is {_setting(new[name])}" for name in changed]
        old_seeds = self._old.jumps.teleport
        new_seeds = self._new.jumps.teleport
        if self._old.is_seeded != self._new.is_seeded:
            differences.append(f"only the {'old' if self._old.is_seeded else 'new'} ranking has seeds")
        elif old_seeds is not None and new_seeds is not None:
            pages = self._new_number[old_seeds.pages]
            same_pages = np.array_equal(np.sort(pages), new_seeds.pages)
            if not same_pages or not np.allclose(old_seeds.shares[pages.argsort()], new_seeds.shares):
                differences.append("the seeds are not the same")
        return differences

    @cached_property
    def _kept_in_top(self) -> dict[int, int]:
        """For each of `TOPS` that both graphs can fill, how many of the old top pages are among the new."""
        fewest = min(len(self._old.scores), len(self._new.scores))
        tops = [top for top in TOPS if top <= fewest]
        if not tops:
            tops = [fewest]
        old_order = self._old.ranked.order
        new_order = self._new.ranked.order
        return {top: int(np.isin(new_order[:top], self._new_number[old_order[:top]]).sum()) for top in tops}

    @cached_property
    def _positions(self) -> tuple[Array, Array]:
        """By old page and by new page, the position among the shared pages."""
        return _positions_among(self._old, self._shared_old), _positions_among(self._new, self._shared_new)

    def _movers(self, measure: Array, above: float, limit: int | None) -> Columns:
        """The shared pages whose `measure` is above a value, by falling measure."""
        rows = np.flatnonzero(measure > above)
        rows = rows[largest(measure[rows], limit)]
        old, new = self._old, self._new
        old_pages = self._shared_old[rows]
        new_pages = self._shared_new[rows]
        return {
            "node": PageColumn(new.graph.label_index, new_pages),
            "change": self._change[rows],
            "old_relative": old.scores[old_pages] * self._old_scale,
            "new_relative": new.scores[new_pages] * self._new_scale,
            "old_position": self._positions[0][old_pages],
            "new_position": self._positions[1][new_pages],
            "old_rank": old.scores[old_pages],
            "new_rank": new.scores[new_pages],
        }


def _relative_scale(solution: Solution, shared: Array) -> tuple[float, float]:
    """The factor from rank to relative rank, and the most that a relative rank can be off by."""
    if len(shared) == len(solution.scores):
        return len(shared), len(shared) * solution.error_bound
    total = float(solution.scores[shared].sum())
    scale = len(shared) / total if total else 0.0
    return scale, 2 * scale * solution.error_bound  # the total has its error too


def _trapped(solution: Solution) -> float:
    """The rank in traps, but for the core. That is closed too once a site has no dead end, which is no fault."""
    structure = solution.graph.structure
    mass = solution.figures["rank_mass"]
    is_core_closed = len(structure.number) and structure.number[0] == 0 and structure.closed[0]
    return max(float(mass["traps"] - mass["regions"]["core"]), 0.0) if is_core_closed else float(mass["traps"])


def _in_order(solution: Solution, pages: Array) -> Array:
    is_chosen = np.zeros(len(solution.scores), bool)
    is_chosen[pages] = True
    return solution.ranked.order[is_chosen[solution.ranked.order]]


def _positions_among(solution: Solution, pages: Array) -> Array:
    positions = np.zeros(len(solution.scores), np.int32)
    positions[_in_order(solution, pages)] = np.arange(1, len(pages) + 1, dtype=np.int32)
    return positions


def _structure_counts(solution: Solution) -> Array:
    figures = solution.figures
    return np.array([*(figures[key] for key in _COUNTS), *figures["regions"].values()])


def _settings_that_move_ranks(solution: Solution) -> dict[str, Any]:
    settings = solution.graph.label_index.settings.model_dump()
    if solution.graph.crawl_settings is not None:
        settings |= solution.graph.crawl_settings.model_dump(exclude={"start"})
    return settings | solution.settings.model_dump(include={"damping", "dangling", "iterations"})


def _setting(value: object) -> object:
    return "not set" if value is None else value


def _unshared(solution: Solution, shared: Array, limit: int | None) -> Columns:
    pages = np.delete(np.arange(len(solution.scores)), shared)
    pages = pages[largest(solution.scores[pages], limit)]
    return {
        "node": PageColumn(solution.graph.label_index, pages),
        "position": solution.positions[pages],
        "rank": solution.scores[pages],
        "relative": solution.scores[pages] * len(solution.scores),
    }


def _mid_ranks(solution: Solution, pages: Array) -> Array:
    """These pages' places among themselves, centred on 0. Tied pages share their mean place."""
    order = _in_order(solution, pages)
    starts = np.flatnonzero(np.diff(solution.scores[order], prepend=-1.0))  # of each group of ties
    sizes = np.diff(starts, append=len(order))
    places = np.empty(len(solution.scores))
    places[order] = np.repeat(starts + (sizes - len(order)) / 2, sizes)
    return places[pages]


def _correlation(old: Array, new: Array) -> float | None:
    spread = np.sqrt((old * old).sum() * (new * new).sum())
    return float((old * new).sum() / spread) if spread else None
