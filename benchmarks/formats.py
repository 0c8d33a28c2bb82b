"""What does a table cost as CSV, as compressed CSV and as Parquet?"""

from layoutbench.suite import (
    CATEGORY,
    COLD,
    FILE_ENGINES,
    KEY,
    MEASURE,
    TIME,
    WRITE_GROUP_ROWS,
    WRITE_SLICE,
    Csv,
    FileBytes,
    Mean,
    MeanBy,
    Parquet,
    Read,
    Write,
    one_value,
    peak_memory,
    timed,
    tracked,
)

FORMATS = {"csv": Csv(), "csv.zst": Csv("zstd-3"), "parquet": Parquet("zstd-3")}
PLAIN_FORMATS = {label: FORMATS[label] for label in ("csv", "parquet")}
WRITTEN = FORMATS | {"parquet": Parquet("zstd-3", group_rows=WRITE_GROUP_ROWS)}


class Formats:
    track_file_bytes = tracked(FileBytes(), format=FORMATS)
    time_mean = timed(Mean(MEASURE), format=FORMATS, engine=FILE_ENGINES)
    time_columns = timed(Read(TIME, KEY, MEASURE), format=FORMATS, engine=FILE_ENGINES)
    time_everything = timed(Read(), format=FORMATS, engine=FILE_ENGINES)
    time_filter = timed(
        Read(TIME, MEASURE, where=one_value(KEY)), format=FORMATS, engine=FILE_ENGINES
    )
    time_group_by = timed(MeanBy(CATEGORY, MEASURE), format=FORMATS, engine=FILE_ENGINES)
    time_write = timed(Write(), WRITE_SLICE, format=WRITTEN, engine=FILE_ENGINES)
    time_mean_cold = timed(Mean(MEASURE), COLD, format=PLAIN_FORMATS, engine=FILE_ENGINES)
    track_everything_memory = peak_memory(Read(), format=PLAIN_FORMATS, engine=FILE_ENGINES)
