"""On object storage, which format, row groups, number of files and order? It runs when it is named."""

from layoutbench.suite import (
    MEASURE,
    REMOTE,
    TIME,
    CountRows,
    Csv,
    Folder,
    FooterBytes,
    Head,
    Mean,
    Parquet,
    Shuffled,
    SortedBy,
    one_day,
    timed,
    tracked,
)

ENGINES = ("pyarrow", "polars", "duckdb", "datafusion")
SLICE, TEXT_SLICE = Head(2_000_000), Head(262_144)
BY_TIME = SortedBy(TIME)
MEAN, ONE_DAY = Mean(MEASURE), Mean(MEASURE, where=one_day(TIME))
FORMATS = {"csv": Csv(), "csv.zst": Csv("zstd-3"), "parquet": Parquet()}
GROUPS = {f"{count} groups": Parquet(order=BY_TIME, groups=count) for count in (2, 10, 50)}
FILES = {"1 file": Parquet(order=BY_TIME), **{f"{n} files": Folder(n, BY_TIME) for n in (10, 100)}}
ORDERS = {"by time": GROUPS["10 groups"], "shuffled": Parquet(order=Shuffled(), groups=10)}
FOOTERS = {f"{count} groups": Parquet(order=BY_TIME, groups=count) for count in (10, 100, 1000)}


class Remote:
    time_format_mean = timed(MEAN, REMOTE, TEXT_SLICE, format=FORMATS, engine=ENGINES)
    time_groups_mean = timed(MEAN, REMOTE, SLICE, groups=GROUPS, engine=ENGINES)
    time_groups_day = timed(ONE_DAY, REMOTE, SLICE, groups=GROUPS, engine=ENGINES)
    time_files_mean = timed(MEAN, REMOTE, SLICE, files=FILES, engine=ENGINES)
    time_order_day = timed(ONE_DAY, REMOTE, SLICE, order=ORDERS, engine=ENGINES)
    time_open = timed(CountRows(), REMOTE, SLICE, groups=FOOTERS, engine=ENGINES)
    track_footer_bytes = tracked(FooterBytes(), SLICE, groups=FOOTERS)
