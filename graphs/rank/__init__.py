"""PageRank by blocks: the convergence loop, its two kinds of iteration, and the error bound."""
