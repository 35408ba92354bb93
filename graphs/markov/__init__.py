"""Markov chains with labelled states, hidden Markov models, and Metropolis-Hastings."""
