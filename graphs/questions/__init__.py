"""What analysts ask of a ranking. Each question is a class that is made from a `Solution`."""
