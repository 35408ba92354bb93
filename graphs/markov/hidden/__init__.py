"""Hidden Markov models with categorical or Gaussian emissions."""

from crawlrank.graphs.markov.hidden.model import HiddenMarkovModel

__all__ = ["HiddenMarkovModel"]
