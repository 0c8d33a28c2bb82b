"""A layout as code that needs no layoutbench, for the job that writes the table."""

from . import clustering, for_duckdb, for_polars, for_pyarrow, for_spark
from .script import TITLE, Script, Wanted, framed, reading_with_pyarrow

__all__ = ["ENDINGS", "TITLE", "default_script", "scripts_for"]

RECIPES = {  # and how each one's file name ends
    "pyarrow": (for_pyarrow.script, ".py"),
    "spark": (for_spark.script, "-spark.py"),
    "duckdb": (for_duckdb.script, "-duckdb.py"),
    "polars": (for_polars.script, "-polars.py"),
    "delta lake": (clustering.delta, "-delta.sql"),
    "iceberg": (clustering.iceberg, "-iceberg.sql"),
}
ENDINGS = {name: ending for name, (_, ending) in RECIPES.items()}
DEFAULTS = {
    "pyarrow": ("import pyarrow.parquet as pq", "pq.write_table(table, path)"),
    "polars": ("import polars as pl", "pl.from_arrow(table).rechunk().write_parquet(path)"),
    "duckdb": ("import duckdb", "duckdb.from_arrow(table).write_parquet(str(path))"),
}


def scripts_for(wanted: Wanted) -> dict[str, Script]:
    return {name: script(wanted) for name, (script, _) in RECIPES.items()}


def default_script(writer: str, wanted: Wanted) -> Script:
    imports, line = DEFAULTS[writer]
    return Script(framed(["", imports], [line], reading_with_pyarrow(wanted)), [])
