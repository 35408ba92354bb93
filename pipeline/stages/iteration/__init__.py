"""The block iteration on all of an engine's processes: shards, checkpoints and recovery."""
