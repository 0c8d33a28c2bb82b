"""What does each library write by default, and how does each library read that?"""

from layoutbench.suite import (
    FILE_ENGINES,
    KEY,
    MEASURE,
    TIME,
    FileBytes,
    Groups,
    Mean,
    Read,
    WriterDefaults,
    one_day,
    timed,
    tracked,
)

WRITERS = {writer: WriterDefaults(writer) for writer in ("pyarrow", "polars", "duckdb", "pandas")}


class Writers:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), writer=WRITERS)
    track_groups = tracked(Groups(), writer=WRITERS)
    time_columns = timed(Read(TIME, KEY, MEASURE), writer=WRITERS, engine=FILE_ENGINES)
    time_one_day = timed(Mean(MEASURE, where=one_day(TIME)), writer=WRITERS, engine=FILE_ENGINES)
