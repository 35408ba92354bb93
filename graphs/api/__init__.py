"""The public classes for graphs in memory."""
