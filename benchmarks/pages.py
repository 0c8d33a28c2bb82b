"""Which settings below the row group matter, and to which engine?"""

from layoutbench.suite import (
    FILE_ENGINES,
    KEY,
    MEASURE,
    TIME,
    Constant,
    FileBytes,
    Head,
    Mean,
    Only,
    Pages,
    Parquet,
    Read,
    SortedBy,
    UniqueKey,
    WriterDefaults,
    one_day,
    one_row,
    timed,
    tracked,
)

ENGINES = (*FILE_ENGINES, "datafusion")
NARROW = Only((TIME, KEY, MEASURE))
SETTINGS = {
    "20k rows": Parquet(),
    "1k rows": Parquet(page_rows=1_000),
    "131k rows": Parquet(page_rows=131_072),
    "page v2": Parquet(page_version=2),
    "format 1.0": Parquet(format_version="1.0"),
}
# One row group, so that only pages can be skipped.
INDEX = {
    "no index": Parquet(order=SortedBy(TIME), groups=1),
    "page index": Parquet(order=SortedBy(TIME), groups=1, page_index=True),
}
BLOOM = {"no filter": Parquet(groups=10), "Bloom filter": Parquet(groups=10, bloom_filters=(KEY,))}
COUNTED = {
    "pyarrow default": (NARROW, WriterDefaults("pyarrow")),
    "constant": (Constant(), Parquet()),
}
SLICE = Head(2_000_000)


class PageSettings:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), SLICE, NARROW, setting=SETTINGS)
    track_pages = tracked(Pages(), SLICE, table=COUNTED)
    time_read = timed(Read(), SLICE, NARROW, setting=SETTINGS, engine=ENGINES)
    time_one_day = timed(
        Mean(MEASURE, where=one_day(TIME)), SLICE, NARROW, index=INDEX, engine=ENGINES
    )
    time_one_id = timed(
        Read(where=one_row(KEY)), SLICE, NARROW, UniqueKey(), bloom=BLOOM, engine=ENGINES
    )
