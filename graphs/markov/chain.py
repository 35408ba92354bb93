"""The ways to make a Markov chain: from a matrix, from a graph, or by fitting it to sequences."""

from functools import cached_property
from typing import Any

import pandas as pd

from crawlrank.graphs.api.graph import Graph
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.base_chain import BaseChain
from crawlrank.graphs.markov.fitting import inference
from crawlrank.graphs.markov.fitting.counts import TransitionCounts, count_sequences
from crawlrank.graphs.markov.fitting.ngrams import NGrams
from crawlrank.graphs.markov.sources import from_graph, from_matrix
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix


class MarkovChain(BaseChain):
    """A finite Markov chain with labelled states. A chain never changes.

    Parameters
    ----------
    matrix : array, DataFrame, sparse matrix or Graph
        Entry (i, j) is the probability of moving from state i to state j, so each row totals 1.
        A `Graph` gives the chain of its random surfer.
    states : sequence, optional
        A label for each state. By default the frame's labels, the graph's pages, or 0 to n - 1.
        Given with a labelled frame, they reorder its labels, or else rename them all.
    initial : state or distribution, optional
        Where the chain starts. By default, in every state with equal probability.
    **jumps
        For a graph: `damping`, `seeds` and `dangling`, as in `Graph.pagerank`. Without damping, the surfer jumps
        only from dangling pages.

    Attributes
    ----------
    states : pandas.Index

    Raises
    ------
    InputError
        If the matrix is not square, a row is not a distribution, or the labels do not fit the matrix.

    Examples
    --------
    >>> chain = crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"])
    >>> chain.stationary().round(3).to_dict()
    {'dry': 0.833, 'wet': 0.167}
    """

    def __init__(self, matrix: Any, states: Any = None, initial: Any = None, **jumps: Any) -> None:
        self._pagerank = None
        if isinstance(matrix, Graph):
            self._transition_matrix, self.states, self._pagerank = from_graph(matrix, states, **jumps)
        elif jumps:
            raise InputError(
                f"{' and '.join(jumps)} cannot be given with a matrix. A Graph takes damping, seeds and dangling"
            )
        else:
            self._transition_matrix, self.states = from_matrix(matrix, states)
        self._initial = checks.distribution(initial, self.states, "initial")

    @staticmethod
    def fit(sequences: Any, order: int = 1, smoothing: float = 0.0, **options: Any) -> "FittedChain":
        """Make the chain under which some observed sequences are most likely.

        Parameters
        ----------
        sequences : sequence, list or dict of sequences, grouped Series, or DataFrame
            A string is a sequence of letters, and a list of strings is one sequence. A DataFrame has a row for
            each event.
        order : int, default 1
            How many earlier states the next one depends on, up to 100.
        smoothing : float, default 0
            Added to the count of every transition, seen or not.
        **options
            `states` lists all states, seen or not. `sequence`, `time` and `state` name the columns of a DataFrame.
            By default these are the columns with those names, or else the frame's three in that order.

        Returns
        -------
        FittedChain
            A `MarkovChain` that also has `transitions` and `never_left`. Above order 1 it is an `NGramModel`.

        Raises
        ------
        InputError
            If no sequence is long enough for one transition, a state is missing, or the order of events is unclear.

        Examples
        --------
        >>> chain = crawlrank.MarkovChain.fit([["home", "shop", "home"], ["home", "home"]])
        >>> chain.matrix.loc["home"].to_dict()
        {'home': 0.5, 'shop': 0.5}
        """
        counts = count_sequences(sequences, order, smoothing, **options)
        return FittedChain(counts) if counts.order == 1 else NGramModel(counts)

    @staticmethod
    def drift(before: Any, after: Any, order: int = 1, **columns: Any) -> inference.Drift:
        """Test whether the sequences of two periods have the same transition probabilities.

        Parameters
        ----------
        before, after : sequences
            In any form that `fit` takes.
        order : int, default 1
            How many earlier states the next one depends on.
        **columns
            `sequence`, `time` and `state`, as for `fit`.

        Returns
        -------
        Drift
            Pearson's chi-square test: its `statistic`, `df` and `p_value`, whether that is `reliable`, and the same
            test for each of the `states`.

        Raises
        ------
        InputError
            If `fit` could not read the sequences, or no state is left in both periods.

        Examples
        --------
        >>> found = crawlrank.MarkovChain.drift("aab" * 50, "aaaaab" * 50)
        >>> found.p_value < 0.01, found.states.index[0]
        (True, 'a')
        """
        return inference.drift(before, after, order, **columns)

    @staticmethod
    def compare_orders(sequences: Any, max_order: int = 3, **columns: Any) -> pd.DataFrame:
        """Show how well each order, from 0 up, explains the same observations.

        Parameters
        ----------
        sequences : sequences
            In any form that `fit` takes. The first `max_order` states of each are not scored.
        max_order : int, default 3
            The highest order to try.
        **columns
            `sequence`, `time` and `state`, as for `fit`.

        Returns
        -------
        DataFrame
            By order: `log_likelihood`, `parameters`, `aic`, `bic`, and the `p_value` of a test against the order
            below. Take the order with the lowest `bic`.

        Raises
        ------
        InputError
            If `fit` could not read the sequences, or none is longer than `max_order`.

        Examples
        --------
        >>> print(crawlrank.MarkovChain.compare_orders("aabb" * 50)["bic"].idxmin())
        2
        """
        return inference.compare_orders(sequences, max_order, **columns)


class FittedChain(MarkovChain):
    """A chain that `MarkovChain.fit` made from sequences.

    Its `initial` distribution is how the sequences began. Without smoothing, a state that was never left is absorbing.

    Attributes
    ----------
    order : int
    smoothing : float
        As they were given to `fit`.
    symbols : pandas.Index
        What the sequences are made of. At order 1, these are the states.

    Examples
    --------
    >>> chain = crawlrank.MarkovChain.fit("abac")
    >>> chain.transitions
      source target  count  probability
    0      a      b      1          0.5
    1      a      c      1          0.5
    2      b      a      1          1.0
    >>> chain.never_left
    ['c']
    """

    def __init__(self, counts: TransitionCounts) -> None:
        self._counts = counts
        self.order = counts.order
        self.smoothing = counts.smoothing
        self.symbols = counts.symbols
        self.states = counts.states
        self._initial = counts.initial()
        self._pagerank = None

    @property
    def transitions(self) -> pd.DataFrame:
        """A row for each transition that was seen: its `source`, `target`, `count` and `probability`."""
        return self._counts.table()

    @property
    def never_left(self) -> list[Any]:
        """The states after which nothing was seen."""
        return list(self.states[self._counts.totals == 0].tolist())

    @cached_property
    def _transition_matrix(self) -> TransitionMatrix:  # type: ignore[override]
        return self._counts.transition_matrix()


class NGramModel(FittedChain):
    """A fitted chain of order 2 or more.

    Its `states` are the contexts that were seen: tuples of `order` symbols. `predict`, `log_probability` and `sample`
    work in symbols. With smoothing, the model can reach contexts that are not stored, so it has no transition matrix
    and only those three methods are available.

    Examples
    --------
    >>> crawlrank.MarkovChain.fit("abab", order=2).states.tolist()
    [('a', 'b'), ('b', 'a')]
    """

    def predict(self, context: Any) -> pd.Series:
        """The probability of each symbol coming next.

        Parameters
        ----------
        context : sequence of symbols
            Only the last `order` of them count.

        Returns
        -------
        Series
            By symbol.

        Raises
        ------
        InputError
            If the context is too short or holds an unknown symbol; or, without smoothing, if nothing was seen after it.

        Examples
        --------
        >>> crawlrank.MarkovChain.fit("abcaba", order=2).predict("ab").to_dict()
        {'a': 0.5, 'b': 0.0, 'c': 0.5}
        """
        return pd.Series(self._ngrams.predict(context), self.symbols, name="probability")

    def log_probability(self, sequence: Any, given_start: bool = False) -> float:
        """The natural logarithm of the probability of a sequence of symbols.

        Parameters
        ----------
        sequence : sequence of symbols
        given_start : bool, default False
            Leave out the probability of starting with its first `order` symbols.

        Returns
        -------
        float
            It is -inf for an impossible sequence.

        Raises
        ------
        InputError
            If the sequence is shorter than `order`, or holds an unknown symbol.

        Examples
        --------
        >>> print(np.exp(crawlrank.MarkovChain.fit("abcaba", order=2).log_probability("abca")).round(3))
        0.5
        """
        return self._ngrams.log_probability(sequence, given_start)

    def sample(self, n: int, seed: Any = None, start: Any = None) -> Array:
        """Draw a random sequence of symbols. After a context that was never left, a new sequence starts.

        Parameters
        ----------
        n : int
            The number of symbols, counting those of `start`.
        seed : int or numpy.random.Generator, optional
            The same seed gives the same symbols.
        start : sequence of symbols, optional
            At least `order` symbols to begin with. By default, the start of one of the fitted sequences.

        Returns
        -------
        ndarray

        Raises
        ------
        InputError
            If `n`, `seed` or `start` is not valid.

        Examples
        --------
        >>> "".join(crawlrank.MarkovChain.fit("abcabc", order=2).sample(7, start="ca"))
        'cabcabc'
        """
        return self.symbols.to_numpy()[self._ngrams.sample(n, checks.generator(seed), start)]

    def _repr_html_(self) -> None:
        return None

    @cached_property
    def _ngrams(self) -> NGrams:
        return NGrams(self._counts)
