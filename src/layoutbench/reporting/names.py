"""How labels are spelled for people."""

SPELLINGS = {
    "polars": "Polars",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "csv": "CSV",
    "csv.zst": "zstd CSV",
    "parquet": "Parquet",
    "parquet rewrite": "Parquet rewrite",
}


def display(label: str) -> str:
    return SPELLINGS.get(label, label)
