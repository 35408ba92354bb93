"""A graph held in memory: the Python front over the blocks, kernels and loop that runs use."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from crawlrank.graphs.columns import TEXT
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.kernel import Array, Room
from crawlrank.graphs.names import narrowed
from crawlrank.graphs.naming import Naming
from crawlrank.graphs.networkx_edges import edges_of
from crawlrank.graphs.partition import PartitionSettings, partition
from crawlrank.graphs.prepared import Prepared, Solution
from crawlrank.graphs.questions import Questions
from crawlrank.graphs.results import Ranking, Structure
from crawlrank.graphs.seeds import given_seeds
from crawlrank.graphs.settings import RankSettings, ThreadSettings
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.frames import frame_rows
from crawlrank.graphs.tables.rows import Faults, Rows, missing, name_column, weight_column
from crawlrank.graphs.tables.settings import FrameSettings
from crawlrank.graphs.tables.values import column_of
from crawlrank.graphs.threads import Threads


class _BuildSettings(PartitionSettings, ThreadSettings):
    pass


class _SolveSettings(RankSettings, ThreadSettings):
    pass


class Graph(Questions):
    """Pages and links, laid out once and then ranked as often as you like.

    Make one with `from_edges`, `from_networkx`, `from_igraph` or `from_scipy`. Each takes the
    settings `repeats`, `self_links`, `undirected`, `reverse`, `level`, `site`, `normalize_urls` and `threads`.

    >>> graph = Graph.from_edges({"source": ["a", "b", "b"], "target": ["b", "a", "c"]})
    >>> graph
    <Graph of 3 pages and 3 links>
    >>> graph.pagerank().scores.round(3).to_dict()
    {'b': 0.394, 'a': 0.303, 'c': 0.303}
    """

    def __init__(
        self,
        row_count: int,
        batch_of: Callable[[slice], Batch],
        pages: pa.Array | None,
        objects: pd.Index | None,
        has_text_names: bool,
        settings: Mapping[str, Any],
    ) -> None:
        """`objects`, if given, are the labels of the pages named 0, 1, 2 and so on."""
        checked = _BuildSettings.checked(settings)
        built = partition(row_count, batch_of, pages, checked, Threads(checked.threads))
        is_text = has_text_names or (pages is not None and len(pages) > 0 and pages.type == TEXT)
        naming = Naming(built.names, built.settings, objects, is_text)
        self._prepared = Prepared(naming, built.blocks, checked.threads, Room())
        self._prepared.layouts  # noqa: B018 - now, so that a ranking costs only its iterations

    @classmethod
    def from_edges(
        cls,
        frame: Any,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = None,
        *,
        nodes: Iterable[Any] | None = None,
        **settings: Any,
    ) -> "Graph":
        """From a pandas, Polars, Arrow or Dask table, or a dict of columns, with a row per link.

        Names are text or integers. A column headed `weight` weighs the links, unless `weight`
        names another or is False. `nodes` adds pages that may have no links.
        Raises `InputError`, naming the row, for a missing name or a negative or non-finite weight.
        """
        pages = None if nodes is None else name_column(column_of([nodes] if isinstance(nodes, str) else nodes), "nodes")
        if pages is not None and missing(pages).any():
            raise InputError(f"nodes: the name at position {missing(pages).argmax()} is missing")
        reading = {name: settings.pop(name) for name in FrameSettings.model_fields if name in settings}
        rows = frame_rows(frame, source, target, weight, FrameSettings.checked(reading))
        return cls(len(rows), rows.batch, pages, None, rows.has_text_names, settings)

    @classmethod
    def from_networkx(cls, graph: Any, weight: str | None = "weight", **settings: Any) -> "Graph":
        """From any kind of NetworkX graph. As in NetworkX, an edge without the `weight` attribute weighs 1."""
        if not hasattr(graph, "is_multigraph"):
            raise InputError(f"from_networkx takes a NetworkX graph, not a {type(graph).__name__}")
        nodes, sources, targets, weights = edges_of(graph, weight)
        if weights is None and weight not in (None, "weight"):
            raise InputError(f"no edge has the attribute {shown(weight)}")
        if weights is not None and weights.count(1) == len(weights):
            weights = None
        return cls._labelled(nodes, sources, targets, weights, {"undirected": not graph.is_directed()} | settings)

    @classmethod
    def from_igraph(cls, graph: Any, weight: str | None = "weight", **settings: Any) -> "Graph":
        """From an igraph graph. Pages are named by the vertex attribute `name` if there is one, or else by index."""
        if weight not in (None, "weight", *graph.es.attributes()):
            raise InputError(f"the edges have no attribute {shown(weight)}; they have {graph.es.attributes()}")
        labels = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
        sources, targets = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
        weights = graph.es[weight] if weight in graph.es.attributes() else None
        if not graph.is_directed():  # igraph walks an undirected loop from both of its ends
            edges = np.append(np.arange(len(sources)), np.flatnonzero(sources == targets))
            sources, targets, weights = sources[edges], targets[edges], weights and [weights[edge] for edge in edges]
        return cls._labelled(labels, sources, targets, weights, {"undirected": not graph.is_directed()} | settings)

    @classmethod
    def from_scipy(cls, matrix: Any, names: Sequence[Any] | None = None, **settings: Any) -> "Graph":
        """From a square matrix whose entry (i, j) weighs the link from page i to page j."""
        from scipy.sparse import coo_array

        entries = coo_array(matrix)
        labels = range(entries.shape[0]) if names is None else list(names)
        if entries.shape != (len(labels), len(labels)):
            raise InputError(
                f"the matrix must be square, with a name for each row: it is {entries.shape}, for {len(labels)} names"
            )
        weights = None if (entries.data == 1).all() else entries.data
        return cls._labelled(labels, entries.row, entries.col, weights, settings)

    @classmethod
    def _labelled(
        cls, labels: Sequence[Any], sources: Any, targets: Any, weights: Any, settings: Mapping[str, Any]
    ) -> "Graph":
        """From links between positions in `labels`."""
        index = pd.Index(labels, tupleize_cols=False)
        if not index.is_unique:
            raise InputError(f"two pages are named {shown(index[index.duplicated()][0])}")
        faults = Faults()
        values = None if weights is None else weight_column(column_of(weights), faults)
        for row in faults.rows()[:1]:
            raise InputError(
                f"the link from {shown(labels[sources[row]])} to {shown(labels[targets[row]])}: {faults.message(row)}"
            )
        plain = index.inferred_type in ("integer", "string") and not index.hasnans
        names = name_column(column_of(index if plain else np.arange(len(index))), "name")

        def batch_of(rows: slice) -> Batch:
            return Batch(
                Rows(names.take(sources[rows]), names.take(targets[rows]), None if values is None else values[rows])
            )

        return cls(len(sources), batch_of, names, None if plain else index, False, settings)

    def pagerank(
        self,
        damping: float = RankSettings.model_fields["damping"].default,
        tol: float = RankSettings.model_fields["tol"].default,
        seeds: Iterable[Any] | Mapping[Any, float] | None = None,
        *,
        warm_start: Any = None,
        **settings: Any,
    ) -> Ranking:
        """Scores whose errors are proven to total at most `tol`.

        `seeds` are the pages that the surfer jumps to: names, or weights by name. `warm_start` is
        an earlier `Ranking`, `Run` or Series of scores to start from. Further settings are `method`,
        `max_iterations`, `iterations`, `dangling` and `threads`.
        Raises `InputError` for a bad setting or an unknown seed, and `ConvergenceError` if iterations run out.
        """
        checked, graph = _SolveSettings.checked({"damping": damping, "tol": tol} | settings), self._prepared
        teleport = None if seeds is None else given_seeds(graph.naming, seeds)
        earlier = None if warm_start is None else self._earlier(warm_start)
        return Ranking(graph.solved(checked, teleport, earlier, checked.threads))

    def structure(self, ranking: Ranking | None = None) -> Structure:
        """Components, periods, traps and the bow-tie. With a `ranking`, the tables also have the rank columns."""
        if ranking is not None and ranking._solution.graph is not self._prepared:
            raise InputError("that ranking is of another graph")
        return Structure(self._prepared, None if ranking is None else ranking._solution)

    def __len__(self) -> int:
        return len(self._prepared)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} pages and {self._prepared.outflow.degree.sum():,} links>"

    @cached_property
    def _solution(self) -> Solution:  # type: ignore[override]
        """Questions put to the graph itself are about its ranking at the default settings."""
        return self.pagerank()._solution

    def _earlier(self, given: Any) -> Array:
        """Scores by page, from another ranking or a Series."""
        naming = self._prepared.naming
        if isinstance(given, Questions):
            solution = given._solution
            if solution.graph is self._prepared:
                return solution.scores.copy()
            pages, scores = naming.joined(solution.graph.naming), solution.scores
        elif isinstance(given, pd.Series) and given.dtype.kind in "iuf" and given.between(0, np.inf, "left").all():
            is_plain = naming.objects is None
            names = narrowed(name_column(column_of(given.index), "name")) if is_plain else naming.names_of(given.index)
            pages, scores = naming.names.find(names), (given / (given.sum() or 1)).to_numpy()
        else:
            raise InputError("warm_start must be a Ranking, a Run, or a Series of scores of 0 or more by name")
        earlier = np.zeros(len(self))
        earlier[pages[pages >= 0]] = scores[pages >= 0]
        return earlier


def pagerank(
    frame: Any,
    source: Hashable | None = None,
    target: Hashable | None = None,
    weight: Hashable | None = None,
    **settings: Any,
) -> Ranking:
    """`Graph.from_edges` and `Graph.pagerank` in one call, with the arguments of both."""
    building = {
        name: settings.pop(name)
        for name in ("nodes", *FrameSettings.model_fields, *_BuildSettings.model_fields)
        if name in settings
    }
    return Graph.from_edges(frame, source, target, weight, **building).pagerank(**settings)
