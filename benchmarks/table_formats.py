"""What do Delta Lake and Iceberg add to a folder of Parquet files? Needs the extra table-formats."""

from layoutbench.suite import (
    MEASURE,
    TIME,
    WRITE_SLICE,
    Append,
    Delta,
    FilesToOpen,
    Folder,
    Head,
    Iceberg,
    Mean,
    SortedBy,
    one_day,
    timed,
    tracked,
)


def tables(files: int) -> dict[str, object]:
    folder = Folder(files, SortedBy(TIME))
    return {
        "folder": ("pyarrow", folder),
        "delta lake": ("deltalake", Delta(over=folder)),
        "iceberg": ("pyiceberg", Iceberg(over=folder)),
    }


SLICE = Head(2_000_000)


class TableFormats:
    quick_slice = ".*"

    track_one_day_files = tracked(FilesToOpen(one_day(TIME)), SLICE, format=tables(100))
    time_one_day = timed(Mean(MEASURE, where=one_day(TIME)), SLICE, format=tables(100))
    time_append = timed(Append(), WRITE_SLICE, format=tables(10))
