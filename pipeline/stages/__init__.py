"""The stages of a run: plain functions that hand tasks to an engine and leave their results in a store."""
