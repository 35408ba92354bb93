"""Questions about change: two rankings compared, and the ranking of an edited graph."""
