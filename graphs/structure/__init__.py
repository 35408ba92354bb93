"""The links as a Markov chain: components, periods, traps and the bow-tie."""
