"""The block iteration: any state by page, held block by block, in one process or in many."""
