"""Feather and ORC files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.orc

from ..batches import Stream


def read_feather(path: Path) -> Stream:
    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(path)) as source, pa.ipc.open_file(source) as file:
            for number in range(file.num_record_batches):
                yield file.get_batch(number).select(columns)

    with pa.OSFile(str(path)) as source:
        return Stream(pa.ipc.open_file(source).schema, read)


def read_orc(path: Path) -> Stream:
    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        file = pyarrow.orc.ORCFile(path)
        for stripe in range(file.nstripes):
            yield file.read_stripe(stripe).select(columns)

    return Stream(pyarrow.orc.ORCFile(path).schema, read)
