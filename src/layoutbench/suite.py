"""All that `benchmarks/` may import.

asv runs today's suites against any commit's package. So a name or an option that this commit
lacks is no error here: the cases that use it are skipped, with the reason.
"""

from typing import TYPE_CHECKING

from .cases import case, facts
from .cases.declare import Unknown, guessed, peak_memory, timed, tolerant, tracked
from .data import filters, generated, variants
from .data.roles import Role
from .engines import queries
from .harness import benchmark_types
from .layouts import binary, databases, folders, order, parquet, partitioned, table_formats, text

__all__ = ["guessed", "peak_memory", "timed", "tracked"]

benchmark_types.register()

TIME, MEASURE, KEY, CATEGORY = Role.TIME, Role.MEASURE, Role.KEY, Role.CATEGORY
FILE_ENGINES = ("pyarrow", "polars", "duckdb", "pandas")

# Tables
Head = tolerant(variants.Head)
Only = tolerant(variants.Only)
UniqueKey = tolerant(variants.UniqueKey)
WithoutStrays = tolerant(variants.WithoutStrays)
ClockReadings = tolerant(generated.ClockReadings)
Constant = tolerant(generated.Constant)
Notes = tolerant(generated.Notes)
Orders = tolerant(generated.Orders)
ThreeNames = tolerant(generated.ThreeNames)
Trap = tolerant(generated.Trap)

# Layouts
Csv = tolerant(text.Csv)
JsonLines = tolerant(text.JsonLines)
Avro = tolerant(binary.Avro)
Feather = tolerant(binary.Feather)
Orc = tolerant(binary.Orc)
Vortex = tolerant(binary.Vortex)
Lance = tolerant(binary.Lance)
Parquet = tolerant(parquet.Parquet)
WriterDefaults = tolerant(parquet.WriterDefaults)
ByMonth = tolerant(folders.ByMonth)
Folder = tolerant(folders.Folder)
Delta = tolerant(table_formats.Delta)
Iceberg = tolerant(table_formats.Iceberg)
Partitioned = tolerant(partitioned.Partitioned)
Database = tolerant(databases.Database)
Shuffled = tolerant(order.Shuffled)
SortedBy = tolerant(order.SortedBy)
ZOrder = tolerant(order.ZOrder)

# Queries
Read = tolerant(queries.Read)
ReadGuessing = tolerant(queries.ReadGuessing)
Mean = tolerant(queries.Mean)
MeanBy = tolerant(queries.MeanBy)
MeanByMonth = tolerant(queries.MeanByMonth)
Epoch = tolerant(queries.Epoch)
Count = tolerant(queries.Count)
CountRows = tolerant(queries.CountRows)
Lookup = tolerant(queries.Lookup)
Take = tolerant(queries.Take)
Write = tolerant(queries.Write)
Compact = tolerant(queries.Compact)
AddColumn = tolerant(queries.AddColumn)
Append = tolerant(queries.Append)
Delete = tolerant(queries.Delete)
Insert = tolerant(queries.Insert)
FirstColumns = tolerant(queries.FirstColumns)
one_day = tolerant(filters.one_day)
one_row = tolerant(filters.one_row)
one_value = tolerant(filters.one_value)
share_of = tolerant(filters.share_of)


def statement(sql: str, asked: float) -> queries.Query:
    from .workload.statement import Statement  # late: few runs need the SQL parser

    return Statement(sql, asked)


# Facts
FileBytes = tolerant(facts.FileBytes)
FilesToOpen = tolerant(facts.FilesToOpen)
FooterBytes = tolerant(facts.FooterBytes)
Groups = tolerant(facts.Groups)
GroupsToRead = tolerant(facts.GroupsToRead)
Pages = tolerant(facts.Pages)
RowsLeft = tolerant(facts.RowsLeft)

BY_FILTERS = case.BY_FILTERS
COLD = case.Conditions(cold=True, quick=False)
REMOTE = case.Conditions(remote=True)
NOT_QUICK = case.Conditions(quick=False)
ONE_THREAD = case.Conditions(one_thread=True)
THREADS = {"all": case.Conditions(), "1": ONE_THREAD}
# Slow writers would take most of a run, so every writer is timed on this slice.
WRITE_SLICE = variants.Head(65_536)
WRITE_GROUP_ROWS = 16_384

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Unknown:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(name)
