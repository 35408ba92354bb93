"""A Markov chain's file: its matrix, a list of its transitions, or sequences that were observed."""

from typing import Any, NamedTuple

from crawlrank.graphs.markov.chain import MarkovChain


class ChainFile(NamedTuple):
    """What a file holds: either a chain or sequences. `how` tells the user how it was read."""

    how: str
    chain: MarkovChain | None = None
    sequences: Any = None
