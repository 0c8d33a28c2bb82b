"""A pandas RangeIndex lives only in metadata, so moving rows would hand its labels to others."""

import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ..batches import Rows, Stream
from ..kinds import by_lower_name

COUNTING = {"kind": "range", "name": None, "start": 0, "step": 1}
Range = dict[str, Any]  # as pandas describes one


def range_rows(rows: Rows) -> int:
    """Only a range of labels needs them counted."""
    return sum(map(len, rows.batches(rows.schema.names[:1]))) if _range_index(rows.schema) else 0


def labels_to_store(schemas: Sequence[pa.Schema], counts: Sequence[int]) -> list[Range | None]:
    """For each file of a table. An unnamed index that counts from 0 says nothing but each row's
    place, so it is stored only beside files that have labels."""
    ranges: list[Range | None] = []
    total, starts = sum(counts), itertools.accumulate(counts, initial=0)
    for index, count, before in zip(map(_range_index, schemas), counts, starts, strict=False):
        length = len(range(index["start"], index["stop"], index["step"])) if index else count
        if length == count:
            ranges.append(index or None)
        elif length == total and not index.items() >= COUNTING.items():
            # Each partition of a frame has the whole frame's, which pandas lays over them in turn.
            ranges.append(index | {"start": index["start"] + index["step"] * before})
        else:  # pandas ignores it
            ranges.append(COUNTING)
    stored = any(
        _index_columns(schema) and not found for schema, found in zip(schemas, ranges, strict=True)
    )
    labelled = any(found and not found.items() >= COUNTING.items() for found in ranges)
    return ranges if stored or labelled else [None] * len(ranges)


def with_stored_index(rows: Rows, index: Range | None) -> Rows:
    """With the labels in a column, as pandas stores any other index."""
    if not index:
        return rows
    name = index["name"]
    if not isinstance(name, str) or name.lower() in by_lower_name(rows.schema):
        name = "__index_level_0__"
    pandas = rows.schema.pandas_metadata
    column = {
        "name": index["name"],
        "field_name": name,
        "pandas_type": "int64",
        "numpy_type": "int64",
        "metadata": None,
    }
    pandas |= {"index_columns": [name], "columns": [*pandas["columns"], column]}
    schema = rows.schema.append(pa.field(name, pa.int64()))
    schema = schema.with_metadata(schema.metadata | {b"pandas": json.dumps(pandas)})

    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        first = 0
        for batch in rows.batches([c for c in columns if c != name] or rows.schema.names[:1]):
            labels = index["start"] + index["step"] * np.arange(first, first + len(batch))
            first += len(batch)
            arrays = [labels if c == name else batch[c] for c in columns]
            yield pa.record_batch(
                arrays, schema=pa.schema(map(schema.field, columns), schema.metadata)
            )

    return Stream(schema, read)


def _range_index(schema: pa.Schema) -> Range:
    match _index_columns(schema):
        case [{"kind": "range", "start": int(), "stop": int(), "step": int()} as index]:
            return index
    return {}


def _index_columns(schema: pa.Schema) -> Any:
    with suppress(ValueError, KeyError, TypeError):  # the key may hold anything
        return schema.pandas_metadata["index_columns"]
