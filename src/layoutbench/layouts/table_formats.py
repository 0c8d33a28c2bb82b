"""Delta Lake and Iceberg tables over the very files of a plain folder. Both are extras."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..parquet.predicates import Filter
from ..storage.location import Location
from .folders import Folder
from .layout import Layout

ICEBERG_TABLE = "default.t"


@dataclass(frozen=True)
class TableFormat(Layout):
    over: Folder

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, over=self.over.bind(dataset))

    @abstractmethod
    def files_to_open(self, path: Path, where: Filter) -> int: ...


class Delta(TableFormat):
    library = "deltalake"

    def write(self, dataset: Dataset, to: Location) -> None:
        import deltalake

        self.over.write(dataset, to)
        deltalake.convert_to_deltalake(to.path)

    def files_to_open(self, path: Path, where: Filter) -> int:
        import deltalake

        files = deltalake.DeltaTable(path).to_pyarrow_dataset()
        return len(list(files.get_fragments(pq.filters_to_expression(list(where)))))


class Iceberg(TableFormat):
    movable = False
    library = "pyiceberg"

    def write(self, dataset: Dataset, to: Location) -> None:
        self.over.write(dataset, to)
        files = sorted(map(str, to.path.iterdir()))
        with open_catalogue(to.path) as catalogue:
            catalogue.create_namespace("default")
            catalogue.create_table(ICEBERG_TABLE, dataset.schema).add_files(files)

    def files_to_open(self, path: Path, where: Filter) -> int:
        with open_catalogue(path) as catalogue:
            return len(
                list(catalogue.load_table(ICEBERG_TABLE).scan(iceberg_filter(where)).plan_files())
            )


def open_catalogue(path: Path) -> Any:
    from pyiceberg.catalog.sql import SqlCatalog

    return SqlCatalog("local", uri=f"sqlite:///{path / 'catalogue.db'}", warehouse=str(path))


def iceberg_filter(where: Filter) -> Any:
    from pyiceberg import expressions as e

    tests = {"=": e.EqualTo, ">=": e.GreaterThanOrEqual, "<": e.LessThan, "<=": e.LessThanOrEqual}
    return e.And(
        e.AlwaysTrue(), e.AlwaysTrue(), *(tests[c.operator](c.column, c.value) for c in where)
    )
