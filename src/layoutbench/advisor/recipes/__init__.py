"""A layout as code that needs no layoutbench, for the job that writes the table."""

from ...naming import printable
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
    return {
        name: _with_its_losses(script(wanted), "--" if ending.endswith(".sql") else "#")
        for name, (script, ending) in RECIPES.items()
    }


def _with_its_losses(script: Script, comment: str) -> Script:
    """Below its title. A line break in a column's name would end the comment."""
    title, rest = script.code.split("\n", 1)
    notes = (f"{comment} It can’t express {printable(loss)}." for loss in script.loses)
    return script._replace(code="\n".join([title, *notes, rest]))


def default_script(writer: str, wanted: Wanted) -> Script:
    imports, line = DEFAULTS[writer]
    return Script(framed(["", imports], [line], reading_with_pyarrow(wanted)), [])
