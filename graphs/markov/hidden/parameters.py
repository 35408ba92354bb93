"""A model's parameters as users give them, checked and lined up by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.checks import SLACK, numbers, probability_rows, state_index
from crawlrank.graphs.markov.hidden.categorical import Categorical, symbol_index
from crawlrank.graphs.markov.hidden.gaussian import Gaussian
from crawlrank.graphs.markov.hidden.trellis import Emissions


def read_transitions(transitions: Any, emissions: Any, states: Any) -> tuple[Array, pd.Index]:
    """The matrix and the states, which are by default the first row labels found."""
    shape = numbers(transitions, "transitions").shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"transitions must be a square matrix, and its shape is {shape}")
    if states is None:
        tables = (transitions, emissions.get("means") if isinstance(emissions, Mapping) else emissions)
        labels = (table.index for table in tables if isinstance(table, pd.DataFrame | pd.Series))
        states = next((index for index in labels if not _is_default(index)), None)
    index = state_index(states, shape[0])
    aligned = _aligned(transitions, "transitions", index, index)
    return _dense(probability_rows(aligned, "transitions", index)), index


def read_emissions(given: Any, states: pd.Index, symbols: Any) -> Emissions:
    if isinstance(given, Mapping):
        if symbols is not None:
            raise InputError("Gaussian emissions have no symbols")
        return _gaussian(given, states)
    shape = numbers(given, "emissions").shape
    if len(shape) != 2 or shape[0] != len(states):
        raise InputError(f"emissions must have a row for each of the {len(states):,} states, and its shape is {shape}")
    index = symbol_index(getattr(given, "columns", pd.RangeIndex(shape[1])) if symbols is None else symbols)
    if len(index) != shape[1]:
        raise InputError(f"emissions has {shape[1]:,} columns, and there are {len(index):,} symbols")
    aligned = _aligned(given, "emissions", states, index)
    return Categorical(_dense(probability_rows(aligned, "emissions", states)), index)


def variable_index(table: Any, width: int) -> pd.Index:
    """The columns of a DataFrame, or else numbers."""
    if not isinstance(table, pd.DataFrame) or _is_default(table.columns):
        return pd.RangeIndex(width)
    if not table.columns.is_unique:
        raise InputError(f"two variables are named {shown(table.columns[table.columns.duplicated()].tolist()[0])}")
    return table.columns


def _gaussian(given: Mapping[str, Any], states: pd.Index) -> Gaussian:
    if set(given) not in ({"means", "variances"}, {"means", "covariances"}):
        raise InputError(
            f"Gaussian emissions need 'means', and 'variances' or 'covariances', not {shown(list(given))}."
            " Categorical emissions are a matrix."
        )
    means = numbers(_aligned(given["means"], "means", states, None), "means")
    if means.ndim not in (1, 2) or len(means) != len(states) or not means.size:
        raise InputError(
            f"means must have a number or a row for each of the {len(states):,} states, and its shape is {means.shape}"
        )
    variables = variable_index(given["means"], means.shape[1]) if means.ndim == 2 else None
    name = "variances" if "variances" in given else "covariances"
    spreads = numbers(_aligned(given[name], name, states, variables), name)
    full = name == "covariances" and means.ndim == 2
    wanted = (*means.shape, means.shape[1]) if full else means.shape
    if spreads.shape != wanted:
        raise InputError(f"{name} must have the shape {wanted} to match the means, not {spreads.shape}")
    for state, mean, spread in zip(states.tolist(), means, spreads, strict=True):
        if not np.isfinite(mean).all():
            raise InputError(f"the mean of state {shown(state)} must be finite, not {mean}")
        if full and not _is_covariance(spread):
            raise InputError(f"the covariance matrix of state {shown(state)} must be symmetric and positive definite")
        if not full and not np.all((spread > 0) & (spread < np.inf)):
            raise InputError(f"the variance of state {shown(state)} must be positive and finite, not {spread}")
    means = means.reshape(len(states), -1)
    return Gaussian(means, (spreads + spreads.mT) / 2 if full else spreads.reshape(means.shape), variables)


def _is_covariance(matrix: Array) -> bool:
    if not np.isfinite(matrix).all():
        return False
    try:
        np.linalg.cholesky((matrix + matrix.T) / 2)
    except np.linalg.LinAlgError:
        return False
    scales = np.sqrt(matrix.diagonal())
    return bool((np.abs(matrix - matrix.T) <= 10 * SLACK * np.outer(scales, scales)).all())


def _aligned(table: Any, what: str, rows: pd.Index, columns: pd.Index | None) -> Any:
    """A pandas table in the order of these labels. Other tables, and axes with no labels, are taken as they stand."""
    if not isinstance(table, pd.DataFrame | pd.Series):
        return table
    for axis, (have, wanted) in enumerate(zip(table.axes, (rows, columns), strict=False)):
        if wanted is None:
            continue
        found = have.to_flat_index().get_indexer(wanted) if have.is_unique else np.full(len(wanted), -1)
        if len(have) == len(wanted) and (found >= 0).all():
            table = table.take(found, axis=axis)
        elif not _is_default(have):
            raise InputError(
                f"the {('rows', 'columns')[axis]} of {what} are {shown(have.tolist())}, not {shown(wanted.tolist())}"
            )
    return table


def _is_default(labels: pd.Index) -> bool:
    return labels.dtype.kind == "i" and bool(labels.equals(pd.RangeIndex(len(labels))))


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
