"""Chains of any order, fitted by counting. Only the contexts that were seen are stored."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.moves import Moves
from crawlrank.graphs.markov.sampling import Sampler, pick
from crawlrank.graphs.markov.sequences import Contexts, Observed, observe

MAX_ORDER = 100


def fit(sequences: Any, order: int, smoothing: float, **options: Any) -> "FittedChain":
    order, observed = checked_order(order), observe(sequences, **options)
    if not (isinstance(smoothing, int | float | np.number) and 0 <= smoothing < math.inf):
        raise InputError(f"smoothing must be a number of at least 0, not {shown(smoothing)}")
    if observed.ages.max() < order:
        raise InputError(f"no sequence has the {order + 1} states that one transition of order {order} takes")
    return (FittedChain if order == 1 else NGramModel)(observed, order, float(smoothing))


def checked_order(order: Any) -> int:
    if checks.whole_number(order, "order", 1) > MAX_ORDER:
        raise InputError(f"order is {order}, and the limit is {MAX_ORDER}")
    return int(order)


def counted(observed: Observed, contexts: Contexts, at: Array) -> Any:
    """By context and next symbol, for the observations at these places."""
    shape = len(contexts.levels[-1]), len(observed.symbols)
    return sparse.csr_array((np.ones(len(at), np.int64), (contexts.ending[at - 1], observed.codes[at])), shape)


class FittedChain(MarkovChain):
    """`initial` is how the sequences began. Without smoothing, a state that was never left is absorbing."""

    def __init__(self, observed: Observed, order: int, smoothing: float) -> None:
        contexts = Contexts.of(observed, order)
        self.order, self.smoothing, self.symbols, self._levels = order, smoothing, observed.symbols, contexts.levels
        self._counts = counted(observed, contexts, np.flatnonzero(observed.ages >= order))
        self._totals = self._counts.sum(axis=1)
        self.states = contexts.spelled(self.symbols, np.arange(len(self._totals))).rename("state")
        self._openings = np.bincount(contexts.ending[observed.ages == order - 1], minlength=len(self))
        self._initial, self._ranking = (self._openings + smoothing) / (self._openings + smoothing).sum(), None

    @property
    def transitions(self) -> pd.DataFrame:
        """A row for each one that was seen: `source`, `target`, `count` and `probability`."""
        seen = self._counts.tocoo()
        chances = self._smoothed(seen.data, self._totals[seen.row])
        return pd.DataFrame(
            {
                "source": self.states[seen.row],
                "target": self.symbols[seen.col],
                "count": seen.data,
                "probability": chances,
            }
        )

    @property
    def never_left(self) -> list[Any]:
        """The states after which nothing was seen."""
        return list(self.states[self._totals == 0].tolist())

    @cached_property
    def _moves(self) -> Moves:  # type: ignore[override]
        seen, spare = self._counts.tocoo(), self.smoothing * len(self.symbols)
        stuck = np.flatnonzero(self._totals + spare == 0)
        places = np.append(seen.row, stuck), np.append(self._followers(seen.row, seen.col), stuck)
        chances = np.append(seen.data / (self._totals[seen.row] + spare), np.ones(len(stuck)))
        jumps = [(spare / (self._totals + spare), np.full(len(self), 1 / len(self)))] if spare else []
        return Moves.with_jumps(sparse.csr_array((chances, places), (len(self), len(self))), jumps)

    def _followers(self, contexts: Array, symbols: Array) -> Array:
        """The state that each of these transitions leads to."""
        return symbols

    def _smoothed(self, counts: Array, totals: Array) -> Array:
        return (counts + self.smoothing) / np.maximum(totals + self.smoothing * len(self.symbols), 1e-300)


class NGramModel(FittedChain):
    """Its `states` are the contexts: tuples of `order` symbols. `sample` and `log_probability` work in symbols.

    With smoothing it can wander into contexts that are not stored, so only those two and `predict` are available.
    """

    def predict(self, context: Any) -> pd.Series:
        """The chances of the symbol that follows the last `order` of these."""
        codes = checks.places(self.symbols, context)[-self.order :]
        found = self._find(codes[None])[0] if len(codes) == self.order else -1
        if len(codes) < self.order or not (self.smoothing or (found >= 0 and self._totals[found])):
            raise InputError(
                f"nothing was seen after {shown(context)}. Give {self.order} symbols, or fit with smoothing"
            )
        counts = self._counts[[found]].toarray()[0] * (found >= 0)
        return pd.Series(self._smoothed(counts, counts.sum()), self.symbols, name="probability")

    def log_probability(self, sequence: Any, given_start: bool = False) -> float:
        """The natural log, or -inf. It includes the chance of the first `order` symbols, unless `given_start`."""
        if len(codes := checks.places(self.symbols, sequence)) < self.order:
            raise InputError(f"a sequence needs at least {self.order} symbols for a model of that order")
        found = self._find(np.lib.stride_tricks.sliding_window_view(codes, self.order))
        known, rows = found >= 0, found[:-1].clip(0)
        counts = self._counts[rows, codes[self.order :]] * known[:-1] if len(rows) else np.empty(0)
        with np.errstate(divide="ignore"):
            possible = np.log(self.smoothing) + self.order * np.log(len(self.symbols))
            opening = np.log(self._openings[found[0]] * known[0] + self.smoothing) - np.logaddexp(
                np.log(self._openings.sum()), possible
            )
            return float(
                (0 if given_start else opening) + np.log(self._smoothed(counts, self._totals[rows] * known[:-1])).sum()
            )

    def sample(self, n: int, seed: Any = None, start: Any = None) -> Array:
        """`n` symbols, from `start` or from an opening that was seen. At a dead end, a new sequence opens."""
        random, first = checks.generator(seed), checks.places(self.symbols, () if start is None else start)
        if 0 < len(first) < self.order:
            raise InputError(f"start needs at least {self.order} symbols for a model of that order")
        path = np.empty(max(n := checks.whole_number(n, "n"), len(first)) + self.order, np.int64)
        path[: len(first)], sampler = first, self._symbol_sampler
        openings = self._spelling(np.flatnonzero(self._openings).repeat(self._openings[self._openings > 0]))
        model = sampler.offsets, sampler.slots, self._totals, self.smoothing, openings
        _write_on(path, len(first), self._trie[0], self._trie[1], *model, random)
        return self.symbols.to_numpy()[path[:n]]

    def _repr_html_(self) -> None:
        return None

    @cached_property
    def _symbol_sampler(self) -> Sampler:
        return Sampler(self._counts)

    @cached_property
    def _trie(self) -> tuple[Array, Array]:
        return np.concatenate(self._levels), np.cumsum([0, *map(len, self._levels)])

    def _followers(self, contexts: Array, symbols: Array) -> Array:
        if self.smoothing:
            raise InputError(
                "a smoothed n-gram model has no matrix over its stored contexts. Fit without smoothing for that"
            )
        return self._find(np.column_stack([self._spelling(contexts)[:, 1:], symbols]))

    def _spelling(self, contexts: Array) -> Array:
        codes = np.empty((len(contexts), self.order), np.int64)
        for place in reversed(range(self.order)):
            contexts, codes[:, place] = np.divmod(self._levels[place][contexts], len(self.symbols))
        return codes

    def _find(self, windows: Array) -> Array:
        return _find_all(*self._trie, windows.astype(np.int64, copy=False))


@kernel
def _find(keys: Array, starts: Array, window: Array) -> int:
    """The number of a context, or -1."""
    number = window[0]
    for level in range(1, len(window)):
        own, key = keys[starts[level] : starts[level + 1]], number * starts[1] + window[level]
        number = np.searchsorted(own, key)
        if number == len(own) or own[number] != key:
            return -1
    return int(number)


@kernel
def _find_all(keys: Array, starts: Array, windows: Array) -> Array:
    return np.array([_find(keys, starts, window) for window in windows])


@kernel
def _write_on(
    path: Array,
    done: int,
    keys: Array,
    starts: Array,
    offsets: Array,
    slots: Array,
    totals: Array,
    smoothing: float,
    openings: Array,
    random: np.random.Generator,
) -> None:
    order, symbols = len(starts) - 1, starts[1]
    while done < len(path) - order:
        context = _find(keys, starts, path[done - order : done]) if done else -1
        total = totals[context] if context >= 0 else 0
        if not done or total + smoothing == 0:
            path[done : done + order] = openings[int(random.random() * len(openings))]
            done += order
            continue
        is_seen = random.random() * (total + smoothing * symbols) < total
        path[done] = pick(offsets, slots, context, random.random()) if is_seen else int(random.random() * symbols)
        done += 1
