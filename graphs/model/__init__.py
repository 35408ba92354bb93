"""A graph and a ranking of it. Every interface works on these two, in memory or mapped from files."""
