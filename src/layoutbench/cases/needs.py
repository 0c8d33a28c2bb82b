"""How much memory a case needs, roughly and on the high side."""

from ..engines.queries import TAKEN_ROWS, Compact, Edit, Read, Scan, Take, Write
from ..layouts.binary import Avro
from ..layouts.databases import Database
from ..layouts.parquet import Parquet, WriterDefaults
from ..layouts.sorting import in_memory_bytes
from ..layouts.text import JsonLines, Text
from .case import BoundCase

# Rows in memory stand beside the buffers that they came from, and beside the copy that is checked.
COPIES = 3
STREAMING = ("datafusion", "duckdb", "polars", "sqlite")


def memory_needed(case: BoundCase) -> int:
    return max(memory_to_write(case), COPIES * _held(case))


def memory_to_write(case: BoundCase) -> int:
    layout, table = case.layout, case.dataset.memory_bytes()
    if isinstance(layout, Avro) or layout == WriterDefaults("pandas"):
        return COPIES * table
    group = layout.group_rows / case.dataset.rows if isinstance(layout, Parquet) else 0
    return int(min(table, in_memory_bytes()) * 1.5 + table * min(group, 1) * 1.5)


def _held(case: BoundCase) -> int:
    query, layout, engine, dataset = case.query, case.layout, case.case.engine, case.dataset
    if isinstance(query, Write | Compact) or (
        isinstance(query, Edit) and not isinstance(layout, Database)
    ):
        return dataset.memory_bytes()
    if isinstance(query, Take) and isinstance(layout, Parquet):  # a row group for each row
        return int(dataset.memory_bytes() * min(TAKEN_ROWS * layout.group_rows / dataset.rows, 1))
    if not isinstance(query, Scan):
        return 0
    if engine == "pandas" and isinstance(layout, JsonLines):  # it can't leave a column out
        return dataset.memory_bytes()
    # Polars holds a text file whole: mapped or, if compressed, unpacked.
    unpacked = engine == "polars" and isinstance(layout, Text) and layout.codec != "none"
    streams = engine in STREAMING and not (isinstance(query, Read) and not query.where)
    return dataset.memory_bytes() // COPIES * unpacked + (
        0 if streams else dataset.memory_bytes(query.inputs)
    )
