"""Further rankings of one graph, under other seeds or another damping."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, largest, table
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.rank.settings import RankSettings


class Reranking(Answer):
    """Scores under each set of seeds at each damping. `Ranking.rerank` returns its table `pages`.

    Attributes
    ----------
    summary : dict
        The error bound of each new column.
    pages : DataFrame
        `node`, the present `rank`, and a column for each variation, in the order of the first variation's scores.
    """

    def __init__(self, solution: Solution, seeds: Mapping[str, Seeds | None], dampings: Sequence[Any]) -> None:
        if not seeds and not dampings:
            raise InputError("there is nothing to vary: give sets of seeds, or values of damping")
        own = solution.settings.model_dump(include=set(RankSettings.model_fields) - {"max_iterations"})
        variants = [RankSettings.checked(own | {"damping": damping}) for damping in dampings]
        if not seeds:
            seeds = {"": solution.jumps.teleport}
        if not variants:
            variants = [solution.settings]
        self._solution = solution
        self._scores: dict[str, Array] = {}
        self.summary = {}
        for name, teleport in seeds.items():
            for settings in variants:
                heading = [name] if name else []
                if dampings:
                    heading.append(f"damping {settings.damping}")
                column = ", ".join(heading)
                if column in ("", "node", "rank"):
                    raise InputError(f"a set of seeds cannot be called {column!r}")
                solved = solve_graph(solution.graph, settings, teleport)
                self._scores[column] = solved.scores
                self.summary[column] = solved.error_bound

    @table
    def pages(self, limit: int | None) -> Columns:
        """Scores, in the order of the first variation"""
        pages = largest(next(iter(self._scores.values())), limit)
        columns: Columns = {
            "node": PageColumn(self._solution.graph.label_index, pages),
            "rank": self._solution.scores[pages],
        }
        return columns | {name: scores[pages] for name, scores in self._scores.items()}

    def sentences(self) -> list[str]:
        return [f"In each new column, the errors total at most {max(self.summary.values()):.1e}."]


def seed_sets(solution: Solution, given: Mapping[str, Any] | None) -> dict[str, Seeds | None]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError("seeds must be a dict of named sets, such as {'blog': [...], 'shop': [...]}")
    label_index = solution.graph.label_index
    return {str(name): None if each is None else given_seeds(label_index, each) for name, each in (given or {}).items()}
