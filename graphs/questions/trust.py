"""TrustRank, and spam mass as Gyöngyi, Berkhin, Garcia-Molina and Pedersen define it.

Spam mass splits the linear scores p = d * P'p + (1 - d) * v, in which dangling pages lose their rank. They are
linear in v, so the part that trusted pages give is the solution with v = 1/n on those pages alone. PageRank
proper is scaled to total 1, by a factor that depends on v, and its parts do not add up.
"""

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.rank.jumps import Seeds


class Trust(Answer):
    """TrustRank and spam mass. `Ranking.trust` returns its table `pages`.

    Attributes
    ----------
    summary : dict
        The number of `seeds`, and `spam_mass`, the share of all rank that does not start at them.
    pages : DataFrame
        By falling trust: `node`, `rank` without seeds, `trust`, `spam_mass`, and `spam_rank`, which is `spam_mass`
        times `rank`.
    suspects : DataFrame
        The same, by falling `spam_rank`.
    """

    def __init__(self, solution: Solution, seeds: Seeds, good_share: float | None) -> None:
        if good_share is not None and not 0 < good_share <= 1:
            raise InputError(f"good_share cannot be {good_share}: it must be above 0, and at most 1")
        graph = solution.graph
        settings = solution.settings.model_copy(
            update={"dangling": "teleport", "iterations": None, "max_iterations": None}
        )
        unseeded = solution
        if solution.is_seeded or solution.settings.iterations:
            unseeded = solve_graph(graph, settings, None)
        trusted = solve_graph(graph, settings, seeds)
        evenly_trusted = trusted  # spam mass ignores the seeds' weights
        if (seeds.shares != seeds.shares[0]).any():
            evenly_trusted = solve_graph(graph, settings, Seeds.from_weights(seeds.pages, np.ones(len(seeds.pages))))
        trusted_share = len(seeds.pages) / len(graph) if good_share is None else good_share
        self._mass = 1 - trusted_share * evenly_trusted.visits_between_jumps() / unseeded.visits_between_jumps()
        if good_share is None:
            self._mass = np.maximum(self._mass, 0)  # only iteration error can make it negative
        self._label_index = graph.label_index
        self._rank = unseeded.scores
        self._trust = trusted.scores
        self.summary = {"seeds": len(seeds.pages), "spam_mass": float((self._mass * self._rank).sum())}

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, by TrustRank"""
        return self._columns(largest(self._trust, limit))

    @table
    def suspects(self, limit: int | None) -> Columns:
        """Pages with the most rank that trusted pages do not account for"""
        return self._columns(largest(self._mass * self._rank, limit))

    def sentences(self) -> list[str]:
        share = percent(1 - self.summary["spam_mass"])
        return [f"{share} of all rank goes back to {counted(self.summary['seeds'], 'trusted page')}."]

    def _columns(self, pages: Array) -> Columns:
        return {
            "node": PageColumn(self._label_index, pages),
            "rank": self._rank[pages],
            "trust": self._trust[pages],
            "spam_mass": self._mass[pages],
            "spam_rank": self._mass[pages] * self._rank[pages],
        }
