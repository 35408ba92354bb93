"""Mathematics on arrays: no files, no Dask, no printing."""
