"""The rank stage: iterate to the error bound, on all of the engine's processes."""
