"""What does each layout do to your own SQL? It runs with `layoutbench run --query`."""

import json
from pathlib import Path

from layoutbench.suite import (
    BY_FILTERS,
    TIME,
    Csv,
    FileBytes,
    Parquet,
    Shuffled,
    SortedBy,
    statement,
    timed,
    tracked,
)

GIVEN = Path(__file__).with_suffix(".json")  # written beside the run's own copy of this file
ENGINES = ["duckdb", "polars", "datafusion"]
FORMATS = {"csv": Csv(), "csv.zst": Csv("zstd-3"), "parquet": Parquet()}
CODECS = {codec: Parquet(codec) for codec in ("none", "snappy", "lz4", "zstd-3", "zstd-9")}
ORDERS = {
    "as it is": Parquet(groups=10),
    "by its filters": Parquet(groups=10, order=BY_FILTERS),
    "by time": Parquet(groups=10, order=SortedBy(TIME)),
    "shuffled": Parquet(groups=10, order=Shuffled()),
}
GROUPS = {f"{rows:,} rows": Parquet(group_rows=rows) for rows in (1 << 14, 1 << 17, 1 << 20)}

if GIVEN.exists():
    QUERIES = {label: statement(**found) for label, found in json.loads(GIVEN.read_text()).items()}

    class Queries:
        track_format_bytes = tracked(FileBytes(), format=FORMATS)
        track_codec_bytes = tracked(FileBytes(), codec=CODECS)
        time_format = timed(format=FORMATS, engine=ENGINES, query=QUERIES)
        time_codec = timed(codec=CODECS, engine=ENGINES, query=QUERIES)
        time_order = timed(order=ORDERS, engine=ENGINES, query=QUERIES)
        time_row_groups = timed(groups=GROUPS, engine=ENGINES, query=QUERIES)
