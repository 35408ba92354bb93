"""Anderson and Goodman's tests on transition counts: for a change between two periods, and for the order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, xlogy

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov.fitted import checked_order, counted
from crawlrank.graphs.markov.sequences import Contexts, observe


@dataclass(frozen=True)
class Drift:
    """Pearson's chi-square test of homogeneity, summed over the states that were left in both periods."""

    statistic: float
    df: int
    p_value: float
    reliable: bool
    """False if over a fifth of the cells expect fewer than 5 transitions, which makes `p_value` rough."""
    states: pd.DataFrame = field(repr=False)
    """The same test for each state, with its transitions in each period and the total variation `distance`."""


def drift(before: Any, after: Any, order: int, **columns: Any) -> Drift:
    first, order = observe(before, **columns), checked_order(order)
    both = first.joined(observe(after, **columns))
    contexts, at = Contexts.of(both, order), np.flatnonzero(both.ages >= order)
    periods = [counted(both, contexts, part) for part in np.split(at, [at.searchsorted(len(first.codes))])]
    shared = np.flatnonzero(periods[0].sum(axis=1) * periods[1].sum(axis=1))
    if not len(shared):
        raise InputError("no state is left in both periods, so there is nothing to compare")
    old, new = (counts[shared] for counts in periods)
    cells, totals = (old + new).tocoo(), [counts.sum(axis=1).astype(np.float64) for counts in (old, new)]
    rows, pooled = cells.row, cells.data / (totals[0] + totals[1])[cells.row]
    gap = old[rows, cells.col] / totals[0][rows] - new[rows, cells.col] / totals[1][rows]
    statistic = np.bincount(rows, gap**2 / pooled) / (1 / totals[0] + 1 / totals[1])
    df = np.bincount(rows) - 1
    table = pd.DataFrame(
        {
            "before": totals[0].astype(int),
            "after": totals[1].astype(int),
            "distance": np.bincount(rows, np.abs(gap)) / 2,
        }
        | {"statistic": statistic, "df": df, "p_value": _tail(df, statistic)},
        contexts.spelled(both.symbols, shared).rename("state"),
    )
    small = np.concatenate([(total[rows] * pooled)[df[rows] > 0] < 5 for total in totals])
    overall = float(statistic.sum()), int(df.sum()), float(_tail(df.sum(), statistic.sum()))
    return Drift(
        *overall,
        bool(5 * small.sum() <= len(small)),
        table.sort_values(["p_value", "distance"], ascending=[True, False]),
    )


def compare_orders(sequences: Any, max_order: int, **columns: Any) -> pd.DataFrame:
    """Each context that was seen has a parameter for every symbol but one. `p_value` tests the order below."""
    observed, max_order = observe(sequences, **columns), checked_order(max_order)
    if not len(at := np.flatnonzero(observed.ages >= max_order)):
        raise InputError(
            f"no sequence has the {max_order + 1} states that order {max_order} takes. Give a lower max_order"
        )
    rows = []
    for order in range(max_order + 1):
        counts = (
            counted(observed, Contexts.of(observed, order), at)
            if order
            else sparse.csr_array([np.bincount(observed.codes[at])])
        )
        totals = counts.sum(axis=1)
        likelihood = xlogy(counts.data, counts.data).sum() - xlogy(totals, totals).sum()
        rows.append((likelihood, np.count_nonzero(totals) * (len(observed.symbols) - 1)))
    table = pd.DataFrame(rows, pd.RangeIndex(max_order + 1, name="order"), ["log_likelihood", "parameters"])
    misfit, parameters = -2 * table["log_likelihood"], table["parameters"]
    chances = _tail(parameters.diff().to_numpy()[1:], -misfit.diff().to_numpy()[1:])
    return table.assign(
        aic=misfit + 2 * parameters, bic=misfit + np.log(len(at)) * parameters, p_value=[np.nan, *chances]
    )


def _tail(df: Any, statistic: Any) -> Any:
    """With no degree of freedom, nothing could have differed."""
    return np.where(df > 0, chdtrc(np.maximum(df, 1), np.maximum(statistic, 0)), 1.0)
