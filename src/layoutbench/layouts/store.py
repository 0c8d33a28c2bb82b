"""A dataset's file in a given layout, built at first use."""

from pathlib import Path

from ..data.dataset import Dataset
from ..naming import short_hash
from ..versions import library_version
from . import databases
from .csv import write_csv
from .layout import Csv, Database, Layout, Parquet
from .order import ordered
from .parquet import require_layout, write_parquet

# Raise it when a change to this package would write other bytes for the same layout.
FILES_VERSION = 1


def store(dataset: Dataset, layout: Layout) -> Path:
    return dataset.derive(file_name(dataset, layout), lambda path: write(path, dataset, layout))


def file_name(dataset: Dataset, layout: Layout) -> str:
    details = short_hash(FILES_VERSION, layout, dataset.roles)
    return f"{layout.library}-{library_version(layout.library)}-{details}{layout.suffix}"


def write(path: Path, dataset: Dataset, layout: Layout) -> None:
    match layout:
        case Csv():
            write_csv(path, layout, dataset.schema, dataset.batches())
        case Parquet():
            rows = ordered(dataset, layout.order)
            write_parquet(path, layout, dataset.schema, rows, dataset.rows)
            require_layout(path, layout)
        case Database("sqlite"):
            databases.write_sqlite(path, dataset)
        case Database("duckdb"):
            databases.write_duckdb(path, dataset)
