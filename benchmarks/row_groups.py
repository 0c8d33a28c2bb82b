"""How large should a row group be?"""

from layoutbench.suite import (
    FILE_ENGINES,
    MEASURE,
    NOT_QUICK,
    ONE_THREAD,
    TIME,
    CountRows,
    FileBytes,
    FooterBytes,
    Groups,
    Mean,
    Parquet,
    Read,
    SortedBy,
    one_day,
    timed,
    tracked,
)

BY_TIME = SortedBy(TIME)
SIZES = {
    "10k rows": Parquet(order=BY_TIME, group_rows=10_000),
    "DuckDB default": Parquet(order=BY_TIME, group_rows=122_880),
    "Polars default": Parquet(order=BY_TIME, group_rows=131_072),
    "pyarrow default": Parquet(order=BY_TIME, group_rows=1_048_576),
    "one group": Parquet(order=BY_TIME, groups=1),
}
MANY_OR_ONE = {label: SIZES[label] for label in ("DuckDB default", "one group")}


class RowGroups:
    track_file_bytes = tracked(FileBytes(), size=SIZES)
    track_footer_bytes = tracked(FooterBytes(), size=SIZES)
    track_groups = tracked(Groups(), size=SIZES)
    time_open = timed(CountRows(), size=SIZES, engine=FILE_ENGINES)
    time_one_day = timed(Mean(MEASURE, where=one_day(TIME)), size=SIZES, engine=FILE_ENGINES)
    time_everything = timed(Read(), NOT_QUICK, size=SIZES, engine=FILE_ENGINES)
    time_one_thread = timed(Read(), ONE_THREAD, NOT_QUICK, size=MANY_OR_ONE, engine=FILE_ENGINES)
