"""All that touches the world: readers, stages, the run folder, the report and the command line."""
