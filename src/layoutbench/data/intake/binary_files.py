"""Feather and ORC files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.orc

from ..batches import Stream, rows_a_batch


def read_feather(path: Path) -> Stream:
    """Arrow's file format, or its stream format, which goes by the same suffix."""

    def opened(source: pa.OSFile) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
        if source.read_at(6, 0) != b"ARROW1":
            source.seek(0)
            return (stream := pa.ipc.open_stream(source)).schema, stream
        file = pa.ipc.open_file(source)
        return file.schema, map(file.get_batch, range(file.num_record_batches))

    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(path)) as source:
            for batch in opened(source)[1]:
                step = rows_a_batch(batch)
                for start in range(0, len(batch), step):
                    yield batch.select(columns).slice(start, step)

    with pa.OSFile(str(path)) as source:
        return Stream(opened(source)[0], read)


def read_orc(path: Path) -> Stream:
    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        file = pyarrow.orc.ORCFile(path)
        for stripe in range(file.nstripes):
            yield file.read_stripe(stripe).select(columns)

    return Stream(pyarrow.orc.ORCFile(path).schema, read)
