"""What every pass reads: a chain, and the evidence for each state at each step, a block of steps at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError

BLOCK_CELLS = 2**16  # steps times states, so that a block's tables stay in cache
UNSEEN = 1e-200  # an expected count below this is mostly underflow, and says nothing about a state


class HiddenChain(NamedTuple):
    """The hidden chain. The moves into state j are entries `offsets[j]` to `offsets[j + 1]` of the last two arrays."""

    initial: Array
    matrix: Array
    offsets: Array
    sources: Array
    logs: Array

    @classmethod
    def of(cls, initial: Array, matrix: Array) -> "HiddenChain":
        targets, sources = np.nonzero(matrix.T)
        offsets = np.searchsorted(targets, np.arange(len(matrix) + 1))
        return cls(initial, matrix, offsets, sources.astype(np.uint64), np.log(matrix[sources, targets]))


class Evidence(NamedTuple):
    """At step t, the log density of the observation in state j is `logs[rows[t], j]`, plus a constant of the step.

    No log is above 0. The constants add up to `shift`.
    """

    rows: Array
    logs: Array
    shift: float


class Tally(Protocol):
    """What training gathers about emissions."""

    def add(self, observations: Array, posteriors: Array) -> None: ...


class Emissions(Protocol):
    """What the states emit. Observations are in the form that `encode` gives them."""

    @property
    def axes(self) -> int:
        """Of one observation: 1 for a vector, else 0."""

    def encode(self, sequence: Any) -> Array: ...
    def evidence(self, observations: Array) -> Evidence: ...
    def densities(self, evidence: Evidence) -> Array:
        """The exponential of its logs."""

    def draw(self, path: Array, random: np.random.Generator) -> pd.Series | pd.DataFrame: ...
    def parameters(self, states: pd.Index) -> Any:
        """A labelled copy, in the form that a model's constructor takes."""

    def tally(self) -> Tally: ...
    def refitted(self, tally: Any, floor: Any) -> Self: ...


class Impossible(InputError):
    """No path of states gives the observations."""


class Trellis(NamedTuple):
    """Sequences end to end. `starts` holds the first step of each, and then the number of steps."""

    chain: HiddenChain
    emissions: Emissions
    observations: Array
    starts: Array

    @property
    def block(self) -> int:
        return min(max(BLOCK_CELLS // len(self.chain.initial), 256), max(len(self.observations), 1))

    def blocks(self) -> Iterator[slice]:
        steps = len(self.observations)
        return (slice(start, min(start + self.block, steps)) for start in range(0, steps, self.block))

    def firsts(self, steps: slice) -> Array:
        """Whether each of these steps, and the one after them, begins a sequence. The end of the last counts."""
        marks = np.zeros(steps.stop - steps.start + 1, np.bool_)
        low, high = np.searchsorted(self.starts, [steps.start, steps.stop + 1])
        marks[self.starts[low:high] - steps.start] = True
        return marks

    def dead_end(self, step: int) -> InputError:
        """The error for a step at which no state is left."""
        sequence = int(np.searchsorted(self.starts, step, "right")) - 1
        name = f"sequence {sequence}" if len(self.starts) > 2 else "the sequence"
        place = step - self.starts[sequence]
        if self.observations.dtype.kind == "f":  # a Gaussian gives every value some density
            return InputError(f"step {place} of {name} is so far from the means that its log density overflows")
        return Impossible(f"{name} is impossible: no state that can be reached at step {place} emits its symbol")
