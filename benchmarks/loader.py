"""What does one shuffled epoch of training batches cost from CSV and from Parquet?"""

from layoutbench.suite import CATEGORY, KEY, MEASURE, Csv, Epoch, Parquet, peak_memory, timed

FORMATS = {"csv": Csv(), "parquet": Parquet()}
EPOCH = Epoch(KEY, CATEGORY, MEASURE)


class Loader:
    time_epoch = timed(EPOCH, format=FORMATS, engine=["pyarrow"])
    track_epoch_memory = peak_memory(EPOCH, format=FORMATS, engine=["pyarrow"])
