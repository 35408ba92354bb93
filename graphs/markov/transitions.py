"""A chain's transitions as a table. The likeliest are found without filling in its jumps."""

import numpy as np
from scipy import sparse

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.markov.chain import MarkovChain
from crawlrank.graphs.markov.description import spelled
from crawlrank.graphs.markov.transition_matrix import TransitionMatrix, check_fits
from crawlrank.graphs.questions.answer import Answer, Columns, largest, table


class Transitions(Answer):
    """Apart from `Description`, whose tables all go into one workbook: this one can be too long for a sheet."""

    def __init__(self, chain: MarkovChain) -> None:
        self._chain = chain
        self.summary = {}

    @table
    def transitions(self, limit: int | None) -> Columns:
        """Transitions, likeliest first"""
        sources, targets, probabilities = _likeliest(self._chain._transition_matrix, limit)
        states, places = np.unique(np.append(sources, targets), return_inverse=True)
        names = texts(spelled(self._chain.states[states])).take(to_arrow(places))
        return {"from": names[: len(sources)], "to": names[len(sources) :], "probability": probabilities}


def _likeliest(matrix: TransitionMatrix, limit: int | None) -> tuple[Array, Array, Array]:
    """The sources, targets and probabilities of at most `limit` transitions, likeliest first."""
    count = matrix.state_count
    if matrix.has_hubs and limit is not None and limit < count:
        sources, targets = np.divmod(_candidates(matrix, limit), count)
        probabilities = matrix.probabilities(sources, targets)
    else:
        moves = sparse.coo_array(matrix.dense() if matrix.has_hubs else matrix.csr)
        sources, targets = moves.coords
        probabilities = moves.data
    rows = largest(probabilities, limit)
    rows = rows[probabilities[rows] > 0]
    return sources[rows], targets[rows], probabilities[rows]


def _candidates(matrix: TransitionMatrix, limit: int) -> Array:
    """The direct moves and the likeliest jumps, each as source * states + target."""
    count = matrix.state_count
    check_fits(limit**2, "the search for so many transitions")
    direct, to_hubs, from_hubs = matrix._parts
    moves = direct.tocoo()
    found = [moves.row.astype(np.int64) * count + moves.col]
    # A state that is likelier to take one jump is no less likely to take another, so the totals order the states.
    jumpers = largest(to_hubs.sum(axis=1), limit)
    mixtures, mixture_of = np.unique(to_hubs[jumpers], axis=0, return_inverse=True)
    landings = np.array([largest(mixture @ from_hubs, limit) for mixture in mixtures])
    found.append((jumpers[:, None] * count + landings[mixture_of.ravel()]).ravel())
    return np.unique(np.concatenate(found))
