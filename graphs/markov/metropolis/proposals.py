"""The steps of chains that follow a user's proposal, with the Hastings correction."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov.metropolis.target import Target, checked_log_density, copied, described


@dataclass(frozen=True)
class Proposal:
    draw: Callable[[Any, np.random.Generator], Any]
    log_density: Callable[[Any, Any], Any] | None  # None where it is symmetric

    def candidate(self, state: Any, random: np.random.Generator) -> Any:
        given = self.draw(copied(state), random)
        if isinstance(state, str):
            if isinstance(given, str):
                return str(given)
        elif isinstance(given, int | float) and not isinstance(state, np.ndarray):
            if isfinite(given):
                return given
        elif (found := _finite_array(given)) is not None and found.shape == np.shape(state):
            return found if found.ndim else found.item()
        raise InputError(f"proposal must return a finite state like {described(state)}, and returned {shown(given)}")

    def correction(self, state: Any, candidate: Any) -> float:
        """The logarithm of q(candidate, state) / q(state, candidate)."""
        if self.log_density is None:
            return 0.0
        forward = checked_log_density(self.log_density(copied(state), copied(candidate)), state, "log_proposal")
        if forward == -inf:
            raise InputError(
                f"proposal went from {described(state)} to {described(candidate)}, which log_proposal calls "
                "impossible. log_proposal(x, y) must be the log density of proposing y from x."
            )
        return (
            checked_log_density(self.log_density(copied(candidate), copied(state)), candidate, "log_proposal") - forward
        )


class ProposedChains:
    """They step together, so that a vectorized density gets all their candidates in one call."""

    def __init__(
        self, target: Target, proposal: Proposal, states: list[Any], log_densities: Array, random: np.random.Generator
    ) -> None:
        self.target = target
        self.proposal = proposal
        self.random = random
        self.states = states
        self.log_densities = log_densities.tolist()

    def advance(self, steps: int) -> tuple[Array, Array]:
        """The path, shaped (chain, step, ...), and which proposals were accepted."""
        states = self.states
        log_densities = self.log_densities
        proposal = self.proposal
        path = []
        accepted = np.zeros((len(states), steps), np.bool_)
        for step, thresholds in enumerate((-self.random.standard_exponential((steps, len(states)))).tolist()):
            candidates = [proposal.candidate(state, self.random) for state in states]
            for chain, new in enumerate(self.target.log_densities(candidates)):
                # Outside the target's support, the proposal's density need not be defined.
                if new == -inf:
                    continue
                if (
                    new - log_densities[chain] + proposal.correction(states[chain], candidates[chain])
                    > thresholds[chain]
                ):
                    states[chain] = candidates[chain]
                    log_densities[chain] = new
                    accepted[chain, step] = True
            path.append(states.copy())
        # The type is inferred last, so that neither an integer start nor a short name truncates what follows.
        return np.array(path).swapaxes(0, 1), accepted


def _finite_array(given: Any) -> Array | None:
    """A copy, since a proposal may reuse its buffer."""
    try:
        found = np.array(given)
    except ValueError:
        return None
    return found if found.dtype.kind in "biu" or (found.dtype.kind == "f" and np.isfinite(found).all()) else None
