"""What follows from a transition matrix: classes, stationary distributions, hitting times and mixing."""
