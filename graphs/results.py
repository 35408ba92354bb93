"""What the Python API returns. Tables are built on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd
import pyarrow as pa

from crawlrank.graphs.columns import TEXT
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.names import NameTable
from crawlrank.graphs.rank.solve import Course, Iteration
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.structure.anatomy import Anatomy
from crawlrank.graphs.structure.undamped import Undamped
from crawlrank.graphs.tables import Ranked, component_ranks, component_table, page_table

Labels = Callable[[pa.Array], pd.Index]
"""Turns names into the values by which the user knows the pages."""


def notebook_view(headline: str, table: pd.DataFrame) -> str:
    """HTML for a notebook. pandas escapes the cells."""
    with pd.option_context("display.max_colwidth", 200):
        return f"<p>{escape(headline)}</p>{table.to_html(index=False, float_format='{:.6g}'.format)}"


@dataclass(frozen=True, repr=False, eq=False)
class Ranking:
    """PageRank scores, and the proof of how good they are."""

    _values: Array
    _course: Course
    _names: NameTable
    _labels: Labels
    _surfer: Surfer

    @property
    def error_bound(self) -> float:
        """The scores' errors total at most this."""
        return self._course.error_bound

    @property
    def iterations(self) -> int:
        return len(self._course.iterations)

    @cached_property
    def scores(self) -> pd.Series:
        """By page name, highest first, ties in name order. They total 1."""
        order = self._ranked.order
        return pd.Series(self._values.take(order), self._labels(self._names.take(order)).rename("node"), name="rank")

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """A row per iteration: `iteration`, `residual` (the L1 change) and `seconds`."""
        return pd.DataFrame(self._course.iterations, columns=Iteration._fields)

    @cached_property
    def _ranked(self) -> Ranked:
        return Ranked.by(self._values)

    def __repr__(self) -> str:
        proof = f"{self.iterations} iterations, error at most {self.error_bound:.1e}"
        return f"<Ranking of {len(self._values):,} pages: {proof}>"

    def _repr_html_(self) -> str:
        return notebook_view(repr(self)[1:-1], self.scores.head(10).reset_index())


@dataclass(frozen=True, repr=False, eq=False)
class Structure:
    """The links as a Markov chain."""

    undamped: Undamped
    """Whether the chain at damping 1 has one answer (`unique`), and whether it `converges`."""
    _anatomy: Anatomy
    _names: NameTable
    _labels: Labels
    _ranked: Ranked | None

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row per page, as in `ranks.parquet`."""
        return self._frame(page_table(self._names, self._anatomy, self._ranked, 0, len(self._names)), "node")

    @cached_property
    def components(self) -> pd.DataFrame:
        """A row per strong component that holds a cycle, as in `components.parquet`."""
        ranks = None if self._ranked is None else component_ranks(self._anatomy, self._ranked)
        return self._frame(component_table(self._names, self._anatomy, ranks, slice(None)), "top_node")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The counts of `summary.json`."""
        return self._anatomy.counts() | {"undamped": self.undamped._asdict()}

    def _frame(self, table: pa.Table, named: str) -> pd.DataFrame:
        place = table.column_names.index("region")
        frame = table.set_column(place, "region", table["region"].cast(TEXT)).to_pandas()
        if named in frame:
            frame[named] = self._labels(table[named].combine_chunks())
        return frame

    def __repr__(self) -> str:
        return (
            "<Structure of {nodes:,} pages: {strong_components:,} strong and {weak_components:,} weak components, "
            "{dangling:,} dangling pages, {traps:,} traps>"
        ).format_map(self.summary)

    def _repr_html_(self) -> str:
        return notebook_view(repr(self)[1:-1], self.components.head(10))
