"""The partition stage: number the pages, and sort the links into blocks."""
