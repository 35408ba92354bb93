"""Page names: numbered in name order, and looked up."""
