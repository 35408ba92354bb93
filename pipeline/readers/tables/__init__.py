"""Formats that hold a table: delimited text, JSON, Parquet and Common Crawl's web graphs."""
