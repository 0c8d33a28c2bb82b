"""The registry: each library whose work is measured, and what it reads. It imports none of them."""

import os
import shutil
import sqlite3
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from .errors import Unsupported


@dataclass(frozen=True)
class Engine:
    """Its adapter is engines/NAME_engine.py."""

    label: str
    reads: str  # formats, between spaces
    extra: str | None = None  # of this package, that installs it
    distribution: str | None = None  # on PyPI, if it has another name there
    sql: bool = False  # whether it runs users' queries
    remote: bool = False  # whether it reads S3 in place
    jvm: bool = False  # whether it runs on Java
    # In charts: Okabe and Ito's colours, which colour-blind readers can tell apart, and a shape.
    style: tuple[str, str] | None = None


ENGINES = {
    "duckdb": Engine(
        "DuckDB", "csv jsonl parquet duckdb", sql=True, remote=True, style=("#e6b000", "D")
    ),
    "polars": Engine(
        "Polars", "csv jsonl avro feather parquet", sql=True, remote=True, style=("#d55e00", "s")
    ),
    "pyarrow": Engine(
        "pyarrow", "csv jsonl orc feather parquet", sql=True, remote=True, style=("#2f8fd0", "o")
    ),
    "pandas": Engine("pandas", "csv jsonl orc feather parquet", style=("#009e73", "^")),
    "datafusion": Engine(
        "DataFusion",
        "csv jsonl avro feather parquet",
        "datafusion",
        sql=True,
        remote=True,
        style=("#0072b2", "P"),
    ),
    "spark": Engine("Spark", "csv parquet", "spark", distribution="pyspark", sql=True, jvm=True),
    "sqlite": Engine("SQLite", "sqlite", style=("#cc79a7", "v")),
    "deltalake": Engine("deltalake", "delta", "table-formats"),
    "pyiceberg": Engine("pyiceberg", "iceberg", "table-formats"),
    "dask": Engine("Dask", "csv parquet", "cluster", remote=True),
    "vortex": Engine("Vortex", "vortex", "vortex", distribution="vortex-data"),
    "lance": Engine("Lance", "lance", "lance", distribution="pylance"),
}
SUPPORTING = ("numpy", "zstandard")
LABELS = {name: engine.label for name, engine in ENGINES.items()} | {
    "csv": "CSV",
    "csv.zst": "zstd CSV",
    "jsonl": "JSON Lines",
    "jsonl.zst": "zstd JSON Lines",
    "avro": "Avro",
    "orc": "ORC",
    "feather": "Feather",
    "delta lake": "Delta Lake",
    "iceberg": "Iceberg",
    "z-order": "Z-order",
    "parquet": "Parquet",
    "raw parquet": "Raw Parquet",
    "parquet 4k": "Parquet 4k",
    "parquet rewrite": "Parquet rewrite",
}


def display(label: str) -> str:
    return LABELS.get(label, label)


@cache
def library_version(name: str, *first: str) -> str | None:
    """None if it isn't installed. `first` are folders to search before this interpreter's own."""
    if name == "sqlite":
        return sqlite3.sqlite_version
    found = metadata.distributions(name=distribution_of(name), path=[*first, *sys.path])
    return next((distribution.version for distribution in found), None)


def library_versions(*first: str) -> dict[str, str]:
    return {
        name: found for name in (*ENGINES, *SUPPORTING) if (found := library_version(name, *first))
    }


def distribution_of(name: str) -> str:
    return (name in ENGINES and ENGINES[name].distribution) or name


def runs_on_jvm(name: str | None) -> bool:
    return name in ENGINES and ENGINES[name].jvm


def require_installed(name: str, error: type[Exception] = Unsupported) -> str:
    """Its version."""
    if not (version := library_version(name)):
        extra = ENGINES[name].extra
        raise error(
            f"{name} isn't installed. Add it with `pip install` or `uv pip install`: "
            f'-e ".[{extra}]" in a clone, or "FILE.whl[{extra}]" for a wheel'
        )
    if runs_on_jvm(name) and not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise error(
            f"{display(name)} needs Java 17 or later, which isn't installed. "
            "Install it, or set JAVA_HOME"
        )
    return version
