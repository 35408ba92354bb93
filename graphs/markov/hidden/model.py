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
from crawlrank.graphs.markov.hidden.trellis import Emissions, HiddenChain, Impossible, Trellis
from crawlrank.graphs.markov.hidden.viterbi import best_path
from crawlrank.graphs.markov.sampling import AliasSampler

if TYPE_CHECKING:
    from crawlrank.graphs.markov.chain import MarkovChain

KINDS = ("categorical", "gaussian", "diagonal")


class Decoding(NamedTuple):
    """What `HiddenMarkovModel.viterbi` returns.

    Attributes
    ----------
    states : Series
        The likeliest path, with the sequence's index.
    log_probability : float
        The natural logarithm of the probability of that path and the sequence together.
    """

    states: pd.Series
    log_probability: float


class SampledPath(NamedTuple):
    """What `HiddenMarkovModel.sample` returns.

    Attributes
    ----------
    states : Series
        The hidden path, by step.
    observations : Series or DataFrame
        What was emitted at each step. Vectors are the rows of a DataFrame.
    """

    states: pd.Series
    observations: pd.Series | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Training:
    """What `HiddenMarkovModel.fit` returns.

    Attributes
    ----------
    model : HiddenMarkovModel
        The trained model.
    history : Series
        The log likelihood after 0, 1, 2 and more iterations. The last is that of `model`.
    converged : bool
        Whether an iteration gained no more than `tol`.
    """

    model: "HiddenMarkovModel"
    history: pd.Series
    converged: bool

    @property
    def log_likelihood(self) -> float:
        """The log likelihood of the training sequences under `model`."""
        return float(self.history.iloc[-1])


class HiddenMarkovModel:
    """A Markov chain that is seen only through what its states emit. A model never changes.

    pandas objects are lined up by label.

    Parameters
    ----------
    initial : state, distribution or None
        Where the chain starts. None gives every state the same probability.
    transitions : array, DataFrame or sparse matrix
        Entry (i, j) is the probability of moving from state i to state j.
    emissions : array, DataFrame or dict
        For symbols, probabilities with a row for each state and a column for each symbol. For Gaussians, a dict of
        `means` and either `variances` or `covariances`, each with an entry for each state.
    states, symbols : sequence, optional
        Their labels. By default those of the DataFrames, or else 0, 1, 2 and so on.

    Raises
    ------
    InputError
        If a row is not a distribution, a variance is not positive, or the shapes or labels do not agree.

    Examples
    --------
    >>> model = crawlrank.HiddenMarkovModel(
    ...     initial=[0.6, 0.4],
    ...     transitions=[[0.7, 0.3], [0.4, 0.6]],
    ...     emissions=[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
    ...     states=["rain", "sun"],
    ...     symbols=["walk", "shop", "clean"],
    ... )
    >>> model.viterbi(["walk", "shop", "clean"]).states.tolist()
    ['sun', 'rain', 'rain']
    """

    def __init__(self, initial: Any, transitions: Any, emissions: Any, states: Any = None, symbols: Any = None) -> None:
        matrix, self._states = read_transitions(transitions, emissions, states)
        self._chain = HiddenChain.of(distribution(initial, self._states, "initial"), matrix)
        self._emissions = read_emissions(emissions, self._states, symbols)

    @classmethod
    def guess(
        cls, sequences: Any, states: Any, emissions: str = "categorical", *, symbols: Any = None, seed: Any = None
    ) -> "HiddenMarkovModel":
        """Make a model from data alone, for `fit` to start from.

        Parameters
        ----------
        sequences : sequence, or a list, dict or groupby of sequences
            A 2-D array is many sequences of symbols, or one sequence of Gaussian vectors.
        states : int or sequence
            The number of hidden states, or their labels.
        emissions : {'categorical', 'gaussian', 'diagonal'}, default 'categorical'
            'diagonal' gives Gaussian vectors without correlations. Gaussians' means come from k-means.
        symbols : sequence, optional
            All symbols. By default, those that occur.
        seed : int or numpy.random.Generator, optional
            Training finds a local maximum, so try several seeds.

        Returns
        -------
        HiddenMarkovModel

        Raises
        ------
        InputError
            If there are no observations, or they do not suit the kind of emissions.

        Examples
        --------
        >>> crawlrank.HiddenMarkovModel.guess("aaabbbaaacc", 2, seed=0)
        <HiddenMarkovModel: 2 states, 3 symbols>
        """
        if not isinstance(emissions, str) or emissions not in KINDS:
            raise InputError(f"emissions must be one of {KINDS}, not {shown(emissions)}")
        names = ordered(states) if hasattr(states, "__iter__") else None
        count = whole_number(states if names is None else len(names), "states", 1)
        random = generator(seed)
        index = state_index(names, count)
        given = listed(sequences)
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
        """The labels of the hidden states."""
        return self._states

    @property
    def symbols(self) -> pd.Index | None:
        """The labels of the symbols, or None for Gaussian emissions."""
        return self._emissions.symbols if isinstance(self._emissions, Categorical) else None

    @property
    def initial(self) -> pd.Series:
        """The probability of starting in each state."""
        return pd.Series(self._chain.initial, self._states, name="probability", copy=True)

    @property
    def transitions(self) -> pd.DataFrame:
        """The transition probabilities, with a row for each state left."""
        return pd.DataFrame(self._chain.matrix, self._states, self._states, copy=True)

    @property
    def emissions(self) -> Any:
        """A DataFrame, or a dict for Gaussians, as the constructor takes them."""
        return self._emissions.parameters(self._states)

    @cached_property
    def chain(self) -> "MarkovChain":
        """The hidden states as a `MarkovChain`."""
        # Imported on first use, since it loads the graph code and SciPy's solvers, which a model does not need.
        from crawlrank.graphs.markov.chain import MarkovChain

        return MarkovChain(self._chain.matrix, self._states, self._chain.initial)

    def log_likelihood(self, sequence: Any) -> float:
        """The natural logarithm of a sequence's probability, or of its density for Gaussian emissions.

        Parameters
        ----------
        sequence : list, array, Series, DataFrame or str
            An observation for each step. A string is a sequence of one-character symbols.

        Returns
        -------
        float
            It is -inf for an impossible sequence, and 0 for an empty one.

        Raises
        ------
        InputError
            If an observation is missing, or is not one that the model emits.

        Examples
        --------
        >>> model = crawlrank.HiddenMarkovModel(None, [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], "AB", "ab")
        >>> print(np.exp(model.log_likelihood("ab")).round(3))
        0.178
        """
        try:
            return Forward(self._trellis(ordered(sequence))).sweep()
        except Impossible:
            return -np.inf

    def viterbi(self, sequence: Any) -> Decoding:
        """Find the likeliest path of hidden states.

        Parameters
        ----------
        sequence : list, array, Series, DataFrame or str
            An observation for each step. A string is a sequence of one-character symbols.

        Returns
        -------
        Decoding
            The path's `states`, and the `log_probability` of the path and the sequence together.

        Raises
        ------
        InputError
            If an observation is not valid, or no path can explain the sequence. The message names the step.

        Examples
        --------
        >>> model = crawlrank.HiddenMarkovModel(None, [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], "AB", "ab")
        >>> "".join(model.viterbi("aabaabbbb").states)
        'AAAAABBBB'
        """
        sequence = ordered(sequence)
        path, log_probability = best_path(self._trellis(sequence))
        return Decoding(pd.Series(self._states.take(path), steps_of(sequence), name="state"), log_probability)

    def posteriors(self, sequence: Any) -> pd.DataFrame:
        """The probability of each state at each step, given the whole sequence.

        Parameters
        ----------
        sequence : list, array, Series, DataFrame or str
            An observation for each step. A string is a sequence of one-character symbols.

        Returns
        -------
        DataFrame
            A row for each step, and a column for each state.

        Raises
        ------
        InputError
            As `viterbi` does.

        Examples
        --------
        >>> model = crawlrank.HiddenMarkovModel(None, [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], "AB", "ab")
        >>> model.posteriors("aa")["A"].round(2).tolist()
        [0.92, 0.92]
        """
        sequence = ordered(sequence)
        backward = Backward(self._trellis(sequence))
        table = np.empty((len(sequence), len(self._states)))
        for steps, posteriors in backward.blocks():
            np.divide(posteriors, posteriors.sum(axis=1, keepdims=True), out=table[steps])
        return pd.DataFrame(table, steps_of(sequence), self._states, copy=False)

    def sample(self, n: int, *, seed: Any = None) -> SampledPath:
        """Draw a path of hidden states, and an observation from each.

        Parameters
        ----------
        n : int
            The number of steps.
        seed : int or numpy.random.Generator, optional
            The same seed gives the same draws.

        Returns
        -------
        SampledPath
            The `states` and the `observations`, which can be unpacked as a pair.

        Raises
        ------
        InputError
            If `n` or `seed` is not valid.

        Examples
        --------
        >>> clock = crawlrank.HiddenMarkovModel(0, [[0, 1], [1, 0]], np.eye(2), symbols=["tick", "tock"])
        >>> states, observations = clock.sample(3)
        >>> states.tolist(), observations.tolist()
        ([0, 1, 0], ['tick', 'tock', 'tick'])
        """
        length = whole_number(n, "n")
        random = generator(seed)
        start = int(random.choice(len(self._states), p=self._chain.initial))
        path = AliasSampler(self._chain.matrix).walk(start, length, random)
        observations = self._emissions.draw(path, random)
        observations.index = steps_of(path)
        return SampledPath(pd.Series(self._states.take(path), observations.index, name="state"), observations)

    def fit(
        self,
        sequences: Any,
        *,
        max_iterations: int = 200,
        tol: float | None = 1e-7,
        fixed: str | Collection[str] = (),
        min_variance: Any = None,
    ) -> Training:
        """Train a new model by Baum-Welch, starting from this one. A probability of 0 stays 0.

        Parameters
        ----------
        sequences : sequence, or a list, dict or groupby of sequences
            A list of strings is one sequence of words.
        max_iterations : int, default 200
            Stop here, even if `tol` was not met.
        tol : float or None, default 1e-7
            Stop when an iteration gains at most this much log likelihood per observation. None never stops early.
        fixed : str or collection of str, optional
            The parts to leave alone: any of 'initial', 'transitions' and 'emissions'.
        min_variance : float or sequence of float, optional
            No variance is lowered below this: one number, or one for each variable. By default, the square of a
            millionth of the variable's median deviation.

        Returns
        -------
        Training
            The trained `model`, its `log_likelihood`, the `history` of that, and whether it `converged`.

        Raises
        ------
        InputError
            If an option or an observation is not valid, or a sequence is impossible under this model.

        Examples
        --------
        >>> model = crawlrank.HiddenMarkovModel(None, [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], "AB", "ab")
        >>> training = model.fit("aaaaabbbbb" * 20)
        >>> training.converged, training.model.emissions.round(2).to_numpy().tolist()
        (True, [[1.0, 0.0], [0.0, 1.0]])
        """
        max_iterations = whole_number(max_iterations, "max_iterations")
        if tol is not None and not (isinstance(tol, Real) and tol >= 0):
            raise InputError(f"tol must be a number of at least 0, or None, not {shown(tol)}")
        parts = list(fixed) if isinstance(fixed, Collection) and not isinstance(fixed, str) else [fixed]
        for part in parts:
            if part not in PARTS:
                raise InputError(f"fixed may name {PARTS}, not {shown(part)}.{suggestion(str(part), PARTS)}")
        observations, starts = end_to_end(several(sequences, self._emissions.axes), self._emissions.encode)
        trellis = Trellis(self._chain, self._emissions, observations, starts)
        trellis, history, converged = train(trellis, max_iterations, tol, parts, self._floor(min_variance, trellis))
        chain = trellis.chain
        emissions = trellis.emissions.parameters(self._states)
        model = type(self)(chain.initial, chain.matrix, emissions, self._states)
        return Training(model, pd.Series(history, name="log_likelihood").rename_axis("iteration"), converged)

    def __repr__(self) -> str:
        emits = "Gaussian emissions" if self.symbols is None else f"{len(self.symbols):,} symbols"
        return f"<HiddenMarkovModel: {len(self._states):,} states, {emits}>"

    def _trellis(self, sequence: Any) -> Trellis:
        observations = self._emissions.encode(sequence)
        return Trellis(self._chain, self._emissions, observations, np.array([0, len(observations)]))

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
