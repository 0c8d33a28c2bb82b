"""Changing plain files with pyarrow, as durably as a database commits."""

import itertools
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from ..layouts.parquet import Parquet
from ..layouts.text import Csv, csv_reader
from ..storage.files import atomic, commit, sync
from .operation import Operation, Target
from .queries import AddColumn, Append, Delete, Edit, Insert


def write(path: Path, layout: Csv | Parquet, table: pa.Table) -> None:
    layout.write_batches(path, table.schema, table.to_batches())


def edit(query: Edit, layout: Csv | Parquet, target: Target) -> Operation:
    path, dataset = target.path, target.dataset
    first_row = Append.rows(dataset).slice(0, 1)

    reader = (
        csv_reader(dataset)
        if isinstance(layout, Csv)
        else partial(pq.read_table, partitioning=None)
    )

    def read() -> pa.Table:
        return reader(path)

    def rewrite(change: Callable[[pa.Table], pa.Table]) -> None:
        with atomic(path) as changed:
            write(changed, layout, change(read()))
            with changed.open("rb+") as file:
                commit(file.fileno())
        if os.name == "posix":  # the new name is durable once the folder is
            folder = os.open(path.parent, os.O_RDONLY)
            commit(folder)
            os.close(folder)

    def add_line() -> None:
        with path.open("ab") as file:
            pyarrow.csv.write_csv(first_row, file, pyarrow.csv.WriteOptions(include_header=False))
            file.flush()
            commit(file.fileno())

    def added_rows(_: None) -> pa.Table:
        table = read()
        numbers = pa.array(range(dataset.rows, len(table)), pa.int64())
        return table.slice(dataset.rows).add_column(0, "number", numbers)

    def restore() -> None:
        sync(Path(shutil.copyfile(layout.store(dataset).path, path)))

    def without_row(table: pa.Table) -> pa.Table:
        row = Delete.row_number(dataset.rows)
        return pa.concat_tables([table.slice(0, row), table.slice(row + 1)])

    if isinstance(query, Insert):
        if layout == Csv():
            return Operation(add_line, added_rows)
        return Operation(lambda: rewrite(lambda t: pa.concat_tables([t, first_row])), added_rows)
    change = without_row if isinstance(query, Delete) else AddColumn.applied_to
    return Operation(lambda: rewrite(change), lambda _: read(), reset=restore)


def new_file(target: Target) -> Operation:
    rows, folder = Append.rows(target.dataset), target.stored.location.path
    paths = (folder / f"added-{number}.parquet" for number in itertools.count())
    return Operation(
        lambda: write(next(paths), Parquet(), rows),
        lambda _: pq.read_table(folder, partitioning=None),
    )
