"""NetworkX as a second opinion on the real results of a run."""
