"""The versions of the libraries whose work is measured."""

import sqlite3
from functools import cache
from importlib import metadata

LIBRARIES = ("pyarrow", "polars", "duckdb", "pandas", "sqlite", "numpy", "zstandard")
# Libraries that only an extra installs.
EXTRAS = {"deltalake": "table-formats", "pyiceberg": "table-formats", "dask": "cluster"}


@cache
def library_version(name: str) -> str | None:
    """None if it isn't installed."""
    if name == "sqlite":
        return sqlite3.sqlite_version
    return next((found.version for found in metadata.distributions(name=name)), None)


def library_versions() -> dict[str, str]:
    return {name: version for name in (*LIBRARIES, *EXTRAS) if (version := library_version(name))}


def install_hint(library: str) -> str:
    extra = EXTRAS[library]
    return (
        f"{library} isn't installed. Add it with `pip install` or `uv pip install`: "
        f'-e ".[{extra}]" in a clone, or "FILE.whl[{extra}]" for a wheel'
    )
