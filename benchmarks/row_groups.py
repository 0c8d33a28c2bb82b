"""How large should a row group be?"""

from layoutbench.suite import (
    FILE_ENGINES,
    MEASURE,
    TIME,
    CountRows,
    FileBytes,
    FooterBytes,
    GroupsToRead,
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
    "Polars default": Parquet(order=BY_TIME, group_rows=262_144),
    "pyarrow default": Parquet(order=BY_TIME, group_rows=1_048_576),
    "one group": Parquet(order=BY_TIME, groups=1),
}


class RowGroups:
    track_file_bytes = tracked(FileBytes(), size=SIZES)
    track_footer_bytes = tracked(FooterBytes(), size=SIZES)
    track_groups = tracked(GroupsToRead(), size=SIZES)
    time_open = timed(CountRows(), size=SIZES, engine=FILE_ENGINES)
    time_one_day = timed(Mean(MEASURE, where=one_day(TIME)), size=SIZES, engine=FILE_ENGINES)
    time_everything = timed(Read(), size=SIZES, engine=FILE_ENGINES)
