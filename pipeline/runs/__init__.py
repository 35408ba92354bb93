"""A run's folder: its layout, and the reading of what it holds."""
