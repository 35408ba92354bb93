"""TrustRank, and spam mass as Gyöngyi, Berkhin, Garcia-Molina and Pedersen define it.

Spam mass splits the linear scores p = d * P'p + (1 - d) * v, in which dangling pages lose their rank. They are
linear in v, so the part that trusted pages give is the solution with v = 1/n on those pages alone. PageRank
proper is scaled to total 1, by a factor that depends on v, and its parts do not add up.
"""

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.questions.answer import Answer, Columns, Named, counted, largest, percent, table
from crawlrank.graphs.rank.jumps import Seeds


class Trust(Answer):
    def __init__(self, solution: Solution, seeds: Seeds, good_share: float | None) -> None:
        if good_share is not None and not 0 < good_share <= 1:
            raise InputError(f"good_share cannot be {good_share}: it must be above 0, and at most 1")
        graph, own = solution.graph, solution.settings
        settings = own.model_copy(update={"dangling": "teleport", "iterations": None, "max_iterations": None})
        plain = solve_graph(graph, settings, None) if solution.is_seeded or own.iterations else solution
        trusted = solve_graph(graph, settings, seeds)
        alike = (seeds.shares == seeds.shares[0]).all()
        core = (
            trusted if alike else solve_graph(graph, settings, Seeds.weighing(seeds.pages, np.ones(len(seeds.pages))))
        )
        mass = 1 - (good_share or len(seeds.pages) / len(graph)) * _linear(core) / _linear(plain)
        self._label_index, self._rank, self._trust = graph.label_index, plain.scores, trusted.scores
        self._mass = mass if good_share else np.maximum(mass, 0)  # where only iteration error can make it negative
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
            "node": Named(self._label_index, pages),
            "rank": self._rank[pages],
            "trust": self._trust[pages],
            "spam_mass": self._mass[pages],
            "spam_rank": self._mass[pages] * self._rank[pages],
        }


def _linear(solution: Solution) -> Array:
    damping = solution.settings.damping
    return solution.scores * ((1 - damping) / (1 - damping + damping * sum(solution.unlinked)))
