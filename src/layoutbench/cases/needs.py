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
# A writer holds the rows that it sorts and a row group, each with half as much again in buffers.
WRITING_OVERHEAD = 1.5
STREAMING = ("datafusion", "duckdb", "polars", "sqlite")


def memory_needed(case: BoundCase) -> int:
    return max(memory_to_write(case), COPIES * _held(case))


def memory_to_write(case: BoundCase) -> int:
    layout, table = case.layout, case.dataset.memory_bytes()
    if isinstance(layout, Avro) or layout == WriterDefaults("pandas"):
        return COPIES * table
    group_share = layout.group_rows / case.dataset.rows if isinstance(layout, Parquet) else 0
    sorted_at_once, row_group = min(table, in_memory_bytes()), table * min(group_share, 1)
    return int(WRITING_OVERHEAD * (sorted_at_once + row_group))


def _held(case: BoundCase) -> int:
    query, layout, engine, dataset = case.query, case.layout, case.case.engine, case.dataset
    rewrites = isinstance(query, Edit) and not isinstance(layout, Database)
    if rewrites or isinstance(query, Write | Compact):
        return dataset.memory_bytes()
    if isinstance(query, Take) and isinstance(layout, Parquet):  # a row group for each row
        return int(dataset.memory_bytes() * min(TAKEN_ROWS * layout.group_rows / dataset.rows, 1))
    if not isinstance(query, Scan):
        return 0
    if engine == "pandas" and isinstance(layout, JsonLines):  # it can't leave a column out
        return dataset.memory_bytes()
    keeps_every_row = isinstance(query, Read) and not query.where
    streams = engine in STREAMING and not keeps_every_row
    held = 0 if streams else dataset.memory_bytes(query.inputs)
    if engine == "polars" and isinstance(layout, Text) and layout.codec != "none":
        held += dataset.memory_bytes() // COPIES  # it unpacks the whole file, once
    return held
