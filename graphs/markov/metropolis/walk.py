"""The random walk's steps.

Its moves do not depend on the state, so they and the acceptance thresholds are drawn in bulk, and
the path is rebuilt afterwards as a running sum of the accepted moves. That leaves one addition and
one call of the density in the loop. The sum adds the same numbers in the same order as the loop did.
"""

from collections.abc import Callable
from functools import cache
from math import inf
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.metropolis.target import Target, checked_log_density, number


class Walk:
    """Chains that stand at `states`, shaped (chain, coordinate) even where the user's state is a scalar."""

    def __init__(self, target: Target, starts: Array, log_densities: Array, random: np.random.Generator) -> None:
        self.target = target
        self.random = random
        self.shape = starts.shape[1:]
        self.states = starts.reshape(len(starts), -1)
        self.log_densities = log_densities
        self.compiled = _is_compiled(target.function)

    def gaussian(self, factor: Array, steps: int) -> tuple[Array, Array]:
        """`advance` by moves that are `factor` times standard normal noise."""
        return self.advance(self.random.standard_normal((len(self.states), steps, len(factor))) @ factor.T)

    def advance(self, moves: Array) -> tuple[Array, Array]:
        """Try `moves`, shaped (chain, step, coordinate). Return the path, and which of them were accepted."""
        thresholds = -self.random.standard_exponential(moves.shape[:2])  # logarithms of uniform numbers
        accepted = np.zeros(moves.shape[:2], np.bool_)
        (self._together if self.target.vectorized else self._in_turn)(
            self.states.reshape(-1, *self.shape), moves.reshape(accepted.shape + self.shape), thresholds, accepted
        )
        path = moves * accepted[..., None]
        path[:, 0] += self.states
        self.states = np.cumsum(path, axis=1, out=path)[:, -1].copy()
        return path, accepted

    def _in_turn(self, states: Array, moves: Array, thresholds: Array, accepted: Array) -> None:
        function = self.target.function
        if self.compiled:
            loop = _compiled(_steps)
            convert = _compiled(_unchanged)
            rows = zip(states, moves, thresholds, strict=True)
        else:
            # The interpreter works on its own floats several times faster than on NumPy's.
            own = (states, moves) if self.shape else (states.tolist(), moves.tolist())
            loop = _steps
            convert = number
            rows = zip(*own, thresholds.tolist(), strict=True)
        for chain, row in enumerate(rows):
            state, last = loop(function, convert, self.log_densities[chain].item(), *row, accepted[chain])
            self.log_densities[chain] = checked_log_density(last, state)

    def _together(self, states: Array, moves: Array, thresholds: Array, accepted: Array) -> None:
        states = states.copy()
        for move, threshold, taken in zip(moves.swapaxes(0, 1), thresholds.T, accepted.T, strict=True):
            candidates = states + move
            log_densities = self.target.log_densities(candidates)
            np.greater(log_densities - self.log_densities, threshold, out=taken)
            np.copyto(states.T, candidates.T, where=taken)
            np.copyto(self.log_densities, log_densities, where=taken)


def _steps(
    function: Any, convert: Any, current: float, state: Any, moves: Any, thresholds: Any, accepted: Array
) -> tuple[Any, float]:
    """One chain, interpreted or compiled. NaN and +inf are accepted and end the loop, for the caller to report."""
    for step, move in enumerate(moves):
        value = function(state + move)
        new = float(value) if isinstance(value, float) else convert(value, "log_density")
        if not new - current <= thresholds[step]:
            # Added again, since the function may have changed its argument.
            state = state + move
            current = new
            accepted[step] = True
            if not new < inf:
                break
    return state, current


def _unchanged(value: float, what: str) -> float:
    return value


def _is_compiled(function: Any) -> bool:
    """Whether compiled code can call this function, which has run once, and is sure to get a number."""
    returned = [signature.return_type for signature in function.nopython_signatures] if is_jitted(function) else []
    return bool(returned) and all(isinstance(kind, numba.types.Float) for kind in returned)


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    """Not a `kernel`: code that is specialised to a user's function cannot be found on disk again."""
    return numba.njit(nogil=True)(function)
