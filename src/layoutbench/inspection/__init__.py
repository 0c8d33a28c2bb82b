"""Explaining a Parquet file without reading its data."""
