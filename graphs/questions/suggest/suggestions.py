"""The new links that lift some target pages most, and who pays for them."""

from collections.abc import Sequence
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.page_details import BROKEN
from crawlrank.graphs.model.solution import LEAST_SCORED, Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.questions.suggest.chosen_pages import allowed_sources
from crawlrank.graphs.questions.suggest.search import best_links
from crawlrank.graphs.questions.suggest.walk import Walk
from crawlrank.graphs.rank.jumps import Seeds

MAX_TARGETS = 10_000  # the search holds a number for each pair of targets


class Suggestions(Answer):
    """The links that `suggest` chose. `what_if` takes this as its `add_links`.

    Attributes
    ----------
    summary : dict
        The numbers of `links`, of links `asked` for, of `targets`, of allowed `sources` and of `payers`. The targets'
        total rank `before` and `after`, their `gain`, and the objective's `rise`.
    links : DataFrame
        In the order of choice: `source`, `target`, `gain` in the targets' total rank given the rows above, `rise` in
        the weighted mean of their log ranks, the `source_rank` before any new link, and `replaces_nofollow`.
    targets : DataFrame
        By falling gain: `node`, `weight`, `new_links`, rank `before` and `after`, and `change`.
    payers : DataFrame
        The pages that lose rank, most first: `node`, `before`, `after` and `change`.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b", "c"], "target": ["b", "a", "a"]})
    >>> ranking.suggest("c", n=1).payers["node"].tolist()
    ['b']
    """

    MAIN = "links"

    def __init__(
        self,
        solution: Solution,
        targets: Seeds,
        count: int,
        sources: Sequence[Any] | None,
        exclude: Sequence[Any],
        per_source: int,
    ) -> None:
        _check_request(targets, count, per_source)
        _check_model(solution)
        targets, self._notes = _without_broken(solution, targets)
        is_source = allowed_sources(solution, sources, exclude)
        walk = Walk(solution)
        self._label_index = solution.graph.label_index
        self._targets = targets
        self._before = walk.scores
        steps = best_links(solution.graph, walk, targets, is_source, per_source)
        self._steps = list(islice(steps, min(count, len(is_source) * len(targets.pages))))
        self._after = walk.scores
        self._change = self._after - self._before
        # A smaller loss could be the solver's error alone.
        self._payers = np.flatnonzero(self._change < -walk.tol * np.maximum(self._before, 1 / len(is_source)))
        self._has_spare_sources = len(self._steps) < int(is_source.sum()) * per_source
        before = float(self._before[targets.pages].sum())
        after = float(self._after[targets.pages].sum())
        self.summary = {
            "links": len(self._steps),
            "asked": int(count),
            "targets": len(targets.pages),
            "sources": int(is_source.sum()),
            "payers": len(self._payers),
            "before": before,
            "after": after,
            "gain": after - before,
            "rise": float(sum(step.rise for step in self._steps)),
        }

    @table
    def links(self, _limit: int | None) -> Columns:
        """Links to add, each the best given those above"""
        steps = self._steps
        sources = np.array([step.source for step in steps], np.int64)
        return {
            "source": PageColumn(self._label_index, sources),
            "target": PageColumn(self._label_index, np.array([step.target for step in steps], np.int64)),
            "gain": np.array([step.gain for step in steps], float),
            "rise": np.array([step.rise for step in steps], float),
            "source_rank": self._before[sources],
            "replaces_nofollow": np.array([step.replaces_nofollow for step in steps], bool),
        }

    @table
    def targets(self, limit: int | None) -> Columns:
        """The targets, before and after"""
        places = largest(self._change[self._targets.pages], limit)
        pages = self._targets.pages[places]
        linked = self._targets.pages.searchsorted([step.target for step in self._steps])
        return {
            "node": PageColumn(self._label_index, pages),
            "weight": self._targets.shares[places],
            "new_links": np.bincount(linked, minlength=len(self._targets.pages))[places],
        } | self._ranks(pages)

    @table
    def payers(self, limit: int | None) -> Columns:
        """Pages that lose most rank"""
        pages = self._payers[largest(-self._change[self._payers], limit)]
        return {"node": PageColumn(self._label_index, pages)} | self._ranks(pages)

    def _ranks(self, pages: Array) -> Columns:
        return {"before": self._before[pages], "after": self._after[pages], "change": self._change[pages]}

    def sentences(self) -> list[str]:
        return self._notes + self._about_links()

    def _about_links(self) -> list[str]:
        summary = self.summary
        targets = "target" if summary["targets"] == 1 else f"{summary['targets']:,} targets"
        if not self._steps:
            return [f"No new link from {counted(summary['sources'], 'allowed source')} would help the {targets}."]
        ranks = f"from {summary['before']:.3g} to {summary['after']:.3g}"
        if summary["before"] >= LEAST_SCORED:
            ranks += f": {summary['after'] / summary['before']:,.2f} times as much"
        lines = [f"{counted(summary['links'], 'new link')} would take the rank of the {targets} {ranks}."]
        if summary["links"] < summary["asked"]:
            reason = "no source may take another link"
            if self._has_spare_sources:
                reason = "no further link helps, of those that are allowed"
            lines.append(f"That is fewer than the {summary['asked']:,} asked for, since {reason}.")
        if unranked := np.count_nonzero(self._before[self._targets.pages] < LEAST_SCORED):
            lines.append(
                f"The seeds gave no rank to {counted(int(unranked), 'target')}, which counts as {LEAST_SCORED:g}."
            )
        if len(self._payers):
            losses = self._change[self._payers]
            page = self._payers[losses.argmin()]
            name = self._label_index.printable(np.array([page]))[0].as_py()
            share = percent(-self._change[page] / self._before[page])
            lines.append(
                f"{counted(len(losses), 'page')} would lose {-losses.sum():.3g} in all. "
                f"{name} would lose most: {share} of its rank."
            )
        return lines


def _check_request(targets: Seeds, count: int, per_source: int) -> None:
    for name, value in ("n", count), ("per_source", per_source):
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} cannot be {shown(value)}: it is a number of links, 1 or more")
    if len(targets.pages) > MAX_TARGETS:
        raise InputError(
            f"there are {len(targets.pages):,} targets, and the limit is {MAX_TARGETS:,}. Name those that matter most"
        )


def _without_broken(solution: Solution, targets: Seeds) -> tuple[Seeds, list[str]]:
    """Links to a broken URL would gain it rank, and help nobody. Also return a note if any is left out."""
    details = solution.details
    if not details.is_known or not (is_broken := details.states[targets.pages] == BROKEN).any():
        return targets, []
    broken = targets.pages[is_broken]
    name = shown(solution.graph.label_index.printable(broken[:1])[0].as_py())
    example = f"{name}, which is broken ({details.statuses[broken[0]]})"
    if is_broken.all():
        raise InputError(f"the links would lead to {example}. First mend it, or any redirect or canonical to it")
    sound = Seeds.from_weights(targets.pages[~is_broken], targets.shares[~is_broken])
    return sound, [f"Broken targets are left out: {len(broken):,}, such as {example}."]


def _check_model(solution: Solution) -> None:
    """The search needs a new link to change its source's shares alone, and the ranks to be PageRank itself."""
    graph = solution.graph
    if graph.label_index.settings.undirected:
        raise InputError("links are suggested only for a directed graph. Rank it without undirected")
    if graph.label_index.settings.reverse:
        raise InputError("in a reversed graph, a link to a page passes it no rank. Rank it without reverse")
    if solution.settings.iterations:
        raise InputError("gains cannot be worked out for a fixed number of steps. Rank the graph without iterations")
    if graph.site is not None and (graph.site.settings.position_weights or {}).get("sitewide", 1) != 1:
        raise InputError(
            "with a weight for sitewide links, a new link could change what other pages' links weigh. "
            "Rank the crawl without that weight; those for navigation, header and footer may stay"
        )
