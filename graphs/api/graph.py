"""A graph held in memory: the Python front over the blocks, kernels and loop that runs use."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from crawlrank.graphs.api.keywords import BuildKeywords, PagerankKeywords, SolveKeywords, TableKeywords
from crawlrank.graphs.api.ranking import GivenSeeds, Questions, Ranking
from crawlrank.graphs.api.settings import BuildSettings, SolveSettings, TableSettings
from crawlrank.graphs.api.structure import Structure
from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.interpreters.frames import frame_rows
from crawlrank.graphs.keywords import takes_settings
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.measured import Measured
from crawlrank.graphs.model.networkx_edges import edges_of
from crawlrank.graphs.model.partition import partition
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.rows import Faults, Rows, missing, name_column, weight_column
from crawlrank.graphs.tables.values import column_of
from crawlrank.graphs.web.settings import ModelSettings


class Graph(Questions):
    """Pages and links, laid out once and then ranked as often as you like.

    Make one with `from_edges`, `from_networkx`, `from_igraph` or `from_scipy`. Questions that are put to the
    graph itself, such as `explain`, are about its ranking at the default settings.

    Examples
    --------
    >>> graph = crawlrank.Graph.from_edges({"source": ["a", "b", "b"], "target": ["b", "a", "c"]})
    >>> graph
    <Graph of 3 pages and 3 links>
    >>> graph.pagerank().scores.round(3).to_dict()
    {'b': 0.394, 'a': 0.303, 'c': 0.303}
    """

    def __init__(self, graph: BlockGraph) -> None:
        if not isinstance(graph, BlockGraph):
            raise InputError("make a Graph with Graph.from_edges, from_networkx, from_igraph or from_scipy")
        self._block_graph = graph
        graph.layouts  # noqa: B018 - now, so that a ranking costs only its iterations

    @classmethod
    @takes_settings(TableSettings)
    def from_edges(
        cls,
        frame: Any,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = None,
        *,
        nodes: Iterable[Any] | None = None,
        **settings: Unpack[TableKeywords],
    ) -> "Graph":
        """Make a graph from a table with a row for each link, or from a crawler's export.

        The table is read by the same rule as a file. Pages are named by text or by integers.

        Parameters
        ----------
        frame : DataFrame
            A pandas, Polars, Arrow or Dask table, or a dict of columns.
        source, target : column label, optional
            The columns of the linking and the linked pages. By default they are found by their headings.
        weight : column label or False, optional
            The column of weights. By default, one that is headed `weight`; False ignores that.
        nodes : iterable, optional
            Further pages, which may have no links.
        **settings

        Returns
        -------
        Graph

        Raises
        ------
        InputError
            If the table does not seem to be a list of links, or a row has no name or a bad weight.

        Examples
        --------
        >>> crawlrank.Graph.from_edges({"from": [1, 1], "to": [2, 2]}, nodes=[3], repeats="collapse")
        <Graph of 3 pages and 1 links>
        """
        checked = TableSettings.checked(settings)
        pages = None
        if nodes is not None:
            pages = name_column(column_of([nodes] if isinstance(nodes, str) else nodes), "nodes")
            if missing(pages).any():
                raise InputError(f"nodes: the name at position {missing(pages).argmax()} is missing")
        rows = frame_rows(frame, source, target, weight, checked)
        return cls(_build(len(rows), rows.batch, pages, checked, has_text_names=rows.has_text_names))

    @classmethod
    @takes_settings(BuildSettings)
    def from_networkx(cls, graph: Any, weight: str | None = "weight", **settings: Unpack[BuildKeywords]) -> "Graph":
        """Make a graph from any kind of NetworkX graph, with any nodes.

        Parameters
        ----------
        graph : networkx.Graph
            If it is undirected, so is the result, unless `undirected` says otherwise.
        weight : str or None, default 'weight'
            The edge attribute that weighs the links. As in NetworkX, an edge without it weighs 1.
        **settings

        Returns
        -------
        Graph

        Raises
        ------
        InputError
            If a weight is negative or no number, or if no edge has an attribute that was asked for.

        Examples
        --------
        >>> import networkx as nx
        >>> crawlrank.Graph.from_networkx(nx.path_graph(3))
        <Graph of 3 pages and 4 links>
        """
        if not hasattr(graph, "is_multigraph"):
            raise InputError(f"from_networkx takes a NetworkX graph, not a {type(graph).__name__}")
        nodes, sources, targets, weights = edges_of(graph, weight)
        if weights is None and weight not in (None, "weight"):
            raise InputError(f"no edge has the attribute {shown(weight)}")
        if weights is not None and weights.count(1) == len(weights):
            weights = None
        return cls(
            _build_labelled(nodes, sources, targets, weights, {"undirected": not graph.is_directed(), **settings})
        )

    @classmethod
    @takes_settings(BuildSettings)
    def from_igraph(cls, graph: Any, weight: str | None = "weight", **settings: Unpack[BuildKeywords]) -> "Graph":
        """Make a graph from an igraph graph.

        Parameters
        ----------
        graph : igraph.Graph
            Pages are named by the vertex attribute `name` if there is one, or else by index.
        weight : str or None, default 'weight'
            The edge attribute that weighs the links, if the graph has it.
        **settings

        Returns
        -------
        Graph

        Raises
        ------
        InputError
            If two vertices have one name, a weight is bad, or an attribute that was asked for is not there.

        Examples
        --------
        >>> import igraph
        >>> crawlrank.Graph.from_igraph(igraph.Graph.Ring(4, directed=True))
        <Graph of 4 pages and 4 links>
        """
        if weight not in (None, "weight", *graph.es.attributes()):
            raise InputError(f"the edges have no attribute {shown(weight)}; they have {graph.es.attributes()}")
        labels = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
        sources, targets = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
        weights = graph.es[weight] if weight in graph.es.attributes() else None
        if not graph.is_directed():
            # igraph walks an undirected loop from both of its ends, so each loop is listed twice.
            edges = np.append(np.arange(len(sources)), np.flatnonzero(sources == targets))
            sources = sources[edges]
            targets = targets[edges]
            weights = None if weights is None else [weights[edge] for edge in edges]
        return cls(
            _build_labelled(labels, sources, targets, weights, {"undirected": not graph.is_directed(), **settings})
        )

    @classmethod
    @takes_settings(BuildSettings)
    def from_scipy(cls, matrix: Any, names: Sequence[Any] | None = None, **settings: Unpack[BuildKeywords]) -> "Graph":
        """Make a graph from an adjacency matrix.

        Parameters
        ----------
        matrix : sparse or dense matrix
            Entry (i, j) weighs the link from page i to page j.
        names : sequence, optional
            A name for each row. By default, pages are named by index.
        **settings

        Returns
        -------
        Graph

        Raises
        ------
        InputError
            If the matrix is not square or has a bad entry, or the names do not fit it.

        Examples
        --------
        >>> crawlrank.Graph.from_scipy(np.array([[0, 2], [1, 0]]), names=["a", "b"])
        <Graph of 2 pages and 2 links>
        """
        from scipy.sparse import coo_array

        entries = coo_array(matrix)
        labels = range(entries.shape[0]) if names is None else list(names)
        if entries.shape != (len(labels), len(labels)):
            raise InputError(
                f"the matrix must be square, with a name for each row: it is {entries.shape}, for {len(labels)} names"
            )
        weights = None if (entries.data == 1).all() else entries.data
        return cls(_build_labelled(labels, entries.row, entries.col, weights, settings))

    @takes_settings(SolveSettings)
    def pagerank(
        self,
        damping: float = RankSettings.model_fields["damping"].default,
        tol: float = RankSettings.model_fields["tol"].default,
        seeds: GivenSeeds | None = None,
        *,
        warm_start: Any = None,
        **settings: Unpack[SolveKeywords],
    ) -> Ranking:
        """Rank the pages, with a proof that the scores' errors total at most `tol`.

        Parameters
        ----------
        damping : float, default 0.85
            The chance that the surfer follows a link; at least 0, below 1.
        tol : float, default 1e-09
            The most that the scores' errors may total.
        seeds : list of names, or dict or Series of weights by name, optional
            The pages that the surfer jumps to. By default, all pages alike.
        warm_start : Ranking, Run or Series, optional
            Earlier scores to start from, joined by name.
        **settings

        Returns
        -------
        Ranking

        Raises
        ------
        InputError
            For a bad setting, or a seed that is no page.
        ConvergenceError
            If `max_iterations` runs out.

        Examples
        --------
        >>> graph = crawlrank.Graph.from_edges({"source": ["a", "b"], "target": ["b", "a"]})
        >>> graph.pagerank(damping=0.5, seeds=["a"]).scores.round(3).to_dict()
        {'a': 0.667, 'b': 0.333}
        """
        checked = SolveSettings.checked({"damping": damping, "tol": tol, **settings})
        graph = self._block_graph
        teleport = None if seeds is None else given_seeds(graph.label_index, seeds)
        earlier = None if warm_start is None else _earlier_scores(graph, warm_start)
        return Ranking(solve_graph(graph, checked, teleport, earlier, checked.threads))

    def structure(self, ranking: Ranking | None = None) -> Structure:
        """Find the components, periods, traps and the bow-tie.

        Parameters
        ----------
        ranking : Ranking, optional
            A ranking of this graph. With it, the tables also have the columns about rank.

        Returns
        -------
        Structure

        Raises
        ------
        InputError
            If the ranking is of another graph.

        Examples
        --------
        >>> crawlrank.Graph.from_edges({"source": [1, 2, 3], "target": [2, 1, 1]}).structure()
        <Structure of 3 pages: 2 strong and 1 weak components, 0 dangling pages, 1 traps>
        """
        if ranking is not None and ranking._solution.graph is not self._block_graph:
            raise InputError("that ranking is of another graph")
        return Structure(self._block_graph, None if ranking is None else ranking._solution)

    def __len__(self) -> int:
        return len(self._block_graph)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} pages and {self._block_graph.outflow.degree.sum():,} links>"

    def _graph_and_measures(self) -> tuple[BlockGraph, Mapping[str, Measured]]:
        """Without ranking the graph first."""
        return self._block_graph, {}

    @cached_property
    def _solution(self) -> Solution:  # type: ignore[override]
        return self.pagerank()._solution


@takes_settings(SolveSettings, TableSettings)
def pagerank(
    frame: Any,
    source: Hashable | None = None,
    target: Hashable | None = None,
    weight: Hashable | None = None,
    *,
    nodes: Iterable[Any] | None = None,
    seeds: GivenSeeds | None = None,
    warm_start: Any = None,
    **settings: Unpack[PagerankKeywords],
) -> Ranking:
    """Rank the links in a table: `Graph.from_edges` and `Graph.pagerank` in one call.

    Parameters
    ----------
    frame : DataFrame
        A pandas, Polars, Arrow or Dask table, or a dict of columns, with a row for each link; or a crawler's export.
    source, target : column label, optional
        The columns of the linking and the linked pages. By default they are found by their headings.
    weight : column label or False, optional
        The column of weights. By default, one that is headed `weight`; False ignores that.
    nodes : iterable, optional
        Further pages, which may have no links.
    seeds : list of names, or dict or Series of weights by name, optional
        The pages that the surfer jumps to. By default, all pages alike.
    warm_start : Ranking, Run or Series, optional
        Earlier scores to start from, joined by name.
    **settings

    Returns
    -------
    Ranking

    Raises
    ------
    InputError
        If the table does not seem to be a list of links; or for a bad row, setting or seed.
    ConvergenceError
        If `max_iterations` runs out.

    Examples
    --------
    >>> ranking = crawlrank.pagerank(pd.read_csv("examples/crawl.csv"), tol=1e-12)
    >>> ranking.scores.index[0], ranking.error_bound <= 1e-12
    ('https://shop.example/basket', True)
    """
    given: dict[str, Any] = dict(settings)
    building = {name: given.pop(name) for name in TableSettings.model_fields if name in given}
    graph = Graph.from_edges(frame, source, target, weight, nodes=nodes, **building)
    return graph.pagerank(seeds=seeds, warm_start=warm_start, **given)


def _build(
    row_count: int,
    batch_of: Callable[[slice], Batch],
    pages: pa.Array | None,
    settings: BuildSettings,
    has_text_names: bool = False,
    objects: pd.Index | None = None,
) -> BlockGraph:
    """`objects`, if given, are the labels of the pages named 0, 1, 2 and so on."""
    graph = partition(row_count, batch_of, pages, settings.subset(ModelSettings), settings.threads)
    is_text = has_text_names or (pages is not None and len(pages) > 0 and pages.type == TEXT)
    graph.label_index = replace(graph.label_index, objects=objects, is_text=is_text)
    return graph


def _build_labelled(
    labels: Sequence[Any], sources: Array, targets: Array, weights: Any, settings: Mapping[str, Any]
) -> BlockGraph:
    """From links between positions in `labels`."""
    index = pd.Index(labels, tupleize_cols=False)
    if not index.is_unique:
        raise InputError(f"two pages are named {shown(index[index.duplicated()][0])}")
    faults = Faults()
    values = None if weights is None else weight_column(column_of(weights), faults)
    if (row := faults.first()) is not None:
        link = f"the link from {shown(labels[sources[row]])} to {shown(labels[targets[row]])}"
        raise InputError(f"{link}: {faults.message(row)}")
    are_names = index.inferred_type in ("integer", "string") and not index.hasnans
    names = name_column(column_of(index if are_names else np.arange(len(index))), "name")

    def batch_of(rows: slice) -> Batch:
        return Batch(
            Rows(names.take(sources[rows]), names.take(targets[rows]), None if values is None else values[rows])
        )

    objects = None if are_names else index
    return _build(len(sources), batch_of, names, BuildSettings.checked(settings), objects=objects)


def _earlier_scores(graph: BlockGraph, given: Any) -> Array:
    """Scores by page, from another ranking or a Series."""
    if isinstance(given, Questions):
        return given._solution.scores_on(graph)[0]
    if not (isinstance(given, pd.Series) and given.dtype.kind in "iuf" and given.between(0, np.inf, "left").all()):
        raise InputError("warm_start must be a Ranking, a Run, or a Series of scores of 0 or more by name")
    label_index = graph.label_index
    if label_index.objects is None:
        pages = label_index.names.find(narrowed(name_column(column_of(given.index), "name")))
    else:
        pages = label_index.find(given.index)
    scores = np.zeros(len(graph))
    scores[pages[pages >= 0]] = (given / (given.sum() or 1)).to_numpy()[pages >= 0]
    return scores
