"""What the Python API returns. Tables are built on first use."""

from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from crawlrank.graphs.columns import TEXT
from crawlrank.graphs.prepared import Prepared, Solution
from crawlrank.graphs.questions import Questions
from crawlrank.graphs.questions.answer import notebook_view
from crawlrank.graphs.rank.solve import Iteration
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.result_tables import component_table, page_table
from crawlrank.graphs.settings import RankSettings
from crawlrank.graphs.structure.undamped import Undamped


class Ranking(Questions):
    """PageRank scores, and the proof of how good they are."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution

    @property
    def error_bound(self) -> float:
        """The scores' errors total at most this."""
        return self._solution.error_bound

    @property
    def iterations(self) -> int:
        return len(self._solution.iterations)

    @cached_property
    def scores(self) -> pd.Series:
        """By page name, highest first, ties in name order. They total 1."""
        (scores, order), naming = self._solution.ranked, self._solution.graph.naming
        return pd.Series(scores.take(order), naming.labels(naming.names.take(order)).rename("node"), name="rank")

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """A row per iteration: `iteration`, `residual` (the L1 change) and `seconds`."""
        return pd.DataFrame(self._solution.iterations, columns=Iteration._fields)

    def __repr__(self) -> str:
        proof = f"{self.iterations} iterations, error at most {self.error_bound:.1e}"
        return f"<Ranking of {len(self._solution.scores):,} pages: {proof}>"

    def _repr_html_(self) -> str:
        return notebook_view(repr(self)[1:-1], self.scores.head(10).reset_index())


class Structure:
    """The links as a Markov chain."""

    undamped: Undamped
    """Whether the chain at damping 1 has one answer (`unique`), and whether it `converges`."""

    def __init__(self, graph: Prepared, solution: Solution | None) -> None:
        self._naming, self._anatomy, self._solution = graph.naming, graph.anatomy, solution
        surfer = solution.surfer if solution else Surfer.following(RankSettings(), len(graph), None)
        self.undamped = graph.undamped(surfer)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row per page, as in `ranks.parquet`."""
        names, ranked = self._naming.names, self._solution.ranked if self._solution else None
        return self._frame(page_table(names, self._anatomy, ranked, 0, len(names)), "node")

    @cached_property
    def components(self) -> pd.DataFrame:
        """A row per strong component that holds a cycle, as in `components.parquet`."""
        ranks = self._solution.component_ranks if self._solution else None
        return self._frame(component_table(self._naming.names, self._anatomy, ranks, slice(None)), "top_node")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The counts of `summary.json`."""
        return self._anatomy.counts() | {"undamped": self.undamped._asdict()}

    def _frame(self, table: pa.Table, named: str) -> pd.DataFrame:
        place = table.column_names.index("region")
        frame = table.set_column(place, "region", table["region"].cast(TEXT)).to_pandas()
        if named in frame:
            frame[named] = self._naming.labels(table[named].combine_chunks())
        return frame

    def __repr__(self) -> str:
        return (
            "<Structure of {nodes:,} pages: {strong_components:,} strong and {weak_components:,} weak components, "
            "{dangling:,} dangling pages, {traps:,} traps>"
        ).format_map(self.summary)

    def _repr_html_(self) -> str:
        return notebook_view(repr(self)[1:-1], self.components.head(10))
