"""Delta Lake and Iceberg tables over the very files of a plain folder. Both are extras."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.filters import Filter
from .folders import Folder

ICEBERG_TABLE = "default.t"


class Delta(Folder):
    @property
    def library(self) -> str:
        return "deltalake"

    def write(self, path: Path, dataset: Dataset) -> None:
        import deltalake

        super().write(path, dataset)
        deltalake.convert_to_deltalake(path)

    def files_to_open(self, path: Path, where: Filter) -> int:
        import deltalake

        files = deltalake.DeltaTable(path).to_pyarrow_dataset()
        return len(list(files.get_fragments(pq.filters_to_expression(list(where)))))


class Iceberg(Folder):
    movable = False

    @property
    def library(self) -> str:
        return "pyiceberg"

    def write(self, path: Path, dataset: Dataset) -> None:
        super().write(path, dataset)
        files = sorted(map(str, path.iterdir()))
        with open_catalogue(path) as catalogue:
            catalogue.create_namespace("default")
            catalogue.create_table(ICEBERG_TABLE, dataset.schema).add_files(files)

    def files_to_open(self, path: Path, where: Filter) -> int:
        with open_catalogue(path) as catalogue:
            table = catalogue.load_table(ICEBERG_TABLE)
        return len(list(table.scan(iceberg_filter(where)).plan_files()))


def open_catalogue(path: Path) -> Any:
    from pyiceberg.catalog.sql import SqlCatalog

    return SqlCatalog("local", uri=f"sqlite:///{path / 'catalogue.db'}", warehouse=str(path))


def iceberg_filter(where: Filter) -> Any:
    from pyiceberg import expressions as e

    tests = {"=": e.EqualTo, ">=": e.GreaterThanOrEqual, "<": e.LessThan, "<=": e.LessThanOrEqual}
    return e.And(
        e.AlwaysTrue(), e.AlwaysTrue(), *(tests[c.operator](c.column, c.value) for c in where)
    )
