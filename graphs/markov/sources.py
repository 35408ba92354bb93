"""A chain's transition matrix and states, from a user's matrix or graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from crawlrank.graphs.api.graph import Graph
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.rank.jumps import JumpModel, Seeds
from crawlrank.graphs.rank.settings import RankSettings


def from_matrix(matrix: Any, states: Any) -> tuple[TransitionMatrix, pd.Index]:
    if isinstance(matrix, pd.DataFrame):
        matrix, states = _aligned(matrix, states)
    shape = matrix.shape if hasattr(matrix, "shape") else checks.numbers(matrix, "the matrix").shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix must be square, with a row and a column for each state, and its shape is {shape}")
    index = checks.state_index(states, shape[0])
    return TransitionMatrix(checks.probability_rows(matrix, "the matrix", index), len(index)), index


def from_graph(
    graph: Graph, states: Any, damping: float | None = None, seeds: Any = None, dangling: str = "teleport"
) -> tuple[TransitionMatrix, pd.Index, Callable[[float], Solution] | None]:
    """With damping, also the way to its stationary distribution within a tolerance, which is PageRank."""
    if states is not None:
        raise InputError("a graph's states are its pages, so states cannot be given")
    block_graph = graph._block_graph
    is_damped = damping is not None and damping != 1
    settings = RankSettings.checked({"dangling": dangling} | ({"damping": damping} if is_damped else {}))
    teleport = None if seeds is None else given_seeds(block_graph.label_index, seeds)
    jumps = JumpModel.from_settings(
        settings if is_damped else settings.model_copy(update={"damping": 1.0}), len(graph), teleport
    )
    labels = block_graph.label_index.labels(block_graph.label_index.names.take(np.arange(len(graph))))
    ranking = partial(_ranked, block_graph, settings, teleport) if is_damped else None
    return TransitionMatrix.of_graph(block_graph, jumps), labels.rename("state"), ranking


def _ranked(graph: BlockGraph, settings: RankSettings, seeds: Seeds | None, tol: float) -> Solution:
    return solve_graph(graph, settings.model_copy(update={"tol": min(tol, settings.tol)}), seeds)


def _aligned(frame: pd.DataFrame, states: Any) -> tuple[pd.DataFrame, Any]:
    """Columns are matched to rows by label. Labels that were read from a file may be text on one side only."""
    rows = frame.index
    columns = frame.columns
    plain = pd.RangeIndex(len(frame))
    if frame.shape[0] != frame.shape[1]:
        extra = columns[~columns.map(str).isin(rows.map(str))]
        hint = f". The column {shown(extra.tolist()[0])} has no row" if len(extra) else ""
        if rows.equals(plain) and len(columns) == len(rows) + 1:
            hint += ". If it names the states, make it the index"
        raise InputError(f"the matrix must be square, and it has {len(rows):,} rows and {len(columns):,} columns{hint}")
    labels = checks.state_index(rows, len(rows))
    order = checks.state_index(columns.map(str), len(rows)).get_indexer(rows.map(str))
    if (order >= 0).all():
        frame = frame.iloc[:, order]
    elif rows.equals(plain) or columns.equals(plain):
        labels = columns if rows.equals(plain) else rows
    else:
        raise InputError(f"the matrix has a row {shown(rows.tolist()[order.argmin()])}, but no such column")
    if states is not None and len(states := list(states)) == len(labels) and _reorder(states, labels):
        order = checks.positions(labels, states)
        frame = frame.iloc[order, order]
    return frame, labels if states is None else states


def _reorder(states: list[Any], labels: pd.Index) -> bool:
    """Whether `states` reorder the labels rather than rename them. A partial match counts: it is likely a typo."""
    shared = set(states) & set(labels)
    return len(shared) == len(labels) or (bool(shared) and not isinstance(labels, pd.RangeIndex))
