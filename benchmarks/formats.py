"""What does a table cost as rows of text, as binary rows and as columns?"""

from layoutbench.suite import (
    CATEGORY,
    COLD,
    FILE_ENGINES,
    KEY,
    MEASURE,
    NOT_QUICK,
    TIME,
    WRITE_GROUP_ROWS,
    WRITE_SLICE,
    Avro,
    Csv,
    Feather,
    FileBytes,
    FirstColumns,
    Head,
    JsonLines,
    Lance,
    Mean,
    MeanBy,
    Notes,
    Orc,
    Parquet,
    Read,
    Take,
    Vortex,
    Write,
    one_value,
    peak_memory,
    timed,
    tracked,
)

ENGINES = (*FILE_ENGINES, "datafusion")
# A quick run has DataFusion only for the mean.
FEWER_IF_QUICK = {name: name for name in FILE_ENGINES} | {"datafusion": ("datafusion", NOT_QUICK)}
FORMATS = {"csv": Csv(), "csv.zst": Csv("zstd-3"), "parquet": Parquet("zstd-3")}
SCANNED = FORMATS | {"csv.zst": (FORMATS["csv.zst"], NOT_QUICK)}
PLAIN = {label: FORMATS[label] for label in ("csv", "parquet")}
WRITTEN = FORMATS | {"parquet": Parquet("zstd-3", group_rows=WRITE_GROUP_ROWS)}
COLUMNS = {"orc": Orc("zstd-3"), "feather": Feather("zstd-3")}
WHOLE = FORMATS | {label: (layout, NOT_QUICK) for label, layout in COLUMNS.items()}
# All of a table as JSON Lines would take more time and disk than any other suite.
EVERY, SLICE = FORMATS | {"jsonl": JsonLines(), "avro": Avro("snappy")} | COLUMNS, Head(131_072)
# No codec is common to all: Polars writes Avro without zstd, and Feather has no snappy.
ZSTD = {"csv": Csv("zstd-3"), "jsonl": JsonLines("zstd-3"), "parquet": FORMATS["parquet"]} | COLUMNS
SNAPPY = {"avro": Avro("snappy"), "orc": Orc("snappy"), "parquet": Parquet("snappy")}
WIDTHS = {str(count): Read(FirstColumns(count)) for count in (1, 2, 4, 8, 16)}
KINDS = {"number": Read(MEASURE), "text": Read(KEY)}

NEW = {
    "vortex": Vortex(),
    "lance": Lance(),
}
# Parquet at its best: no codec for speed, and small row groups for scattered rows.
NEW_SCANNED = {"parquet": Parquet("zstd-3"), "raw parquet": Parquet("none")} | NEW
NEW_TAKEN = NEW_SCANNED | {"parquet 4k": Parquet("none", group_rows=4_096)}
NEW_WRITTEN = NEW_SCANNED | {
    "parquet": WRITTEN["parquet"],
    "raw parquet": Parquet("none", group_rows=WRITE_GROUP_ROWS),
}
# Each new format has an engine of its own. A quick run gives Parquet only Polars.
NEW_ENGINES = {name: name for name in ("polars", *NEW)} | {
    name: (name, NOT_QUICK) for name in ("pyarrow", "duckdb", "datafusion")
}


class Formats:
    quick_slice = "time_(columns|everything|filter|group_by|width)|.*_(new|slice|zstd|snappy)_.*"

    track_file_bytes = tracked(FileBytes(), format=WHOLE)
    track_slice_bytes = tracked(FileBytes(), SLICE, format=EVERY)
    track_zstd_bytes = tracked(FileBytes(), SLICE, format=ZSTD)
    track_snappy_bytes = tracked(FileBytes(), SLICE, format=SNAPPY)
    time_mean = timed(Mean(MEASURE), format=WHOLE, engine=ENGINES)
    time_slice_mean = timed(Mean(MEASURE), SLICE, format=EVERY, engine=ENGINES)
    time_columns = timed(Read(TIME, KEY, MEASURE), format=SCANNED, engine=FEWER_IF_QUICK)
    time_everything = timed(Read(), format=SCANNED, engine=FEWER_IF_QUICK)
    time_filter = timed(
        Read(TIME, MEASURE, where=one_value(KEY)), format=SCANNED, engine=FEWER_IF_QUICK
    )
    time_group_by = timed(MeanBy(CATEGORY, MEASURE), format=SCANNED, engine=FEWER_IF_QUICK)
    time_write = timed(Write(), WRITE_SLICE, NOT_QUICK, format=WRITTEN, engine=ENGINES)
    time_width = timed(Parquet(), columns=WIDTHS, engine=FEWER_IF_QUICK)
    time_one_column = timed(Parquet(), Notes(), column=KINDS, engine=["pyarrow"])
    time_mean_cold = timed(Mean(MEASURE), COLD, format=PLAIN, engine=ENGINES)
    track_everything_memory = peak_memory(Read(), format=PLAIN, engine=ENGINES)
    track_new_bytes = tracked(FileBytes(), format=NEW_TAKEN)
    time_new_mean = timed(Mean(MEASURE), format=NEW_SCANNED, engine=NEW_ENGINES)
    time_new_everything = timed(Read(), format=NEW_SCANNED, engine=NEW_ENGINES)
    time_new_filter = timed(
        Read(TIME, MEASURE, where=one_value(KEY)), format=NEW_SCANNED, engine=NEW_ENGINES
    )
    time_new_take = timed(Take(), format=NEW_TAKEN, engine=NEW_ENGINES)
    time_new_write = timed(Write(), WRITE_SLICE, format=NEW_WRITTEN, engine=NEW_ENGINES)
