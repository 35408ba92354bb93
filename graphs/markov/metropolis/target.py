"""The user's log density, and the checks on what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown


@dataclass(frozen=True)
class Target:
    function: Callable[..., Any]
    vectorized: bool = False

    def log_densities(self, states: Sequence[Any] | Array) -> Any:
        """The log density of each state. The function sees copies."""
        if not self.vectorized:
            return [checked_log_density(self.function(copied(state)), state) for state in states]
        values = np.asarray(self.function(np.array(states)))
        if values.shape != (len(states),) or values.dtype.kind not in "fiu":
            raise InputError(
                f"a vectorized log_density must return a number for each of the {len(states):,} chains, "
                f"and returned {values.dtype} of shape {values.shape}"
            )
        if not values.max() < inf:
            bad = int(np.argmin(values < inf))
            checked_log_density(values[bad], states[bad])
        return values.astype(np.float64)


def copied(state: Any) -> Any:
    return state.copy() if isinstance(state, np.ndarray) else state


def number(value: Any, what: str) -> float:
    """What a user's function returned, as a float."""
    if isinstance(value, float):
        return float(value)
    array = np.asarray(value, object if isinstance(value, list | tuple) else None)
    if array.size != 1 or array.dtype.kind not in "fiu":
        hint = " Sum the terms of the coordinates." if array.size > 1 else ""
        raise InputError(f"{what} must return one real number, and returned {shown(value)}.{hint}")
    return float(array.item())


def checked_log_density(value: Any, state: Any, what: str = "log_density") -> float:
    """A log density: finite, or -inf where the density is zero."""
    found = number(value, what)
    if not found < inf:
        raise InputError(f"{what} returned {found} at {described(state)}. Where the density is zero, return -inf.")
    return found


def described(state: Any) -> str:
    return shown(state.tolist() if isinstance(state, np.ndarray | np.generic) else state)
