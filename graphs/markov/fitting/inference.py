"""Anderson and Goodman's tests on transition counts: for a change between two periods, and for the order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, xlogy

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov.fitting.contexts import index_contexts
from crawlrank.graphs.markov.fitting.counts import checked_order, count_matrix
from crawlrank.graphs.markov.fitting.sequences import read_observations


@dataclass(frozen=True)
class Drift:
    """Pearson's chi-square test of homogeneity, summed over the states that were left in both periods.

    Attributes
    ----------
    statistic : float
    df : int
        The degrees of freedom.
    p_value : float
        A small one says that the transition probabilities changed.
    reliable : bool
        False if over a fifth of the cells expect fewer than 5 transitions, which makes `p_value` rough.
    states : DataFrame
        The same test for each state, lowest `p_value` first. `before` and `after` count its transitions, and
        `distance` is the total variation between its two rows of probabilities.

    Examples
    --------
    >>> found = crawlrank.MarkovChain.drift("aab" * 50, "aaaaab" * 50)
    >>> found.states.loc["a", ["before", "after", "distance"]].round(3).tolist()
    [100.0, 250.0, 0.3]
    """

    statistic: float
    df: int
    p_value: float
    reliable: bool
    states: pd.DataFrame = field(repr=False)


def drift(before: Any, after: Any, order: int, **columns: Any) -> Drift:
    first_period = read_observations(before, **columns)
    order = checked_order(order)
    both = first_period.followed_by(read_observations(after, **columns))
    contexts, context_at = index_contexts(both, order)
    positions = np.flatnonzero(both.steps >= order)
    boundary = positions.searchsorted(len(first_period.codes))
    old = count_matrix(both, contexts, context_at, positions[:boundary])
    new = count_matrix(both, contexts, context_at, positions[boundary:])
    shared = np.flatnonzero(old.sum(axis=1) * new.sum(axis=1))
    if not len(shared):
        raise InputError("no state is left in both periods, so there is nothing to compare")
    old = old[shared]
    new = new[shared]
    old_totals = old.sum(axis=1).astype(np.float64)
    new_totals = new.sum(axis=1).astype(np.float64)

    cells = (old + new).tocoo()
    rows = cells.row
    pooled = cells.data / (old_totals + new_totals)[rows]
    difference = old[rows, cells.col] / old_totals[rows] - new[rows, cells.col] / new_totals[rows]
    statistic = np.bincount(rows, difference**2 / pooled) / (1 / old_totals + 1 / new_totals)
    df = np.bincount(rows) - 1
    by_state = {
        "before": old_totals.astype(int),
        "after": new_totals.astype(int),
        "distance": np.bincount(rows, np.abs(difference)) / 2,
        "statistic": statistic,
        "df": df,
        "p_value": _p_value(df, statistic),
    }
    table = pd.DataFrame(by_state, contexts.labels(both.symbols, shared))
    expected = np.concatenate([(totals[rows] * pooled)[df[rows] > 0] for totals in (old_totals, new_totals)])
    return Drift(
        statistic=float(statistic.sum()),
        df=int(df.sum()),
        p_value=float(_p_value(df.sum(), statistic.sum())),
        reliable=bool(5 * np.count_nonzero(expected < 5) <= len(expected)),
        states=table.sort_values(["p_value", "distance"], ascending=[True, False]),
    )


def compare_orders(sequences: Any, max_order: int, **columns: Any) -> pd.DataFrame:
    """Each context that was seen has a parameter for every symbol but one."""
    observations = read_observations(sequences, **columns)
    max_order = checked_order(max_order)
    scored = np.flatnonzero(observations.steps >= max_order)
    if not len(scored):
        raise InputError(
            f"order {max_order} takes {max_order + 1} states, and no sequence is that long. Give a lower max_order"
        )
    rows = []
    for order in range(max_order + 1):
        if order == 0:
            counts = sparse.csr_array([np.bincount(observations.codes[scored])])
        else:
            counts = count_matrix(observations, *index_contexts(observations, order), scored)
        totals = counts.sum(axis=1)
        log_likelihood = xlogy(counts.data, counts.data).sum() - xlogy(totals, totals).sum()
        rows.append((log_likelihood, np.count_nonzero(totals) * (len(observations.symbols) - 1)))
    table = pd.DataFrame(rows, pd.RangeIndex(max_order + 1, name="order"), ["log_likelihood", "parameters"])
    deviance = -2 * table["log_likelihood"]
    parameters = table["parameters"]
    p_values = _p_value(parameters.diff().to_numpy()[1:], -deviance.diff().to_numpy()[1:])
    return table.assign(
        aic=deviance + 2 * parameters, bic=deviance + np.log(len(scored)) * parameters, p_value=[np.nan, *p_values]
    )


def _p_value(df: Any, statistic: Any) -> Any:
    """The upper tail of the chi-square distribution. With no degree of freedom nothing could differ, so it is 1."""
    return np.where(df > 0, chdtrc(np.maximum(df, 1), np.maximum(statistic, 0)), 1.0)
