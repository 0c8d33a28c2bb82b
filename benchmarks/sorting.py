"""What does the order of the rows do to a file's size, and to filters?"""

from layoutbench.suite import (
    COLD,
    FILE_ENGINES,
    KEY,
    MEASURE,
    TIME,
    FileBytes,
    GroupsToRead,
    Mean,
    Parquet,
    Shuffled,
    SortedBy,
    WithoutStrays,
    ZOrder,
    one_day,
    one_value,
    share_of,
    timed,
    tracked,
)

ENGINES = (*FILE_ENGINES, "datafusion")
ORDERS = {
    "published": Parquet(groups=10),
    "by time": Parquet(groups=10, order=SortedBy(TIME)),
    "shuffled": Parquet(groups=10, order=Shuffled()),
    "by key": Parquet(groups=10, order=SortedBy(KEY)),
    "z-order": Parquet(groups=10, order=ZOrder(TIME, KEY)),
}
EXTREMES = {label: ORDERS[label] for label in ("by time", "shuffled")}
FOR_ONE_DAY = ORDERS | {
    "no statistics": Parquet(groups=10, order=SortedBy(TIME), statistics=False),
    "no strays": (WithoutStrays(), ORDERS["published"]),
}
ONE_DAY, ONE_KEY = one_day(TIME), one_value(KEY)
SHARES = {
    f"{percent}%": Mean(MEASURE, where=share_of(TIME, percent / 100))
    for percent in (1, 10, 30, 100)
}


class Sorting:
    track_file_bytes = tracked(FileBytes(), order=ORDERS)
    track_one_day_groups = tracked(GroupsToRead(ONE_DAY), order=FOR_ONE_DAY)
    track_one_key_groups = tracked(GroupsToRead(ONE_KEY), order=ORDERS)
    time_one_day = timed(Mean(MEASURE, where=ONE_DAY), order=FOR_ONE_DAY, engine=ENGINES)
    time_one_key = timed(Mean(MEASURE, where=ONE_KEY), order=ORDERS, engine=ENGINES)
    time_one_day_cold = timed(Mean(MEASURE, where=ONE_DAY), COLD, order=EXTREMES, engine=ENGINES)
    time_selectivity = timed(share=SHARES, order=EXTREMES, engine=["duckdb"])
