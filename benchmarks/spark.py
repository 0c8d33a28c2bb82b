"""In Spark, what do Parquet, pruning, pushdown, few files and sorting save? Needs the extra spark."""

from layoutbench.suite import (
    KEY,
    MEASURE,
    TIME,
    ByMonth,
    Count,
    Csv,
    Folder,
    Head,
    Mean,
    Parquet,
    Shuffled,
    SortedBy,
    one_day,
    one_value,
    timed,
)

SPARK, SLICE = ["spark"], Head(2_000_000)
MEAN = Mean(MEASURE)
ONE_DAY, ONE_KEY = Mean(MEASURE, where=one_day(TIME)), Mean(MEASURE, where=one_value(KEY))
SHUFFLED = Parquet(groups=10, order=Shuffled())
BY_TIME, BY_KEY = Parquet(groups=10, order=SortedBy(TIME)), Parquet(groups=10, order=SortedBy(KEY))
FORMATS = {"csv": Csv(), "parquet": Parquet()}
READS = {
    reads: Count(where=one_value(KEY), reads=reads)
    for reads in ("everything", "columns", "pushdown", "both")
}
FILES = {"1 file": Parquet(), "30 files": Folder(30), "500 files": Folder(500)}
PARTITIONS = {"1 file": SHUFFLED, "by month": ByMonth()}


class Spark:
    time_format_mean = timed(MEAN, SLICE, format=FORMATS, engine=SPARK)
    time_filter = timed(BY_KEY, read=READS, engine=SPARK)
    time_partitions_day = timed(ONE_DAY, files=PARTITIONS, engine=SPARK)
    time_files_mean = timed(MEAN, SLICE, files=FILES, engine=SPARK)
    time_order_key = timed(ONE_KEY, order={"by key": BY_KEY, "shuffled": SHUFFLED}, engine=SPARK)
    time_order_day = timed(ONE_DAY, order={"by time": BY_TIME, "shuffled": SHUFFLED}, engine=SPARK)
