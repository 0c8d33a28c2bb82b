"""On a Dask cluster, what do Parquet, chosen columns and pushdown each save? Needs the extra cluster."""

from layoutbench.suite import (
    KEY,
    TIME,
    Count,
    Csv,
    Parquet,
    Partitioned,
    RowsLeft,
    one_day,
    timed,
    tracked,
)

CSV, PARQUET = Partitioned(Csv()), Partitioned(Parquet())
ONE_DAY = one_day(TIME)
DISTINCT = {
    "csv": (CSV, Count(distinct=KEY)),
    "parquet": (PARQUET, Count(distinct=KEY)),
    "columns": (PARQUET, Count(distinct=KEY, reads="columns")),
    "automatic": (PARQUET, Count(distinct=KEY, reads="automatic")),
}
FILTERED = {
    "csv": (CSV, Count(where=ONE_DAY)),
    "parquet": (PARQUET, Count(where=ONE_DAY)),
    **{
        reads: (PARQUET, Count(where=ONE_DAY, reads=reads))
        for reads in ("columns", "pushdown", "both", "automatic")
    },
}
WORKERS = {str(count): Count(distinct=KEY, workers=count) for count in (1, 2, 4, 8)}


class Cluster:
    time_distinct = timed(read=DISTINCT, engine=["dask"])
    time_filter = timed(read=FILTERED, engine=["dask"])
    track_rows_left = tracked(RowsLeft(ONE_DAY), format={"parquet": PARQUET})
    time_scaling = timed(CSV, workers=WORKERS, engine=["dask"])
