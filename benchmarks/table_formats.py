"""What do Delta Lake and Iceberg add to a folder of Parquet files? Needs the extra table-formats."""

from layoutbench.suite import (
    MEASURE,
    TIME,
    WRITE_SLICE,
    Append,
    Delta,
    FilesToOpen,
    Folder,
    Iceberg,
    Mean,
    SortedBy,
    one_day,
    timed,
    tracked,
)


def tables(files: int) -> dict[str, object]:
    return {
        "folder": ("pyarrow", Folder(files, SortedBy(TIME))),
        "delta lake": ("deltalake", Delta(files, SortedBy(TIME))),
        "iceberg": ("pyiceberg", Iceberg(files, SortedBy(TIME))),
    }


class TableFormats:
    track_one_day_files = tracked(FilesToOpen(one_day(TIME)), format=tables(100))
    time_one_day = timed(Mean(MEASURE, where=one_day(TIME)), format=tables(100))
    time_append = timed(Append(), WRITE_SLICE, format=tables(10))
