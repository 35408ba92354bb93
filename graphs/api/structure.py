"""A graph's structure, as DataFrames."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crawlrank.graphs.charts.plot import Plot
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.result_tables import component_table, page_frame, page_rows
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import notebook_view
from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.graphs.rank.settings import RankSettings


class Structure:
    """The links as a Markov chain, as `Graph.structure` returns it.

    Attributes
    ----------
    undamped : named tuple
        Whether the chain at damping 1 has one answer (`unique`), and whether power iteration `converges` on it.

    Examples
    --------
    >>> structure = crawlrank.Graph.from_edges({"source": [1, 2, 3], "target": [2, 1, 1]}).structure()
    >>> structure.components[["size", "period", "closed"]].to_dict("records")
    [{'size': 2, 'period': 2, 'closed': True}]
    >>> structure.undamped.unique, structure.undamped.converges
    (True, False)
    """

    def __init__(self, _graph: BlockGraph, _solution: Solution | None) -> None:
        self._label_index = _graph.label_index
        self._structure = _graph.structure
        self._solution = _solution
        jumps = _solution.jumps if _solution else JumpModel.from_settings(RankSettings(), len(_graph), None)
        self.undamped = _graph.undamped(jumps)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row for each page, as in `ranks.parquet`."""
        names = self._label_index.names
        if self._solution is None:
            return page_frame(self._label_index, page_rows(names, self._structure, np.arange(len(names)), None, 0))
        return page_frame(self._label_index, self._solution.page_table(0, len(names)))

    @cached_property
    def components(self) -> pd.DataFrame:
        """A row for each strong component that holds a cycle, as in `components.parquet`."""
        ranks = self._solution.component_ranks if self._solution else None
        table = component_table(self._label_index.names, self._structure, ranks, slice(None))
        return page_frame(self._label_index, table, "top_node")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The counts of `summary.json`."""
        return self._structure.counts() | {"undamped": self.undamped._asdict()}

    def plot(self) -> Plot:
        """Draw the bow-tie's regions, the components' sizes, and the pages' degrees.

        Returns
        -------
        Plot
            A notebook shows it, and its `svg` can be saved.

        Examples
        --------
        >>> crawlrank.Graph.from_edges({"source": [1, 2, 3], "target": [2, 1, 1]}).structure().plot().names
        ['regions', 'sizes', 'in_degree', 'out_degree']
        """
        from crawlrank.graphs.questions.plots import structure_charts  # which imports pygal

        return Plot(structure_charts(self._structure, self._solution.figures if self._solution else self.summary))

    def __repr__(self) -> str:
        return (
            "<Structure of {nodes:,} pages: {strong_components:,} strong and {weak_components:,} weak components, "
            "{dangling:,} dangling pages, {traps:,} traps>"
        ).format_map(self.summary)

    def _repr_html_(self) -> str:
        return notebook_view(repr(self)[1:-1], self.components.head(10))
