"""Harmonic centrality and HITS, as kernels on the block iteration."""
