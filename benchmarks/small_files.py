"""What does it cost to keep a table in many files, and to merge them again?"""

from layoutbench.suite import (
    FILE_ENGINES,
    MEASURE,
    TIME,
    ByMonth,
    Compact,
    FileBytes,
    Folder,
    Head,
    Mean,
    Parquet,
    SortedBy,
    one_day,
    timed,
    tracked,
)

BY_TIME = SortedBy(TIME)
FILES = {
    "1 file": Parquet(order=BY_TIME, group_rows=122_880),
    "by month": ByMonth(),
    "30 files": Folder(30, BY_TIME),
    "2000 files": Folder(2000, BY_TIME),
}
SLICE = Head(2_000_000)


class SmallFiles:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), SLICE, files=FILES)
    time_mean = timed(Mean(MEASURE), SLICE, files=FILES, engine=FILE_ENGINES)
    time_one_day = timed(
        Mean(MEASURE, where=one_day(TIME)), SLICE, files=FILES, engine=["polars", "duckdb"]
    )
    time_compact = timed(
        Compact(), SLICE, files={"2000 files": FILES["2000 files"]}, engine=["duckdb"]
    )
