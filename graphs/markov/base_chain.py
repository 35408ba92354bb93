"""What can be asked of any Markov chain, however it was made. `chain.py` has the ways to make one."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.analysis import mixing, passage
from crawlrank.graphs.markov.analysis.classes import Classes, classify
from crawlrank.graphs.markov.analysis.stationary import Stationary, solve_stationary
from crawlrank.graphs.markov.sampling import AliasSampler
from crawlrank.graphs.markov.transition_matrix import MAX_ENTRIES, TransitionMatrix
from crawlrank.graphs.model.solution import Solution

TOL = 1e-8
_MAX_NOTEBOOK_STATES = 30  # a larger chain is not shown as a table


class BaseChain:
    """The members of `MarkovChain` that analyse, step and sample it. A subclass sets the four attributes below."""

    states: pd.Index
    _initial: Array
    _transition_matrix: TransitionMatrix
    _pagerank: Callable[[float], Solution] | None  # for a damped graph: its ranking, within a tolerance

    @property
    def matrix(self) -> Any:
        """The transition matrix, in the form that `n_step` gives."""
        return self.n_step(1)

    @property
    def initial(self) -> pd.Series:
        """The probability that the chain starts in each state."""
        return self._series(self._initial.copy(), "initial")

    def n_step(self, n: int) -> Any:
        """The probability of moving from each state to each state in exactly `n` steps.

        Parameters
        ----------
        n : int
            The number of steps, at least 0.

        Returns
        -------
        DataFrame or scipy.sparse.csr_array
            A row for each state left. It is sparse for a sparse chain of over 2,000 states.

        Raises
        ------
        InputError
            If `n` is not a whole number, or the result would have over 100 million entries.

        Examples
        --------
        >>> chain = crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"])
        >>> chain.n_step(2).round(2)
        to     dry   wet
        from
        dry   0.86  0.14
        wet   0.70  0.30
        """
        steps = checks.whole_number(n, "n")
        transitions = self._transition_matrix
        if sparse.issparse(transitions.matrix) and not transitions.has_hubs and len(self) > mixing.DENSE_STATES:
            return transitions.matrix.copy() if steps == 1 else mixing.power(transitions.matrix, steps)
        powered = transitions.dense().copy() if steps == 1 else mixing.power(transitions.dense(), steps)
        return pd.DataFrame(powered, self.states.rename("from"), self.states.rename("to"), copy=False)

    def distribution(self, n: int, start: Any = None) -> pd.Series:
        """The probability of being in each state after `n` steps.

        Parameters
        ----------
        n : int
            The number of steps, at least 0.
        start : state or distribution, optional
            Where the chain starts. By default, `initial`.

        Returns
        -------
        Series
            By state.

        Raises
        ------
        InputError
            If `n` is not a whole number, or `start` is neither a state nor a distribution.

        Examples
        --------
        >>> chain = crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"])
        >>> chain.distribution(2, "wet").round(2).to_dict()
        {'dry': 0.7, 'wet': 0.3}
        """
        final = mixing.distribution_after(self._transition_matrix, self._start(start), checks.whole_number(n, "n"))
        return self._series(final, "probability")

    def log_probability(self, sequence: Any, given_start: bool = False) -> float:
        """The natural logarithm of the probability of a path.

        Parameters
        ----------
        sequence : sequence of states
        given_start : bool, default False
            Leave out the probability of the first state under `initial`.

        Returns
        -------
        float
            It is -inf for an impossible path.

        Raises
        ------
        InputError
            If the sequence holds something that is not a state.

        Examples
        --------
        >>> chain = crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"])
        >>> print(np.exp(chain.log_probability(["wet", "dry", "dry"], given_start=True)).round(2))
        0.45
        """
        path = checks.positions(self.states, sequence)
        with np.errstate(divide="ignore"):
            log_start = 0.0 if given_start else np.log(self._initial[path[:1]]).sum()
            return float(log_start + np.log(self._transition_matrix.probabilities(path[:-1], path[1:])).sum())

    def sample(self, n: int, seed: Any = None, start: Any = None) -> Array:
        """Draw a random path.

        Parameters
        ----------
        n : int
            The number of states in the path, counting the first.
        seed : int or numpy.random.Generator, optional
            The same seed gives the same path.
        start : state or distribution, optional
            What the first state is drawn from. By default, `initial`.

        Returns
        -------
        ndarray
            The states' labels.

        Raises
        ------
        InputError
            If `n`, `seed` or `start` is not valid.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0, 1], [1, 0]], ["tick", "tock"]).sample(3, start="tock").tolist()
        ['tock', 'tick', 'tock']
        """
        random = checks.generator(seed)
        first = random.choice(len(self), p=self._start(start))
        path = self._sampler.walk(first, checks.whole_number(n, "n"), random, len(self))
        return path if self.states.equals(pd.RangeIndex(len(self))) else self.states.to_numpy()[path]

    @property
    def classes(self) -> pd.DataFrame:
        """A row for each state: its communicating `class`, its `kind`, its `period` and its `cyclic_class`."""
        classes = self._classes
        labels = classes.labels[: len(self)]
        kinds = np.where(classes.closed, np.where(classes.size == 1, "absorbing", "recurrent"), "transient")
        period = pd.arrays.IntegerArray(classes.period[labels], classes.period[labels] == 0)
        columns = {"class": labels, "kind": kinds[labels], "period": period, "cyclic_class": classes.phase}
        return pd.DataFrame(columns, self.states)

    @property
    def communicating_classes(self) -> list[list[Any]]:
        """The groups of states that all reach each other, largest first."""
        return self._states_by_class(np.arange(len(self._classes.size)))

    @property
    def closed_classes(self) -> list[list[Any]]:
        """The communicating classes that are never left."""
        return self._states_by_class(self._closed)

    @property
    def recurrent_states(self) -> list[Any]:
        """The states to which the chain is sure to return: those in closed classes."""
        return self._states_where(self._classes.closed)

    @property
    def transient_states(self) -> list[Any]:
        """The states that the chain leaves for good, sooner or later."""
        return self._states_where(~self._classes.closed)

    @property
    def absorbing_states(self) -> list[Any]:
        """The states that are never left."""
        return self._states_where(self._classes.closed & (self._classes.size == 1))

    @property
    def cyclic_classes(self) -> list[list[Any]]:
        """The groups that the one closed class goes round, in order. With several closed classes, see `classes`."""
        self._require_one_closed_class("one cycle of classes", "`classes` has each one's")
        members = self._classes.members(self._closed)[0]
        members = members[members < len(self)]
        return [self.states[group].tolist() for _, group in pd.Series(members).groupby(self._classes.phase[members])]

    @property
    def period(self) -> int:
        """The period. That of a reducible chain is the least common multiple of its closed classes' periods."""
        return math.lcm(*self._classes.period[self._closed].tolist())

    @property
    def is_irreducible(self) -> bool:
        """Whether every state can reach every other."""
        return len(self._classes.size) == 1

    @property
    def is_aperiodic(self) -> bool:
        """Whether the period is 1."""
        return self.period == 1

    @property
    def is_primitive(self) -> bool:
        """Whether some power of the matrix is all positive. Such a chain is also called regular."""
        return self.is_irreducible and self.is_aperiodic

    def stationary(self, tol: float = TOL) -> pd.Series:
        """The distribution that a step leaves unchanged.

        Parameters
        ----------
        tol : float, default 1e-8
            The bound on the L1 error, where iteration is needed. Elimination is accurate to rounding.

        Returns
        -------
        Series
            By state. Its `attrs` give the `method`, the `residual` and the `error_bound`.

        Raises
        ------
        InputError
            If the chain has several closed classes, and so several stationary distributions.
        ConvergenceError
            If the result's accuracy cannot be established.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"]).stationary().round(3).to_dict()
        {'dry': 0.833, 'wet': 0.167}
        """
        self._require_one_closed_class("one stationary distribution", "stationary_distributions() gives one for each")
        return self.stationary_distributions(tol)[0]

    def stationary_distributions(self, tol: float = TOL) -> list[pd.Series]:
        """The stationary distribution of each closed class. Every other one is a mixture of these.

        Parameters
        ----------
        tol : float, default 1e-8
            As for `stationary`.

        Returns
        -------
        list of Series
            In the order of `closed_classes`. If they would have over 10 million entries in all, each lists only
            the states of its own class.

        Raises
        ------
        ConvergenceError
            If a result's accuracy cannot be established.

        Examples
        --------
        >>> chain = crawlrank.MarkovChain([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]])
        >>> [each.tolist() for each in chain.stationary_distributions()]
        [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]
        """
        is_too_large = len(self._closed) > 1 and len(self._closed) * len(self) > MAX_ENTRIES // 10
        distributions = []
        for members, solution in self._stationary_by_class(tol):
            attrs: dict[str, Any] = {"method": solution.method, "error_bound": solution.error_bound}
            if is_too_large:
                series = pd.Series(solution.shares, self.states[members], name="stationary")
            else:
                shares = np.zeros(len(self))
                shares[members] = solution.shares
                series = self._series(shares, "stationary")
                attrs["residual"] = float(np.abs(self._transition_matrix.step(shares) - shares).sum())
            series.attrs = attrs
            distributions.append(series)
        return distributions

    def second_eigenvalue(self) -> float | complex:
        """The eigenvalue of largest modulus after the eigenvalue 1.

        Returns
        -------
        float or complex
            Of a complex pair, the one with the positive imaginary part.

        Raises
        ------
        ConvergenceError
            If the chain has over 2,000 states, and too many other eigenvalues are nearly as large.

        Examples
        --------
        >>> round(crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]]).second_eigenvalue(), 6)
        0.4
        """
        value = complex(self._spectrum.second_eigenvalue)
        return value if value.imag else value.real

    def spectral_gap(self) -> float:
        """1 minus the modulus of the second eigenvalue. The larger it is, the sooner the chain forgets its start.

        Returns
        -------
        float

        Raises
        ------
        ConvergenceError
            As `second_eigenvalue` does.

        Examples
        --------
        >>> round(crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]]).spectral_gap(), 6)
        0.6
        """
        return self._spectrum.gap

    def mixing_time(self, eps: float = 0.25) -> mixing.MixingTime | float:
        """The fewest steps after which the chain is within `eps` of its stationary distribution, from any start.

        Parameters
        ----------
        eps : float, default 0.25
            A distance in total variation, of at least 1e-12 and below 1.

        Returns
        -------
        int or float
            An int with the attribute `exact`. That is false above 2,000 states, where only a few starts are tried
            and the number may be too low. A periodic chain that never comes so close has `math.inf`.

        Raises
        ------
        InputError
            If `eps` is out of range, or the chain has several closed classes.
        ConvergenceError
            If the chain mixes too slowly to follow.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]]).mixing_time(0.01)
        5
        """
        if not 1e-12 <= eps < 1:
            raise InputError(f"eps must be at least 1e-12 and below 1, not {shown(eps)}")
        self._require_one_closed_class("a mixing time", "absorption_times() gives the steps until one is reached")
        limit = self.stationary().to_numpy()
        if eps < 1 - 1 / self.period:  # at any step, the chain is in just one of its cyclic classes
            return math.inf
        return mixing.mixing_time(self._transition_matrix, limit, eps)

    def mean_return_times(self) -> pd.Series:
        """The expected number of steps from each state until it is visited again.

        Returns
        -------
        Series
            By state. It is infinite for a transient one.

        Raises
        ------
        ConvergenceError
            As `stationary_distributions` does.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"]).mean_return_times().round(3).to_dict()
        {'dry': 1.2, 'wet': 6.0}
        """
        times = np.full(len(self), np.inf)
        with np.errstate(divide="ignore", over="ignore"):
            for members, solution in self._stationary_by_class(TOL):
                times[members] = 1 / solution.shares
        return self._series(times, "return_time")

    def hitting_times(self, targets: Any) -> pd.Series:
        """The expected number of steps from each state until a target is reached.

        Parameters
        ----------
        targets : state or list of states

        Returns
        -------
        Series
            By state. It is 0 for a target, and infinite where arrival is not certain.

        Raises
        ------
        InputError
            If a target is not a state.
        ConvergenceError
            If the result's accuracy cannot be established.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"]).hitting_times("wet").round(3).to_dict()
        {'dry': 10.0, 'wet': 0.0}
        """
        if checks.is_one_label(targets, self.states):
            targets = [targets]
        times = passage.hitting_times(self._transition_matrix, checks.positions(self.states, targets))
        return self._series(times, "hitting_time")

    def absorption_times(self) -> pd.Series:
        """The expected number of steps from each state until a closed class is reached.

        Returns
        -------
        Series
            By state. It is 0 for a recurrent one.

        Raises
        ------
        ConvergenceError
            If the result's accuracy cannot be established.

        Examples
        --------
        >>> crawlrank.MarkovChain([[0.75, 0.25], [0, 1]], ["working", "broken"]).absorption_times().to_dict()
        {'working': 4.0, 'broken': 0.0}
        """
        recurrent = np.flatnonzero(self._is_recurrent)
        return self._series(passage.hitting_times(self._transition_matrix, recurrent), "absorption_time")

    def absorption_probabilities(self) -> pd.DataFrame:
        """The probability, from each state, of ending in each closed class.

        Returns
        -------
        DataFrame
            A row for each state, and a column for each closed class, which is headed by the class's first state.

        Raises
        ------
        InputError
            If the table would have over 100 million entries.
        ConvergenceError
            If the result's accuracy cannot be established.

        Examples
        --------
        >>> game = crawlrank.MarkovChain([[1, 0, 0], [0.1, 0.6, 0.3], [0, 0, 1]], ["lost", "playing", "won"])
        >>> game.absorption_probabilities().loc["playing"].round(3).to_dict()
        {'lost': 0.25, 'won': 0.75}
        """
        headings = self.states[self._classes.first[self._closed]].rename("ends with")
        probabilities = passage.absorption_probabilities(self._transition_matrix, self._classes)
        return pd.DataFrame(probabilities, self.states, headings)

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} states>"

    def _repr_html_(self) -> str | None:
        return self.matrix._repr_html_() if len(self) <= _MAX_NOTEBOOK_STATES else None

    @cached_property
    def _classes(self) -> Classes:
        return classify(self._transition_matrix)

    @cached_property
    def _closed(self) -> Array:
        """The numbers of the closed classes."""
        return np.flatnonzero(self._classes.closed)

    @property
    def _is_recurrent(self) -> Array:
        return self._classes.closed[self._classes.labels[: len(self)]]

    @cached_property
    def _sampler(self) -> AliasSampler:
        return AliasSampler(self._transition_matrix.csr)

    @cached_property
    def _spectrum(self) -> mixing.Spectrum:
        return mixing.spectrum(self._transition_matrix, self._classes)

    @cached_property
    def _stationary_by_tol(self) -> dict[float, list[tuple[Array, Stationary]]]:
        return {}

    def _stationary_by_class(self, tol: float) -> list[tuple[Array, Stationary]]:
        """Each closed class's states, and its stationary distribution."""
        if not tol > 0:
            raise InputError(f"tol must be above 0, not {shown(tol)}")
        if tol not in self._stationary_by_tol:
            classes = self._classes.members(self._closed)
            self._stationary_by_tol[tol] = [self._solve_class(members, tol) for members in classes]
        return self._stationary_by_tol[tol]

    def _solve_class(self, members: Array, tol: float) -> tuple[Array, Stationary]:
        states = members[members < len(self)]
        if len(states) == 1:
            return states, Stationary(np.ones(1), "elimination")
        if self._pagerank is not None:
            solution = self._pagerank(tol)
            return states, Stationary(solution.scores[states], "pagerank", solution.error_bound)
        # Hubs hold up to half of the mass. Dropping them and rescaling the rest may multiply the error by 4.
        error_growth = 1 if len(states) == len(members) else 4
        off_diagonal, _ = self._transition_matrix.restricted_to(members)
        shares, method, bound = solve_stationary(off_diagonal, tol / error_growth)
        shares = shares[: len(states)]
        return states, Stationary(shares / shares.sum(), method, None if bound is None else bound * error_growth)

    def _require_one_closed_class(self, what: str, remedy: str) -> None:
        if len(self._closed) > 1:
            one, other = map(shown, self.states[self._classes.first[self._closed[:2]]].tolist())
            raise InputError(
                f"the chain does not have {what}: it has {len(self._closed):,} closed classes, such as those of "
                f"{one} and {other}, so the answer is not unique. {remedy}"
            )

    def _start(self, start: Any) -> Array:
        return self._initial.copy() if start is None else checks.distribution(start, self.states, "start")

    def _series(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, self.states, name=name, copy=False)

    def _states_where(self, is_wanted_class: Array) -> list[Any]:
        return list(self.states[is_wanted_class[self._classes.labels[: len(self)]]].tolist())

    def _states_by_class(self, wanted: Array) -> list[list[Any]]:
        labels = self.states.to_numpy(object)
        return [labels[members[members < len(self)]].tolist() for members in self._classes.members(wanted)]
