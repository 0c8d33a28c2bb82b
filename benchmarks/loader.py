"""What does one shuffled epoch of training batches cost from CSV and from Parquet?"""

from layoutbench.suite import CATEGORY, KEY, MEASURE, Csv, Epoch, Head, Parquet, peak_memory, timed

FORMATS = {"csv": Csv(), "parquet": Parquet()}
EPOCH = Epoch(KEY, CATEGORY, MEASURE)
SLICE = Head(2_000_000)


class Loader:
    quick_slice = ".*"

    time_epoch = timed(EPOCH, SLICE, format=FORMATS, engine=["pyarrow"])
    track_epoch_memory = peak_memory(EPOCH, SLICE, format=FORMATS, engine=["pyarrow"])
