"""What users take away: the report, and tables as CSV, xlsx or Parquet."""
