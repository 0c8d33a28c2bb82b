"""How labels are spelled for people."""

SPELLINGS = {
    "polars": "Polars",
    "duckdb": "DuckDB",
    "dask": "Dask",
    "sqlite": "SQLite",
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
    "parquet rewrite": "Parquet rewrite",
}


def display(label: str) -> str:
    return SPELLINGS.get(label, label)
