"""Formats that were made for graphs: edge lists with a header of their own, adjacency lists, GraphML and its kin."""
