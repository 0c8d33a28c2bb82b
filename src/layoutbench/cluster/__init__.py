"""Dask clusters and object storage. `setup` imports only the standard library."""
