"""Readers cut files into pieces, and each piece yields batches of links."""
