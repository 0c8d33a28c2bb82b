"""Is a column small because of its encoding, or because of the codec?"""

from layoutbench.suite import (
    CATEGORY,
    KEY,
    MEASURE,
    TIME,
    ClockReadings,
    FileBytes,
    Head,
    Only,
    Parquet,
    Read,
    SortedBy,
    ThreeNames,
    timed,
    tracked,
)

COLUMNS = {
    "time": Only((TIME,)),
    "measure": Only((MEASURE,)),
    "key": Only((KEY,)),
    "category": Only((CATEGORY,)),
}
GROUP_ROWS = 1_048_576  # pyarrow's default, which the published sizes have
ENCODINGS = {
    encoding + label: Parquet(codec, encoding=encoding, group_rows=GROUP_ROWS)
    for encoding in ("plain", "dictionary", "delta", "split")
    for label, codec in (("", "none"), (" + zstd", "zstd-3"))
}
NAMES = {
    "plain": Parquet("snappy", encoding="plain", group_rows=GROUP_ROWS),
    "dictionary": Parquet("snappy", group_rows=GROUP_ROWS),
    "sorted": Parquet("snappy", order=SortedBy(CATEGORY), group_rows=GROUP_ROWS),
}
CLOCK = {label: ENCODINGS[label] for label in ("plain", "delta")}
SLICE = Head(2_000_000)


class Encodings:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), SLICE, encoding=ENCODINGS, column=COLUMNS)
    time_read = timed(Read(), SLICE, encoding=ENCODINGS, column=COLUMNS, engine=["pyarrow"])
    track_names_bytes = tracked(FileBytes(), SLICE, ThreeNames(), encoding=NAMES)
    time_names = timed(Read(), SLICE, ThreeNames(), encoding=NAMES, engine=["pyarrow"])
    track_clock_bytes = tracked(FileBytes(), SLICE, ClockReadings(), encoding=CLOCK)
    time_clock = timed(Read(), SLICE, ClockReadings(), encoding=CLOCK, engine=["pyarrow"])
