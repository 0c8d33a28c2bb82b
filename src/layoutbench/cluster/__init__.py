"""Dask and Spark clusters."""
