"""The whole transition matrix of Metropolis-Hastings, for a target on finitely many states."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.checks import numbers, positions, probability_rows, state_index
from crawlrank.graphs.markov.metropolis.target import Target

_MOST_UNIFORM = 10_000  # states, whose dense matrix takes 0.8 GB


def metropolis_chain(
    target: Any, states: Any = None, *, proposal: Any = None, log: bool = False, initial: Any = None
) -> MarkovChain:
    """Make the chain that Metropolis-Hastings follows on a finite target.

    The chain is in detailed balance with the target. From a state of weight 0, every proposal is accepted.

    Parameters
    ----------
    target : dict, Series, sequence or callable
        Weights, by state or in the order of `states`. Or a log density, which is called on each of `states`.
    states : sequence, optional
        The states, in order. By default the target's keys, or 0, 1, 2 and so on.
    proposal : array, DataFrame or sparse matrix, optional
        Row x holds the probability of proposing each state from x. It need not be symmetric, and a sparse one gives
        a sparse chain. By default all states are proposed equally, x included, for up to 10,000 states.
    log : bool, default False
        The target holds the logarithms of the weights.
    initial : state or distribution, optional
        As for `MarkovChain`.

    Returns
    -------
    MarkovChain

    Raises
    ------
    InputError
        If a weight is negative or not finite, all are 0, or the proposal does not fit the states.

    Examples
    --------
    >>> crawlrank.metropolis_chain({"rain": 1, "sun": 3}).stationary().round(12).to_dict()
    {'rain': 0.25, 'sun': 0.75}
    """
    if states is None and isinstance(proposal, pd.DataFrame) and not isinstance(target, pd.Series | Mapping):
        states = proposal.index
    index, log_densities = _log_weights(target, states, log)
    offers = _proposal(proposal, index)
    if sparse.issparse(offers):
        rows = np.repeat(np.arange(len(index)), np.diff(offers.indptr))
        columns = offers.indices
        rejected = _reject(offers.data, offers[columns, rows], log_densities[rows], log_densities[columns])
        offers = offers + sparse.diags_array(np.bincount(rows, rejected, len(index)), format="csr")
    else:
        for row, back in enumerate(offers.T.copy()):  # a row at a time, to keep the temporaries small
            rejected = _reject(offers[row], back, log_densities[row], log_densities)
            offers[row, row] += rejected.sum()
    return MarkovChain(offers, states=index, initial=initial)


def _reject(forward: Array, back: Array, origins: Any, ends: Array) -> Array:
    """Leave in `forward` what is accepted, and return the rest. Neither is a difference, so tiny ones stay exact."""
    with np.errstate(divide="ignore", invalid="ignore"):
        # NaN arises only where nothing flows forward, and there `fmin` accepts.
        logs = np.fmin((ends - origins) + (np.log(back) - np.log(forward)), 0)
    rejected = forward * -np.expm1(logs)
    forward *= np.exp(logs)
    return rejected


def _log_weights(target: Any, states: Any, log: bool) -> tuple[pd.Index, Array]:
    """The states, and the logarithm of each one's weight."""
    if not isinstance(log, bool | np.bool_):
        raise InputError(f"log must be True or False, not {shown(log)}")
    if states is not None and not np.iterable(states):
        raise InputError(f"states must be a list of states, not {shown(states)}")
    states = states if states is None or hasattr(states, "dtype") else list(states)
    if callable(target):
        if states is None:
            raise InputError("a log density needs states: the list of all those that it is defined on")
        target = Target(target).log_densities(state_index(states, len(states)).tolist())
        log = True
    elif isinstance(target, pd.Series | Mapping):
        named = state_index(target.keys(), len(target))
        target = [weight for _, weight in target.items()]
        if states is None:
            states = named
        else:
            target = [target[place] for place in positions(named, state_index(states, len(named)))]
    values = numbers(target, "the target's weights")
    if values.ndim != 1 or not len(values):
        raise InputError(f"the target must have one weight for each state, and its shape is {values.shape}")
    index = state_index(states, len(values))
    is_valid = (values < np.inf) & (log | (values >= 0))
    if not is_valid.all():
        bad = is_valid.argmin()
        hint = " If these are logarithms, give log=True." if values[bad] < 0 else ""
        raise InputError(
            f"state {shown(index.tolist()[bad])} has the {'log-' if log else ''}weight {values[bad]}.{hint}"
        )
    with np.errstate(divide="ignore"):
        log_densities = values if log else np.log(values)
    if log_densities.max() == -np.inf:
        raise InputError("every state has weight zero")
    return index, log_densities


def _proposal(proposal: Any, states: pd.Index) -> Any:
    count = len(states)
    if proposal is None:
        if count > _MOST_UNIFORM:
            raise InputError(f"proposing all {count:,} states from each needs a dense matrix: give a sparse proposal")
        return np.full((count, count), 1 / count)
    if getattr(proposal, "shape", None) is None:
        proposal = numbers(proposal, "proposal")
    if proposal.shape != (count, count):
        raise InputError(f"proposal must have a row and a column for each of {count:,} states, not {proposal.shape}")
    if isinstance(proposal, pd.DataFrame):
        rows, columns = (np.argsort(positions(states, state_index(axis, count))) for axis in proposal.axes)
        proposal = proposal.iloc[rows, columns]
    return probability_rows(proposal, "proposal", states)
