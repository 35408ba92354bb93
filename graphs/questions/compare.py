"""Two rankings, joined by name.

Ranks total 1, so they all shrink when a graph grows. Movers are therefore measured in relative rank: rank times
the number of pages, which is 1 for the average page. Seeded ranks do not thin out like that, so where both
rankings have seeds, both are scaled by the old number of pages.
"""

from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, Named, counted, largest, percent, table
from crawlrank.graphs.structure.analysis import REGIONS

LOOSE = 0.05  # in relative rank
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
    """What changed between two rankings. A page has risen or fallen only if the error bounds cannot explain it."""

    def __init__(self, old: Solution, new: Solution, names: tuple[str, str], ranking: Any = None) -> None:
        self.ranking = ranking  # the new one, as a `Ranking`
        self._old, self._new, self.names = old, new, names
        self._new_of = new.graph.label_index.joined(old.graph.label_index)
        self._was = np.flatnonzero(self._new_of >= 0)  # the shared pages, by their numbers in each graph
        self._is = self._new_of[self._was]
        self._scales = len(old.scores), len((old if old.is_seeded and new.is_seeded else new).scores)
        self._change = new.scores[self._is] * self._scales[1] - old.scores[self._was] * self._scales[0]
        self._noise = old.error_bound * self._scales[0] + new.error_bound * self._scales[1]

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        old, new, shared = self._old, self._new, len(self._was)
        return {
            "shared_pages": shared,
            "new_pages": len(new.scores) - shared,
            "lost_pages": len(old.scores) - shared,
            "risers": int(np.count_nonzero(self._change > self._noise)),
            "fallers": int(np.count_nonzero(self._change < -self._noise)),
            "spearman": _correlation(_mid_ranks(old, self._was), _mid_ranks(new, self._is)),
            "top_overlap": {top: kept / top for top, kept in self._kept_in_top.items()},
        }

    @table
    def risers(self, limit: int | None) -> Columns:
        """Risers, by the change in relative rank (1 is the average page)"""
        return self._movers(self._change, self._noise, limit)

    @table
    def fallers(self, limit: int | None) -> Columns:
        """Fallers"""
        return self._movers(-self._change, self._noise, limit)

    @table
    def new_pages(self, limit: int | None) -> Columns:
        """New pages, best first"""
        return _unshared(self._new, self._is, self._scales[1], limit)

    @table
    def lost_pages(self, limit: int | None) -> Columns:
        """Lost pages, best first"""
        return _unshared(self._old, self._was, self._scales[0], limit)

    @table
    def overlap(self, _limit: int | None) -> Columns:
        """Pages that stayed at the top"""
        tops, kept = np.array(list(self._kept_in_top.items())).T
        return {"top": tops, "kept": kept, "share": kept / tops}

    @table
    def structure(self, _limit: int | None) -> Columns:
        """Structure"""
        old, new = (
            np.array([*(each.figures[key] for key in _COUNTS), *each.figures["regions"].values()])
            for each in (self._old, self._new)
        )
        names = [*_COUNTS.values(), *(f"pages in region {region}" for region in REGIONS)]
        return {"measure": names, "old": old, "new": new, "change": new - old}

    @table
    def region_moves(self, _limit: int | None) -> Columns:
        """Pages that changed region"""
        before, after = self._old.graph.structure.region[self._was], self._new.graph.structure.region[self._is]
        moved = np.flatnonzero(before != after)
        moved = moved[largest(self._new.scores[self._is[moved]], None)]
        moves, best, pages = np.unique(before[moved] * len(REGIONS) + after[moved], True, return_counts=True)
        rows = largest(pages, None)
        return {
            "old_region": [REGIONS[move // len(REGIONS)] for move in moves[rows]],
            "new_region": [REGIONS[move % len(REGIONS)] for move in moves[rows]],
            "pages": pages[rows],
            "top_node": Named(self._new.graph.label_index, self._is[moved[best[rows]]]),
        }

    @table
    def pages(self, limit: int | None) -> Columns:
        """All shared pages, best first"""
        return self._movers(self._new.scores[self._is], -1.0, limit)

    def sentences(self) -> list[str]:
        facts, old, new = self.summary, self._old.figures, self._new.figures
        top, kept = next(iter(self._kept_in_top.items()))
        said = [
            f"The graph went from {counted(old['nodes'], 'page')} and {counted(old['links'], 'link')} to "
            f"{new['nodes']:,} and {new['links']:,}: {facts['new_pages']:,} new, {facts['lost_pages']:,} lost.",
            f"Of {counted(facts['shared_pages'], 'shared page')}, {facts['risers']:,} rose and {facts['fallers']:,} "
            f"fell. {kept:,} of the top {top:,} stayed there."
            + ("" if facts["spearman"] is None else f" The rank correlation (Spearman) is {facts['spearman']:.4f}."),
            "The rank in dead ends went from {} to {}, and in traps from {} to {}.".format(
                *(percent(each["rank_mass"][where]) for where in ("dangling", "traps") for each in (old, new))
            ),
        ]
        if self._noise > LOOSE and (hidden := int(np.count_nonzero(self._change)) - facts["risers"] - facts["fallers"]):
            said.append(
                f"The error bounds are loose: {counted(hidden, 'page')} moved by less than {self._noise:.2g} in "
                "relative rank, which error could explain. The table 'pages' has them; a smaller tol would settle it."
            )
        if not facts["shared_pages"]:
            said[1] = "No name is in both, so the two may spell their pages differently."
        if (old["undamped"]["unique"], old["undamped"]["converges"]) != (
            (unique := new["undamped"]["unique"]),
            (converges := new["undamped"]["converges"]),
        ):
            answers, settles = "one answer" if unique else "many answers", "would" if converges else "need not"
            said.append(f"Without damping, there would now be {answers}, and iteration {settles} converge.")
        if differences := self._other_settings():
            said.append(f"The settings differ, which moves ranks too: {'; '.join(differences)}.")
        return said

    def _other_settings(self) -> list[str]:
        old = _settings_that_move_ranks(self._old)
        new = _settings_that_move_ranks(self._new)
        changed = [name for name in old if name in new and old[name] != new[name]]
        said = [f"{name} was {_setting(old[name])} and is {_setting(new[name])}" for name in changed]
        before, after = (each.jumps.teleport for each in (self._old, self._new))
        if self._old.is_seeded != self._new.is_seeded:
            said.append(f"only the {'old' if self._old.is_seeded else 'new'} ranking has seeds")
        elif before and after:
            pages = self._new_of[before.pages]
            if not (
                np.array_equal(np.sort(pages), after.pages)
                and np.allclose(before.shares[pages.argsort()], after.shares)
            ):
                said.append("the seeds are not the same")
        return said

    @cached_property
    def _kept_in_top(self) -> dict[int, int]:
        fewest = min(len(self._old.scores), len(self._new.scores))
        return {
            top: int(np.isin(self._new_of[self._old.ranked.order[:top]], self._new.ranked.order[:top]).sum())
            for top in [top for top in TOPS if top <= fewest] or [fewest]
        }

    def _movers(self, measure: Array, above: float, limit: int | None) -> Columns:
        rows = np.flatnonzero(measure > above)
        rows = rows[largest(measure[rows], limit)]
        old, new, was, now = self._old, self._new, self._was[rows], self._is[rows]
        return {
            "node": Named(new.graph.label_index, now),
            "change": self._change[rows],
            "old_relative": old.scores[was] * self._scales[0],
            "new_relative": new.scores[now] * self._scales[1],
            "old_position": old.positions[was],
            "new_position": new.positions[now],
            "old_rank": old.scores[was],
            "new_rank": new.scores[now],
        }


def _settings_that_move_ranks(solution: Solution) -> dict[str, Any]:
    settings = solution.graph.label_index.settings.model_dump()
    if solution.graph.crawl_settings is not None:
        settings |= solution.graph.crawl_settings.model_dump()
    return settings | solution.settings.model_dump(include={"damping", "dangling", "iterations"})


def _setting(value: object) -> object:
    return "not set" if value is None else value


def _unshared(solution: Solution, shared: Array, scale: int, limit: int | None) -> Columns:
    pages = np.delete(np.arange(len(solution.scores)), shared)
    pages = pages[largest(solution.scores[pages], limit)]
    return {
        "node": Named(solution.graph.label_index, pages),
        "position": solution.positions[pages],
        "rank": solution.scores[pages],
        "relative": solution.scores[pages] * scale,
    }


def _mid_ranks(solution: Solution, pages: Array) -> Array:
    """These pages' places among themselves, centred on 0. Tied pages share their mean place."""
    chosen = np.zeros(len(solution.scores), bool)
    chosen[pages] = True
    order = solution.ranked.order[chosen[solution.ranked.order]]
    starts = np.flatnonzero(np.diff(solution.scores[order], prepend=-1.0))
    sizes, places = np.diff(starts, append=len(order)), np.empty(len(chosen))
    places[order] = np.repeat(starts + (sizes - len(order)) / 2, sizes)
    return places[pages]


def _correlation(old: Array, new: Array) -> float | None:
    spread = np.sqrt((old * old).sum() * (new * new).sum())
    return float((old * new).sum() / spread) if spread else None
