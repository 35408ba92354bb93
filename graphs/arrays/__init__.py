"""Compiled kernels, and the arrays, sorts and threads that they work with."""
