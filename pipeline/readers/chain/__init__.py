"""A Markov chain's file: its matrix, a list of its transitions, or sequences that were observed."""

from typing import Any, NamedTuple

from crawlrank.graphs.markov.chain import MarkovChain


class ChainFile(NamedTuple):
    """It gives a chain, or else sequences."""

    how: str
    chain: MarkovChain | None = None
    sequences: Any = None
