"""Do records with a list in them, and exact decimals, still gain from columns?"""

from layoutbench.suite import (
    MEASURE,
    NOT_QUICK,
    FileBytes,
    FooterBytes,
    Groups,
    JsonLines,
    Orders,
    Parquet,
    Read,
    timed,
    tracked,
)

FORMATS = {"jsonl": JsonLines(), "parquet": Parquet(groups=4)}
WHOLE = FORMATS | {"jsonl": (FORMATS["jsonl"], NOT_QUICK)}
ENGINES = ("pyarrow", "polars", "duckdb")  # pandas can't be told the types inside a JSON list


class Nested:
    track_file_bytes = tracked(
        FileBytes(), Orders(), format=FORMATS | {"jsonl.zst": JsonLines("zstd-3")}
    )
    track_footer_bytes = tracked(FooterBytes(), Orders(), format={"parquet": FORMATS["parquet"]})
    track_groups = tracked(Groups(), Orders(), format={"parquet": FORMATS["parquet"]})
    time_everything = timed(Read(), Orders(), format=WHOLE, engine=ENGINES)
    time_totals = timed(Read(MEASURE), Orders(), format=FORMATS, engine=ENGINES)
