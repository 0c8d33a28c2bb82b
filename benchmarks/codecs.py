"""Which Parquet codec gives the smallest file for the time that it takes?"""

from layoutbench.suite import (
    FILE_ENGINES,
    WRITE_GROUP_ROWS,
    WRITE_SLICE,
    FileBytes,
    Parquet,
    Read,
    Write,
    timed,
    tracked,
)

CODECS = ("none", "snappy", "lz4", "gzip-6", "brotli-5", "zstd-1", "zstd-3", "zstd-9")
STORED = {codec: Parquet(codec) for codec in CODECS}
WRITTEN = {codec: Parquet(codec, group_rows=WRITE_GROUP_ROWS) for codec in CODECS}


class Codecs:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), codec=STORED)
    time_read = timed(Read(), codec=STORED, engine=FILE_ENGINES)
    time_write = timed(Write(), WRITE_SLICE, codec=WRITTEN, engine=FILE_ENGINES)
