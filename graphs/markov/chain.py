"""A finite Markov chain with labelled states."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.api.graph import Graph
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks, mixing, passage
from crawlrank.graphs.markov.classes import Classes, classify
from crawlrank.graphs.markov.moves import MAX_ENTRIES
from crawlrank.graphs.markov.sampling import Sampler
from crawlrank.graphs.markov.sources import graph_moves, matrix_moves
from crawlrank.graphs.markov.stationary import Balance, stationary

if TYPE_CHECKING:
    from crawlrank.graphs.markov.fitted import FittedChain
    from crawlrank.graphs.markov.inference import Drift

TOL = 1e-8


class MarkovChain:
    """Entry (i, j) of `matrix` is the chance of moving from state i to state j, so each row totals 1.

    It is an array, a DataFrame, a SciPy matrix or a `Graph`. `states` are labels, by default the frame's, the graph's
    or 0 to n - 1. `initial` is one state or a distribution, by default uniform. A graph's surfer takes `damping`,
    `seeds` and `dangling`, as in `Graph.pagerank`; without damping, it jumps only from dangling pages.

    >>> chain = MarkovChain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"])
    >>> chain.stationary().round(3).to_dict()
    {'dry': 0.833, 'wet': 0.167}
    """

    states: pd.Index

    def __init__(self, matrix: Any, states: Any = None, initial: Any = None, **jumps: Any) -> None:
        self._ranking = None
        if isinstance(matrix, Graph):
            self._moves, self.states, self._ranking = graph_moves(matrix, states, **jumps)
        elif jumps:
            raise InputError(
                f"{' and '.join(jumps)} cannot be given with a matrix. A Graph takes damping, seeds and dangling"
            )
        else:
            self._moves, self.states = matrix_moves(matrix, states)
        self._initial = checks.distribution(initial, self.states, "initial")

    @staticmethod
    def fit(sequences: Any, order: int = 1, smoothing: float = 0.0, **options: Any) -> "FittedChain":
        """The chain that makes these sequences most likely, with `smoothing` added to every count.

        They are one sequence, a list of them, or a DataFrame with a row for each event, whose columns `sequence=`,
        `time=` and `state=` name. `states=` lists all states, seen or not. Above order 1 this is an n-gram model.
        """
        from crawlrank.graphs.markov.fitted import fit

        return fit(sequences, order, smoothing, **options)

    @staticmethod
    def drift(before: Any, after: Any, order: int = 1, **columns: Any) -> "Drift":
        """Test whether two periods' sequences have the same transition probabilities."""
        from crawlrank.graphs.markov.inference import drift

        return drift(before, after, order, **columns)

    @staticmethod
    def compare_orders(sequences: Any, max_order: int = 3, **columns: Any) -> pd.DataFrame:
        """How well each order from 0 up explains the same observations. The lowest `bic` is the one to take."""
        from crawlrank.graphs.markov.inference import compare_orders

        return compare_orders(sequences, max_order, **columns)

    @property
    def matrix(self) -> Any:
        """`n_step(1)`."""
        return self.n_step(1)

    @property
    def initial(self) -> pd.Series:
        return self._series(self._initial.copy(), "initial")

    def n_step(self, n: int) -> Any:
        """The chances of moving in exactly `n` steps: a DataFrame, or for a sparse chain of over 2,000 states, CSR."""
        moves, n = self._moves, checks.whole_number(n, "n")
        if sparse.issparse(moves.matrix) and moves.size == moves.states > mixing.DENSE_STATES:
            return moves.matrix.copy() if n == 1 else mixing.power(moves.matrix, n)
        chances = moves.dense().copy() if n == 1 else mixing.power(moves.dense(), n)
        return pd.DataFrame(chances, self.states.rename("from"), self.states.rename("to"), copy=False)

    def distribution(self, n: int, start: Any = None) -> pd.Series:
        """Where the chain is after `n` steps from `start`: a state or a distribution, by default `initial`."""
        return self._series(
            mixing.advanced(self._moves, self._start(start), checks.whole_number(n, "n")), "probability"
        )

    def log_probability(self, sequence: Any, given_start: bool = False) -> float:
        """The natural log, or -inf. It includes the chance of the first state under `initial`, unless `given_start`."""
        path = checks.places(self.states, sequence)
        with np.errstate(divide="ignore"):
            opening = 0.0 if given_start else np.log(self._initial[path[:1]]).sum()
            return float(opening + np.log(self._moves.chances(path[:-1], path[1:])).sum())

    def sample(self, n: int, seed: Any = None, start: Any = None) -> Array:
        """A path of `n` states, of which the first is drawn from `start` or `initial`."""
        random = checks.generator(seed)
        first = random.choice(len(self), p=self._start(start))
        path = self._sampler.walk(first, checks.whole_number(n, "n"), random, len(self))
        return path if self.states.equals(pd.RangeIndex(len(self))) else self.states.to_numpy()[path]

    @property
    def classes(self) -> pd.DataFrame:
        """A row per state: its communicating `class`, its `kind`, its `period` and its `cyclic_class`."""
        found, own = self._classes, self._classes.of[: len(self)]
        kinds = np.where(found.closed, np.where(found.size == 1, "absorbing", "recurrent"), "transient")
        period = pd.arrays.IntegerArray(found.period[own], found.period[own] == 0)
        return pd.DataFrame(
            {"class": own, "kind": kinds[own], "period": period, "cyclic_class": found.phase}, self.states
        )

    @property
    def communicating_classes(self) -> list[list[Any]]:
        """The groups of states that all reach each other, largest first."""
        return self._listed(np.arange(len(self._classes.size)))

    @property
    def closed_classes(self) -> list[list[Any]]:
        """The communicating classes that are never left."""
        return self._listed(self._closed)

    @property
    def recurrent_states(self) -> list[Any]:
        return self._where(self._classes.closed)

    @property
    def transient_states(self) -> list[Any]:
        return self._where(~self._classes.closed)

    @property
    def absorbing_states(self) -> list[Any]:
        return self._where(self._classes.closed & (self._classes.size == 1))

    @property
    def cyclic_classes(self) -> list[list[Any]]:
        """The groups that the one closed class goes round, in order. With several closed classes, see `classes`."""
        members = self._classes.members(self._only_closed("one cycle of classes", "`classes` has each one's"))[0]
        members = members[members < len(self)]
        return [self.states[group].tolist() for _, group in pd.Series(members).groupby(self._classes.phase[members])]

    @property
    def period(self) -> int:
        """Of a reducible chain, the least common multiple of its closed classes' periods."""
        return math.lcm(*self._classes.period[self._closed].tolist())

    @property
    def is_irreducible(self) -> bool:
        return len(self._classes.size) == 1

    @property
    def is_aperiodic(self) -> bool:
        return self.period == 1

    @property
    def is_primitive(self) -> bool:
        """Whether some power of the matrix is all positive. Such a chain is also called regular."""
        return self.is_irreducible and self.is_aperiodic

    def stationary(self, tol: float = TOL) -> pd.Series:
        """The distribution that a step leaves unchanged. Its `attrs` give the `method`, `residual` and `error_bound`.

        `tol` bounds the L1 error where iteration is needed; elimination is accurate to rounding.
        Raises `InputError` if there is more than one, and `ConvergenceError` if its accuracy cannot be established.
        """
        self._only_closed("one stationary distribution", "stationary_distributions() gives one for each")
        return self.stationary_distributions(tol)[0]

    def stationary_distributions(self, tol: float = TOL) -> list[pd.Series]:
        """One for each closed class. Where they would have over 10 million entries, each lists only its own class."""
        found, is_many = [], len(self._closed) * len(self) > MAX_ENTRIES // 10 and len(self._closed) > 1
        for members, balance in self._balances(tol):
            series = pd.Series(balance.shares, self.states[members], name="stationary")
            attrs: dict[str, Any] = {"method": balance.method, "error_bound": balance.error_bound}
            if not is_many:
                shares = np.zeros(len(self))
                shares[members] = balance.shares
                series, attrs["residual"] = (
                    self._series(shares, "stationary"),
                    float(np.abs(self._moves.after(shares) - shares).sum()),
                )
            series.attrs = attrs
            found.append(series)
        return found

    def second_eigenvalue(self) -> float | complex:
        """The one of largest modulus after the eigenvalue 1. Of a complex pair, the upper."""
        value = complex(self._spectrum[0])
        return value if value.imag else value.real

    def spectral_gap(self) -> float:
        """1 less the modulus of the second eigenvalue."""
        return self._spectrum[1]

    def mixing_time(self, eps: float = 0.25) -> mixing.MixingTime | float:
        """The fewest steps after which every start is within total variation `eps` of the stationary distribution.

        The number's `exact` is false above 2,000 states. A periodic chain never gets there, and has `math.inf`.
        """
        if not 1e-12 <= eps < 1:
            raise InputError(f"eps must be at least 1e-12 and below 1, not {shown(eps)}")
        self._only_closed("a mixing time", "absorption_times() gives the steps until one is reached")
        limit = self.stationary().to_numpy()
        return math.inf if eps < 1 - 1 / self.period else mixing.mixing_time(self._moves, limit, eps)

    def mean_return_times(self) -> pd.Series:
        """The expected steps until a state is visited again: infinite for a transient one."""
        times = np.full(len(self), np.inf)
        with np.errstate(divide="ignore", over="ignore"):
            for members, balance in self._balances(TOL):
                times[members] = 1 / balance.shares
        return self._series(times, "return_time")

    def hitting_times(self, targets: Any) -> pd.Series:
        """The expected steps until a state, or any of a list, is reached: infinite where it may never be."""
        wanted = checks.places(self.states, [targets] if checks.is_one_label(targets, self.states) else targets)
        return self._series(passage.hitting_times(self._moves, wanted), "hitting_time")

    def absorption_times(self) -> pd.Series:
        """The expected steps until a closed class is reached."""
        recurrent = np.flatnonzero(self._classes.closed[self._classes.of[: len(self)]])
        return self._series(passage.hitting_times(self._moves, recurrent), "absorption_time")

    def absorption_probabilities(self) -> pd.DataFrame:
        """From each state, the chance of ending in each closed class. A column is headed by its class's first state."""
        ends = self.states[self._classes.first[self._closed]].rename("ends with")
        return pd.DataFrame(passage.absorption(self._moves, self._classes), self.states, ends)

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} states>"

    def _repr_html_(self) -> str | None:
        return self.matrix._repr_html_() if len(self) <= 30 else None

    @cached_property
    def _classes(self) -> Classes:
        return classify(self._moves)

    @cached_property
    def _closed(self) -> Array:
        return np.flatnonzero(self._classes.closed)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._moves.rows)

    @cached_property
    def _spectrum(self) -> tuple[complex, float]:
        return mixing.second_eigenvalue(self._moves, self._classes)

    @cached_property
    def _balanced(self) -> dict[float, list[tuple[Array, Balance]]]:
        return {}

    def _balances(self, tol: float) -> list[tuple[Array, Balance]]:
        """Each closed class's states, and their shares."""
        if not tol > 0:
            raise InputError(f"tol must be above 0, not {shown(tol)}")
        if tol not in self._balanced:
            self._balanced[tol] = [self._balance(members, tol) for members in self._classes.members(self._closed)]
        return self._balanced[tol]

    def _balance(self, members: Array, tol: float) -> tuple[Array, Balance]:
        own = members[members < len(self)]
        if len(own) == 1:
            return own, Balance(np.ones(1), "elimination")
        if self._ranking:
            solution = self._ranking(tol)
            return own, Balance(solution.scores[own], "pagerank", solution.error_bound)
        slack = 1 if len(own) == len(members) else 4  # hubs hold up to half, and the rest is scaled back up
        shares, method, bound = stationary(self._moves.leaving(members)[0], tol / slack)
        return own, Balance(shares[: len(own)] / shares[: len(own)].sum(), method, bound and bound * slack)

    def _only_closed(self, what: str, remedy: str) -> Array:
        if len(self._closed) > 1:
            one, other = map(shown, self.states[self._classes.first[self._closed[:2]]].tolist())
            raise InputError(
                f"the chain does not have {what}: it has {len(self._closed):,} closed classes, such as those of "
                f"{one} and {other}, so the answer is not unique. {remedy}"
            )
        return self._closed

    def _start(self, start: Any) -> Array:
        return self._initial.copy() if start is None else checks.distribution(start, self.states, "start")

    def _series(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, self.states, name=name, copy=False)

    def _where(self, by_class: Array) -> list[Any]:
        return list(self.states[by_class[self._classes.of[: len(self)]]].tolist())

    def _listed(self, wanted: Array) -> list[list[Any]]:
        labels = self.states.to_numpy(object)
        return [labels[members[members < len(self)]].tolist() for members in self._classes.members(wanted)]
