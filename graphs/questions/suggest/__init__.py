"""Which links to add, so that some target pages gain most."""
