"""A pandas RangeIndex lives only in metadata, so moving rows would hand its labels to others."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ..batches import Rows, Stream
from ..kinds import by_lower_name

COUNTING = {"kind": "range", "name": None, "start": 0, "step": 1}


def has_labels(schema: pa.Schema) -> bool:
    """An unnamed index that counts from 0 says nothing but each row's place."""
    index = _range_index(schema)
    return bool(index) and not index.items() >= COUNTING.items()


def with_stored_index(rows: Rows) -> Rows:
    """With the labels in a column, as pandas stores any other index."""
    if not (index := _range_index(rows.schema)):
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


def _range_index(schema: pa.Schema) -> dict[str, Any]:
    with suppress(ValueError):  # the key may hold anything
        match schema.pandas_metadata:
            case {"index_columns": [{"kind": "range"} as index]}:
                return index
    return {}
