"""A chain in sentences and tables, as the command prints it and its page shows it."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.errors import ConvergenceError, shown
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.transition_matrix import MAX_ENTRIES
from crawlrank.graphs.questions.answer import Answer, Columns, counted, largest, table

FEW = 50
EXAMPLES = 6


def spelled(states: Iterable[Any]) -> list[str]:
    return [" ".join(map(str, state)) if isinstance(state, tuple) else str(state) for state in states]


def probability_text(probability: float, digits: int = 4) -> str:
    """To so many significant digits, or to more where it would otherwise read 1 and is not."""
    if probability >= 1 - 1e-15:  # which allows for rounding in a sum
        return "1"
    if probability > 0.999999:
        return ">0.999999"
    if 0 < probability < 1e-5:
        return np.format_float_scientific(probability, digits - 1, trim="-", exp_digits=1).replace(".e", "e")
    while round(probability, digits) == 1:
        digits += 1
    return np.format_float_positional(probability, digits, fractional=False, trim="-")


def dead_ends(chain: MarkovChain) -> list[str]:
    """A sentence, if a fitted chain has states that absorb only because the data ended there."""
    stuck = [] if getattr(chain, "smoothing", 0) else getattr(chain, "never_left", [])
    said = f"Never seen to be left, and so absorbing unless smoothed: {len(stuck):,}, such as {shown(stuck[:1])[1:-1]}."
    return [said] if stuck else []


class Description(Answer):
    """A quantity that cannot be computed reliably is reported as such, and the others are still given."""

    MAIN = "states"

    def __init__(self, chain: MarkovChain) -> None:
        self.chain = chain
        self._classes = chain._classes
        self._closed = chain._closed
        self._failures: list[str] = []
        times = self._tried(chain.mean_return_times)
        self.shares = None if times is None else 1 / times.to_numpy()
        self.is_unique = len(self._closed) == 1 and times is not None
        self.summary = {
            "states": len(chain),
            "classes": len(self._classes.size),
            "closed_classes": len(self._closed),
            "period": chain.period,
            "second_eigenvalue": self._tried(chain.second_eigenvalue),
            "mixing_time": self._tried(chain.mixing_time) if self.is_unique else None,
        }

    @table
    def states(self, limit: int | None) -> Columns:
        """States"""
        is_cut = self.shares is not None and limit is not None and limit < len(self.chain)
        rows = largest(self.shares, limit) if is_cut and self.shares is not None else np.arange(len(self.chain))[:limit]
        facts = self.chain.classes.iloc[rows]
        columns: Columns = {
            "state": spelled(facts.index),
            "class": facts["class"].to_numpy(),
            "kind": facts["kind"].tolist(),
        }
        if self._classes.period.max() > 1:
            columns["cyclic_class"] = facts["cyclic_class"].to_numpy()
        if self.shares is not None:
            with np.errstate(divide="ignore"):
                columns |= {"stationary": self.shares[rows], "return_time": 1 / self.shares[rows]}
        return columns

    @table
    def classes(self, limit: int | None) -> Columns:
        """Communicating classes"""
        found = self._classes
        rows = np.arange(len(self._classes.size))[:limit]
        members = [
            self.chain.states[each[: min(EXAMPLES, size)]]
            for each, size in zip(found.members(rows), found.size, strict=False)
        ]
        return {
            "class": rows,
            "size": found.size[rows],
            "closed": found.closed[rows],
            "period": to_arrow(found.period[rows], found.period[rows] > 0),
            "states": [
                ", ".join(spelled(some)) + (", ..." if size > EXAMPLES else "")
                for some, size in zip(members, found.size, strict=False)
            ],
        }

    @table
    def absorption(self, limit: int | None) -> Columns:
        """From each transient state: the expected steps to a closed class, and the chance of ending in each"""
        rows = np.flatnonzero(~self._classes.closed[self._classes.labels[: len(self.chain)]])[:limit]
        columns: Columns = {
            "state": spelled(self.chain.states[rows]),
            "steps": self.chain.absorption_times().to_numpy()[rows],
        }
        if 1 < len(self._closed) <= (FEW // 5 if limit else MAX_ENTRIES // len(self.chain)):
            probabilities = self.chain.absorption_probabilities().iloc[rows]
            columns |= {
                f"ends with {name}": values
                for name, values in zip(spelled(probabilities.columns), probabilities.to_numpy().T, strict=True)
            }
        return columns

    def sentences(self) -> list[str]:
        chain = self.chain
        facts = self.summary
        if chain.is_irreducible:
            said = [f"The chain has {counted(len(chain), 'state')}, and each can reach every other: it is irreducible."]
        else:
            said = [
                f"The chain has {len(chain):,} states in {facts['classes']:,} communicating classes, "
                f"{facts['closed_classes']:,} of them closed. Transient states: {len(chain.transient_states):,}. "
                f"Absorbing states: {len(chain.absorbing_states):,}."
            ]
        said += dead_ends(chain)
        if len(self._closed) > 1:
            said.append(
                "Each closed class has a stationary distribution of its own, so the long run depends on the start."
            )
        elif self.is_unique:
            shares = chain.stationary()
            said.append(
                f"It has one stationary distribution (residual {shares.attrs['residual']:.0e}), in which "
                f"{shown(spelled([shares.idxmax()])[0])} has the largest share, {probability_text(shares.max())}."
            )
        if chain.period > 1:
            said.append(
                f"It has period {chain.period:,}, so the distribution after n steps can go round without settling."
            )
        else:
            said.append(
                "It is aperiodic" + (", and some power of its matrix is all positive." if chain.is_primitive else ".")
            )
        if (second := facts["second_eigenvalue"]) is not None and chain.period == 1 == len(self._closed) < len(chain):
            said.append(f"The second eigenvalue is {second:.4g}, and the spectral gap {chain.spectral_gap():.4g}.")
        if (steps := facts["mixing_time"]) not in (None, math.inf):
            certainty = "From any start" if steps.exact else "From the few starts that were tried"
            said.append(
                f"{certainty}, it is within 0.25 of stationary after {counted(steps, 'step')} (the mixing time)."
            )
        return said + [f"Not established: {failure}." for failure in self._failures]

    def _tried(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except ConvergenceError as error:
            self._failures.append(str(error))
            return None


class FrameAnswer(Answer):
    """One DataFrame as an answer."""

    MAIN = "result"

    def __init__(self, frame: Any, *said: str) -> None:
        self._frame = frame
        self._said = list(said)
        self.summary = {}

    @table
    def result(self, limit: int | None) -> Columns:
        """Result"""
        return {
            name: pa.array(column, from_pandas=True) if column.dtype.kind in "iufb" else spelled(column)
            for name, column in self._frame.iloc[:limit].items()
        }

    def sentences(self) -> list[str]:
        return self._said
