"""Queries, and one adapter an engine. An adapter is imported only where it is used."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .operation import Adapter

ENGINES = ("pyarrow", "polars", "duckdb", "pandas", "sqlite", "deltalake", "pyiceberg", "dask")


def load_engine(name: str, threads: int) -> "Adapter":
    limit_threads(threads)
    return import_module(f"{__name__}.{name}_engine").operation


def limit_threads(threads: int) -> None:
    """Thread pools are global, so a process keeps to one number of threads."""
    import pyarrow as pa

    os.environ["POLARS_MAX_THREADS"] = str(threads)  # read when Polars is imported
    pa.set_cpu_count(threads)
    pa.set_io_thread_count(threads)
