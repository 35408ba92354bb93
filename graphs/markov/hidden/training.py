"""Baum-Welch: count what the posteriors expect, set the parameters to those proportions, and repeat."""

from collections.abc import Collection
from typing import Any

import numpy as np

from crawlrank.graphs.markov.hidden.backward import Backward
from crawlrank.graphs.markov.hidden.categorical import proportions
from crawlrank.graphs.markov.hidden.forward import Forward
from crawlrank.graphs.markov.hidden.trellis import HiddenChain, Trellis

PARTS = ("initial", "transitions", "emissions")


def train(
    trellis: Trellis, max_iterations: int, tol: float | None, fixed: Collection[str], floor: Any
) -> tuple[Trellis, list[float], bool]:
    """The last model, the log likelihood of each model from the first to that one, and whether `tol` was met."""
    history: list[float] = []

    def converged() -> bool:
        return tol is not None and len(history) > 1 and history[-1] - history[-2] <= tol * len(trellis.observations)

    for _ in range(max_iterations):
        backward = Backward(trellis)
        history.append(backward.log_likelihood)
        if converged():
            return trellis, history, True
        trellis = _improved(trellis, backward, fixed, floor)
    history.append(Forward(trellis).sweep())
    return trellis, history, converged()


def _improved(trellis: Trellis, backward: Backward, fixed: Collection[str], floor: Any) -> Trellis:
    chain = trellis.chain
    emissions = trellis.emissions
    begun = np.zeros_like(chain.initial)
    tally = emissions.tally()
    for steps, posteriors in backward.blocks():
        begun += posteriors[trellis.firsts(steps)[:-1]].sum(axis=0)
        tally.add(trellis.observations[steps], posteriors)
    return trellis._replace(
        chain=HiddenChain.of(
            chain.initial if "initial" in fixed else begun / begun.sum(),
            chain.matrix if "transitions" in fixed else proportions(backward.counts, chain.matrix),
        ),
        emissions=emissions if "emissions" in fixed else emissions.refitted(tally, floor),
    )
