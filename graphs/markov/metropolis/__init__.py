"""Metropolis-Hastings: a chain whose stationary distribution is a target known only up to a constant.

From state x it proposes y with density q(x, y), and moves there with probability
min(1, p(y) q(y, x) / (p(x) q(x, y))). Otherwise it stays, and x is drawn again.
"""

from crawlrank.graphs.markov.metropolis.finite import metropolis_chain
from crawlrank.graphs.markov.metropolis.sampler import metropolis_hastings
from crawlrank.graphs.markov.metropolis.samples import Samples

__all__ = ["Samples", "metropolis_chain", "metropolis_hastings"]
