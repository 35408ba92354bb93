"""The model that users hold: labels and checks in front of the passes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.markov.checks import distribution, generator, numbers, state_index, whole_number
from crawlrank.graphs.markov.hidden.backward import Backward
from crawlrank.graphs.markov.hidden.categorical import Categorical, symbol_index
from crawlrank.graphs.markov.hidden.forward import Forward
from crawlrank.graphs.markov.hidden.gaussian import Gaussian
from crawlrank.graphs.markov.hidden.moments import variance_floor
from crawlrank.graphs.markov.hidden.parameters import read_emissions, read_transitions, variable_index
from crawlrank.graphs.markov.hidden.sequences import depth, end_to_end, listed, ordered, several, steps_of
from crawlrank.graphs.markov.hidden.training import PARTS, train
from crawlrank.graphs.markov.hidden.trellis import Emissions, Impossible, Moves, Trellis
from crawlrank.graphs.markov.hidden.viterbi import best_path
from crawlrank.graphs.markov.sampling import Sampler

if TYPE_CHECKING:
    from crawlrank.graphs.markov.chain import MarkovChain

KINDS = ("categorical", "gaussian", "diagonal")


class Decoding(NamedTuple):
    """The likeliest path, and the log probability of it and the sequence together."""

    states: pd.Series
    log_probability: float


class Sample(NamedTuple):
    """A path, and what it emitted."""

    states: pd.Series
    observations: pd.Series | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Training:
    """`history` is the log likelihood after 0, 1, 2 and more iterations, and ends with that of `model`."""

    model: "HiddenMarkovModel"
    history: pd.Series
    converged: bool

    @property
    def log_likelihood(self) -> float:
        return float(self.history.iloc[-1])


class HiddenMarkovModel:
    """A Markov chain that is seen only through what its states emit. A model never changes.

    `initial` is one state, a probability for each, or None for equal ones. `transitions` has a row for each state left.
    `emissions` is a matrix with a row a state and a column a symbol; or, for Gaussians, a dict of `means` and either
    `variances` or `covariances`. pandas objects are lined up by label, and name the states and symbols by default.

    >>> model = HiddenMarkovModel([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
    ...                           states=["rain", "sun"], symbols=["walk", "shop", "clean"])
    >>> model.viterbi(["walk", "shop", "clean"]).states.tolist()
    ['sun', 'rain', 'rain']
    """

    def __init__(self, initial: Any, transitions: Any, emissions: Any, states: Any = None, symbols: Any = None) -> None:
        matrix, self._states = read_transitions(transitions, emissions, states)
        self._moves = Moves.of(distribution(initial, self._states, "initial"), matrix)
        self._emissions = read_emissions(emissions, self._states, symbols)

    @classmethod
    def guess(
        cls, sequences: Any, states: Any, emissions: str = "categorical", *, symbols: Any = None, seed: Any = None
    ) -> "HiddenMarkovModel":
        """A model for `fit` to start from. `states` is their number or their names.

        `emissions` is "categorical", "gaussian", or "diagonal" for Gaussians without correlations.
        A 2-D array is many sequences of symbols, or one of Gaussian vectors.
        """
        if not isinstance(emissions, str) or emissions not in KINDS:
            raise InputError(f"emissions must be one of {KINDS}, not {shown(emissions)}")
        names = ordered(states) if hasattr(states, "__iter__") else None
        count, random = whole_number(states if names is None else len(names), "states", 1), generator(seed)
        index, given = state_index(names, count), listed(sequences)
        guessed: Emissions
        if emissions == "categorical":
            alphabet = None if symbols is None else symbol_index(symbols)
            guessed = Categorical.guess(several(given, 0), count, alphabet, random)
        else:
            vectors = depth(given) > 2 or getattr(given, "ndim", 0) == 2
            pieces = several(given, int(vectors))
            width = np.shape(pieces[0][:1])[1] if vectors else 1
            variables = variable_index(pieces[0], width) if vectors else None
            blank = Gaussian(np.zeros((1, width)), np.ones((1, width)), variables)
            observations, _ = end_to_end(pieces, blank.encode)
            guessed = Gaussian.guess(observations, count, vectors and emissions == "gaussian", variables, random)
        # Most hidden states persist, and EM is slow to leave a chain whose rows are all alike.
        transitions = (np.eye(count) + random.dirichlet(np.full(count, 5.0), count)) / 2
        return cls(None, transitions, guessed.parameters(index), index, symbols)

    @property
    def states(self) -> pd.Index:
        return self._states

    @property
    def symbols(self) -> pd.Index | None:
        """None for Gaussian emissions."""
        return self._emissions.symbols if isinstance(self._emissions, Categorical) else None

    @property
    def initial(self) -> pd.Series:
        return pd.Series(self._moves.initial, self._states, name="probability", copy=True)

    @property
    def transitions(self) -> pd.DataFrame:
        return pd.DataFrame(self._moves.matrix, self._states, self._states, copy=True)

    @property
    def emissions(self) -> Any:
        """A DataFrame, or a dict for Gaussians, as the constructor takes them."""
        return self._emissions.parameters(self._states)

    @cached_property
    def chain(self) -> "MarkovChain":
        """The hidden chain."""
        from crawlrank.graphs.markov.chain import MarkovChain

        return MarkovChain(self._moves.matrix, self._states, self._moves.initial)

    def log_likelihood(self, sequence: Any) -> float:
        """The natural logarithm of the sequence's probability or density: -inf if it is impossible, 0 if empty."""
        try:
            return Forward(self._trellis(ordered(sequence))).sweep()
        except Impossible:
            return -np.inf

    def viterbi(self, sequence: Any) -> Decoding:
        """The likeliest path. Raises `InputError`, naming the step, for an impossible sequence."""
        sequence = ordered(sequence)
        path, log_probability = best_path(self._trellis(sequence))
        return Decoding(pd.Series(self._states.take(path), steps_of(sequence), name="state"), log_probability)

    def posteriors(self, sequence: Any) -> pd.DataFrame:
        """Each state's probability at each step, given the whole sequence. Raises as `viterbi` does."""
        sequence = ordered(sequence)
        backward, table = Backward(self._trellis(sequence)), np.empty((len(sequence), len(self._states)))
        for steps, posteriors in backward.blocks():
            np.divide(posteriors, posteriors.sum(axis=1, keepdims=True), out=table[steps])
        return pd.DataFrame(table, steps_of(sequence), self._states, copy=False)

    def sample(self, n: int, *, seed: Any = None) -> Sample:
        """A path of `n` states, and an observation from each."""
        length, random = whole_number(n, "n"), generator(seed)
        start = int(random.choice(len(self._states), p=self._moves.initial))
        path = Sampler(self._moves.matrix).walk(start, length, random)
        observations = self._emissions.draw(path, random)
        observations.index = steps_of(path)
        return Sample(pd.Series(self._states.take(path), observations.index, name="state"), observations)

    def fit(
        self,
        sequences: Any,
        *,
        max_iterations: int = 200,
        tol: float | None = 1e-7,
        fixed: str | Collection[str] = (),
        min_variance: Any = None,
    ) -> Training:
        """Train a new model from this one by Baum-Welch, on one sequence or many. A probability of 0 stays 0.

        It stops when an iteration gains at most `tol` in log likelihood per observation; with None, only at
        `max_iterations`. `fixed` names parts to leave alone: "initial", "transitions" or "emissions".
        No variance is lowered below `min_variance`, which is one number or one for each variable.
        """
        max_iterations = whole_number(max_iterations, "max_iterations")
        if tol is not None and not (isinstance(tol, Real) and tol >= 0):
            raise InputError(f"tol must be a number of at least 0, or None, not {shown(tol)}")
        parts = list(fixed) if isinstance(fixed, Collection) and not isinstance(fixed, str) else [fixed]
        for part in parts:
            if part not in PARTS:
                raise InputError(f"fixed may name {PARTS}, not {shown(part)}.{suggestion(str(part), PARTS)}")
        observations, starts = end_to_end(several(sequences, self._emissions.axes), self._emissions.encode)
        trellis = Trellis(self._moves, self._emissions, observations, starts)
        trellis, history, converged = train(trellis, max_iterations, tol, parts, self._floor(min_variance, trellis))
        moves, emissions = trellis.moves, trellis.emissions.parameters(self._states)
        model = type(self)(moves.initial, moves.matrix, emissions, self._states)
        return Training(model, pd.Series(history, name="log_likelihood").rename_axis("iteration"), converged)

    def __repr__(self) -> str:
        emits = "Gaussian emissions" if self.symbols is None else f"{len(self.symbols):,} symbols"
        return f"<HiddenMarkovModel: {len(self._states):,} states, {emits}>"

    def _trellis(self, sequence: Any) -> Trellis:
        observations = self._emissions.encode(sequence)
        return Trellis(self._moves, self._emissions, observations, np.array([0, len(observations)]))

    def _floor(self, given: Any, trellis: Trellis) -> Any:
        if not isinstance(self._emissions, Gaussian):
            if given is not None:
                raise InputError("min_variance is for Gaussian emissions")
            return None
        if given is None:
            return variance_floor(trellis.observations)
        floor = numbers(given, "min_variance")
        if floor.shape not in ((), (self._emissions.width,)) or not np.all((floor > 0) & (floor < np.inf)):
            raise InputError(f"min_variance must be a positive number, or one for each variable, not {shown(given)}")
        return floor
