"""Predict, score and draw symbols from the counts of order 2 or more, with no transition matrix."""

from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.markov import checks
from crawlrank.graphs.markov.fitting.contexts import find_context
from crawlrank.graphs.markov.fitting.counts import TransitionCounts
from crawlrank.graphs.markov.sampling import AliasSampler, pick


class NGrams:
    """The work behind the methods of `NGramModel`, which documents them."""

    def __init__(self, counts: TransitionCounts) -> None:
        self.counts = counts

    def predict(self, context: Any) -> Array:
        counts = self.counts
        codes = checks.positions(counts.symbols, context)[-counts.order :]
        if len(codes) < counts.order:
            raise InputError(f"a context needs at least {counts.order} symbols for a model of that order")
        number = counts.contexts.find(codes[None])[0]
        followers = np.zeros(len(counts.symbols), np.int64)
        if number >= 0:
            followers = counts.matrix[[number]].toarray()[0]
        if not counts.smoothing and not followers.any():
            raise InputError(f"nothing was seen after {shown(context)}. Fit with smoothing to predict from any context")
        return counts.probabilities(followers, followers.sum())

    def log_probability(self, sequence: Any, given_start: bool) -> float:
        counts = self.counts
        codes = checks.positions(counts.symbols, sequence)
        if len(codes) < counts.order:
            raise InputError(f"a sequence needs at least {counts.order} symbols for a model of that order")
        contexts = counts.contexts.find(np.lib.stride_tricks.sliding_window_view(codes, counts.order))
        is_known = contexts[:-1] >= 0
        rows = contexts[:-1].clip(0)
        seen = np.where(is_known, counts.matrix[rows, codes[counts.order :]], 0) if len(rows) else np.empty(0)
        totals = np.where(is_known, counts.totals[rows], 0)
        with np.errstate(divide="ignore"):
            log_start = 0.0 if given_start else self._log_start(contexts[0])
            return float(log_start + np.log(counts.probabilities(seen, totals)).sum())

    def sample(self, n: int, random: np.random.Generator, start: Any) -> Array:
        """The codes of `n` symbols."""
        counts = self.counts
        given = checks.positions(counts.symbols, () if start is None else start)
        if 0 < len(given) < counts.order:
            raise InputError(f"start needs at least {counts.order} symbols for a model of that order")
        length = checks.whole_number(n, "n")
        path = np.empty(max(length, len(given)) + counts.order, np.int64)  # a new start may run past the end
        path[: len(given)] = given
        starts = counts.contexts.codes(np.arange(len(counts.contexts)).repeat(counts.start_counts))
        alias_table = self._sampler.offsets, self._sampler.slots
        _extend(
            path, len(given), *counts.contexts.packed, *alias_table, counts.totals, counts.smoothing, starts, random
        )
        return path[:length]

    @cached_property
    def _sampler(self) -> AliasSampler:
        return AliasSampler(self.counts.matrix)

    def _log_start(self, context: int) -> Any:
        """Smoothing adds to every possible context, and those may be too many for a float, so this works in logs."""
        counts = self.counts
        seen = counts.start_counts[context] if context >= 0 else np.int64(0)
        log_added = np.log(counts.smoothing) + counts.order * np.log(len(counts.symbols))
        return np.log(seen + counts.smoothing) - np.logaddexp(np.log(counts.start_counts.sum()), log_added)


@kernel
def _extend(
    path: Array,
    filled: int,
    keys: Array,
    level_offsets: Array,
    offsets: Array,
    slots: Array,
    totals: Array,
    smoothing: float,
    starts: Array,
    random: np.random.Generator,
) -> None:
    """Draw the rest of `path`. Where there is no context to go on from, copy in a row of `starts`."""
    order = len(level_offsets) - 1
    symbol_count = level_offsets[1]
    while filled < len(path) - order:
        context = find_context(keys, level_offsets, path[filled - order : filled]) if filled else -1
        total = totals[context] if context >= 0 else 0
        if not filled or total + smoothing == 0:
            path[filled : filled + order] = starts[int(random.random() * len(starts))]
            filled += order
            continue
        # The smoothed distribution is a mixture of the counts and the uniform distribution.
        if random.random() * (total + smoothing * symbol_count) < total:
            path[filled] = pick(offsets, slots, context, random.random())
        else:
            path[filled] = int(random.random() * symbol_count)
        filled += 1
