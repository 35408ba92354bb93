"""Timings of crawlrank beside its peers. Run them with `make bench`."""
