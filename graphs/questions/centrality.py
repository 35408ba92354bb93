"""Harmonic centrality, and hubs and authorities, as answers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from crawlrank.graphs.arrays.ordering import best_first
from crawlrank.graphs.measures.choice import method_for
from crawlrank.graphs.measures.method import measure
from crawlrank.graphs.measures.settings import MEASURE_SETTINGS
from crawlrank.graphs.measures.wording import notes_on, outcome_of
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, largest, table

if TYPE_CHECKING:
    import pandas as pd


class _MeasureAnswer(Answer):
    """A run's `saved` measure is the answer, unless some setting is given. One that is None counts as not given."""

    _MEASURE: str

    def __init__(self, graph: BlockGraph, saved: Mapping[str, Measured], settings: Mapping[str, Any]) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        if self._MEASURE in saved and not given:
            self._measured = saved[self._MEASURE]
        else:
            self._measured = measure(graph, method_for(graph, MEASURE_SETTINGS[self._MEASURE].checked(given)))
        self._label_index = graph.label_index
        self.summary = self._measured.summary

    def _best_by(self, column: str, limit: int | None) -> Columns:
        columns = self._measured.columns
        pages = best_first(columns[column]) if limit is None else largest(columns[column], limit)
        return {"node": PageColumn(self._label_index, pages)} | {name: each[pages] for name, each in columns.items()}


class Harmonic(_MeasureAnswer):
    """Harmonic centrality. `Ranking.harmonic` returns its table `pages`, as a Series.

    Attributes
    ----------
    summary : dict
        The `method`, which is 'exact' or 'estimate', and each page's relative standard `error`.
    pages : DataFrame
        `node` and `harmonic`, highest first.
    """

    _MEASURE = "harmonic"

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, by harmonic centrality"""
        return self._best_by("harmonic", limit)

    def sentences(self) -> list[str]:
        return [f"Harmonic centrality is {outcome_of(self.summary)}."]


class HubsAndAuthorities(_MeasureAnswer):
    """HITS. `Ranking.hits` returns its table `pages`.

    Attributes
    ----------
    summary : dict
        Whether the scores are `unique`, the `singular_value`, the `iterations` and their `residuals`.
    pages, hubs : DataFrame
        `node`, `hub` and `authority`: by falling authority, and by falling hub score.
    residuals : DataFrame
        `iteration` and `residual`.
    """

    _MEASURE = "hits"

    @table
    def pages(self, limit: int | None) -> Columns:
        """Pages, by authority"""
        return self._best_by("authority", limit)

    @table
    def hubs(self, limit: int | None) -> Columns:
        """Pages, by hub score"""
        return self._best_by("hub", limit)

    @table
    def residuals(self, limit: int | None) -> Columns:
        """The residual of each iteration"""
        residuals = np.array(self.summary["residuals"][:limit], np.float64)
        return {"iteration": np.arange(1, len(residuals) + 1), "residual": residuals}

    def sentences(self) -> list[str]:
        return [f"HITS: {outcome_of(self.summary)}.", *notes_on(self.summary)]


def by_name(answer: Answer) -> "pd.DataFrame":
    """The table `pages`, indexed by name and with the summary as its `attrs`."""
    frame = answer.frame("pages").set_index("node")
    frame.attrs = dict(answer.summary)
    return frame
