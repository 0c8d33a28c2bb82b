"""All that `benchmarks/` may import.

asv runs today's suites against any commit's package. So a name or an option that this commit
lacks is no error here: the cases that use it are skipped, with the reason.
"""

from typing import TYPE_CHECKING

from .cases import case, facts
from .cases.declare import Unknown, peak_memory, timed, tolerant, tracked
from .data.roles import Role
from .engines import filters, queries
from .harness import benchmark_types
from .layouts import layout

__all__ = ["peak_memory", "timed", "tracked"]

benchmark_types.register()

TIME, MEASURE, KEY, CATEGORY = Role.TIME, Role.MEASURE, Role.KEY, Role.CATEGORY
FILE_ENGINES = ("pyarrow", "polars", "duckdb", "pandas")

Csv = tolerant(layout.Csv)
Parquet = tolerant(layout.Parquet)
Database = tolerant(layout.Database)
SortedBy = tolerant(layout.SortedBy)
Shuffled = tolerant(layout.Shuffled)

Read = tolerant(queries.Read)
Mean = tolerant(queries.Mean)
MeanBy = tolerant(queries.MeanBy)
MeanByMonth = tolerant(queries.MeanByMonth)
CountRows = tolerant(queries.CountRows)
Write = tolerant(queries.Write)
Lookup = tolerant(queries.Lookup)
Insert = tolerant(queries.Insert)
one_day = tolerant(filters.one_day)
one_value = tolerant(filters.one_value)

FileBytes = tolerant(facts.FileBytes)
FooterBytes = tolerant(facts.FooterBytes)
GroupsToRead = tolerant(facts.GroupsToRead)

COLD = case.Conditions(cold=True)
THREADS = {"all": case.Conditions(), "1": case.Conditions(one_thread=True)}
# Slow writers would take most of a run, so every writer is timed on this slice.
WRITE_SLICE = case.Head(65_536)
WRITE_GROUP_ROWS = 16_384

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Unknown:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(name)
